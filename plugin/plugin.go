// Package plugin is the child process of the Harness plugin. It keeps each task's
// settings, answers /camel, paces model calls and takes over retries.
//
// The shim in plugin/dsh speaks JSON-RPC to it, one message a line. The session
// log is the only durable state: the shim sends each task's records, and sends
// them again, with the calls still open, to a child that it had to restart.
package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"sync/atomic"

	"github.com/creachadair/jrpc2"
	"github.com/creachadair/jrpc2/handler"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

// protocolVersion changes when a shim that is already loaded could not talk to this child.
const protocolVersion = 1

// Setup is what the configuration gives the plugin.
type Setup struct {
	Defaults    policy.Patch
	Coordinator *coordinator.Coordinator
	// Close is called once, after the last use of Coordinator.
	Close func() error
}

// Options connects the plugin to its Harness process.
type Options struct {
	// In and Out carry the JSON-RPC.
	In  io.Reader
	Out io.Writer
	// Stderr takes the lines that are meant for the user.
	Stderr io.Writer
	// Open loads the configuration, given the plugin's row, which may be empty.
	// Its error stops the Harness from booting.
	Open func(row json.RawMessage, logger *slog.Logger) (Setup, error)
}

type plugin struct {
	open    func(json.RawMessage, *slog.Logger) (Setup, error)
	server  *jrpc2.Server
	console *console
	tasks   *tasks
	permits permits
	// triaged is set once the Harness has brought us a failure, which proves that it does.
	triaged atomic.Bool

	// These are set by start. The shim sends nothing else until that has answered.
	coord *coordinator.Coordinator
	close func() error
}

// Serve answers the shim until In or ctx ends. It then gives back whatever it holds.
func Serve(ctx context.Context, opts Options) error {
	p := &plugin{open: opts.Open, console: &console{out: opts.Stderr}, tasks: newTasks()}
	// Every waiting request occupies a handler; the coordinator bounds their number.
	p.server = jrpc2.NewServer(p.methods(), &jrpc2.ServerOptions{AllowPush: true, DisableBuiltin: true, Concurrency: math.MaxInt32})
	// Only a pipe of our own can be closed under a read.
	in, feed := io.Pipe()
	go func() {
		_, err := io.Copy(feed, opts.In)
		feed.CloseWithError(err)
	}()
	defer context.AfterFunc(ctx, func() { feed.Close() })()
	err := p.server.Start(newLines(in, opts.Out)).Wait()
	if p.coord == nil {
		return err
	}
	p.permits.releaseAll()
	return errors.Join(err, p.close())
}

func (p *plugin) methods() handler.Map {
	return handler.Map{
		"start":        handler.New(p.start),
		"command":      handler.New(p.command),
		"admit":        handler.New(p.admit),
		"triage":       handler.New(p.triage),
		"plan":         handler.New(p.plan),
		"backoff":      handler.New(p.backoff),
		methodTooLarge: refuseTooLarge,

		"task":      notification(p.tasks.update),
		"forget":    notification(p.tasks.forget),
		"cancel":    notification(p.cancel),
		"arrived":   notification(p.arrived),
		"answered":  notification(p.answered),
		"ended":     notification(p.ended),
		"delegated": notification(p.delegated),
		"retried":   notification(p.retried),
		"abandoned": notification(p.abandoned),
		"unheard":   notification(p.unheard),
	}
}

// notification adapts a handler that must not block: the server finishes each
// notification before it starts on a later message.
func notification[T any](handle func(T)) jrpc2.Handler {
	return func(_ context.Context, req *jrpc2.Request) (any, error) {
		var params T
		err := req.UnmarshalParams(&params)
		if err == nil {
			handle(params)
		}
		return nil, err
	}
}

type startParams struct {
	Protocol int             `json:"protocol"`
	Row      json.RawMessage `json:"row"`
}

// start loads the configuration, and tells the shim the few constants that it needs.
func (p *plugin) start(_ context.Context, params startParams) (map[string]any, error) {
	if params.Protocol != protocolVersion {
		return nil, errors.New("camel-coord: the plugin and its binary are of different versions; install it again and restart the Harness")
	}
	setup, err := p.open(params.Row, slog.New(p.console))
	if err != nil {
		return nil, fmt.Errorf("camel-coord: %w", err)
	}
	p.coord, p.close, p.tasks.defaults = setup.Coordinator, setup.Close, setup.Defaults
	return map[string]any{
		"command": map[string]any{
			"description": "pace this task's model calls and retry its rate limits",
			"input":       map[string]string{"hint": usage},
		},
		"records":      recordOfVerb,
		"policyKey":    policyKey,
		"maxBodyBytes": response.MaxBody,
		"restarts":     map[string]int{"max": 5, "withinMs": 60_000},
	}, nil
}
