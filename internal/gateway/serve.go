package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// drainTimeout is how long responses that have begun may go on after a stop.
const drainTimeout = 20 * time.Second

// Serve runs the gateway until ctx ends. Then it closes the coordinator, which
// answers the waiting requests with 503, and lets running responses finish.
func Serve(ctx context.Context, listener net.Listener, opts Options) error {
	// No timeout covers a whole request: it may rightly wait, or stream, for minutes.
	server := &http.Server{
		Handler:           New(opts),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(opts.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	err := opts.Coordinator.Close()
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(drain) != nil {
		err = errors.Join(err, server.Close())
	}
	return err
}
