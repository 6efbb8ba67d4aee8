package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// pollInterval paces the short waits for a store that is starting or leaving.
const pollInterval = 2 * time.Millisecond

// Client returns a client of the store in stateDir. Each new connection finds
// that store or starts it, so the client outlives any one store process.
func Client(stateDir string) redis.UniversalClient {
	return redis.NewClient(&redis.Options{
		Addr: "embedded",
		Dialer: func(ctx context.Context, _, _ string) (net.Conn, error) {
			conn, err := folder(stateDir).dial(ctx)
			if err != nil {
				return nil, fmt.Errorf("embedded store in %s: %w", stateDir, err)
			}
			return conn, nil
		},
		ContextTimeoutEnabled:    true,
		MaxRetries:               -1,
		DialerRetries:            1,
		DisableIdentity:          true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
}

func (f folder) dial(ctx context.Context) (net.Conn, error) {
	for {
		running, err := f.running()
		if err == nil && !running {
			err = f.start(ctx)
		}
		if err != nil {
			return nil, err
		}
		conn, err := f.connect(ctx)
		if err == nil {
			return conn, nil
		}
		if !sleep(ctx, pollInterval) {
			return nil, fmt.Errorf("it is running but does not answer: %w", err)
		}
	}
}

// Stop makes the store in stateDir, if there is one, save and exit, and waits for that.
func Stop(ctx context.Context, stateDir string) error {
	f := folder(stateDir)
	for {
		if running, err := f.running(); err != nil || !running {
			return err
		}
		conn, err := f.connect(ctx)
		if err == nil {
			_, err = io.WriteString(conn, "*1\r\n$8\r\nSHUTDOWN\r\n")
			_ = conn.Close()
		}
		if !sleep(ctx, pollInterval) {
			return errors.Join(ctx.Err(), err)
		}
	}
}
