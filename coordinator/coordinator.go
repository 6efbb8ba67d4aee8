// Package coordinator lets any number of processes share one LLM account's quota.
//
// Ask for a [Permit] before each model call, and tell it how the call went:
//
//	permit, err := c.Acquire(ctx, coordinator.Request{Provider: "groq", Model: model, Policy: policy.Auto()})
//	if err != nil {
//		return err
//	}
//	defer permit.Release(0)
//	// send the request
//	permit.Report(coordinator.Outcome{Verdict: response.Read(answer)})
//
// Package camelhttp does this for any HTTP client.
package coordinator

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/camel-coord/camel-coord/lua"
)

// The errors of [Coordinator.Acquire], besides those of its context.
var (
	// ErrDeadline is returned at once for a wait that would outlast the context.
	ErrDeadline = fmt.Errorf("the wait would outlast the deadline: %w", context.DeadlineExceeded)
	ErrClosed   = errors.New("the coordinator is closed")
	// ErrInvalid wraps the cause of a request or option that is malformed.
	ErrInvalid = errors.New("invalid")
	// ErrOverloaded wraps the name of one of this package's size limits.
	ErrOverloaded = errors.New("too many")
	// ErrNewerFormat means that a later release has written the account's keys.
	ErrNewerFormat = lua.ErrNewerFormat
)

// Options configure a [Coordinator]. The zero value is usable.
type Options struct {
	// Account names the quota that is shared; never give a key. It defaults to "default".
	Account string
	// Member is who is asking, for fair shares. It defaults to "anonymous".
	Member string
	// Store names the Redis in reports and logs. It must hold no password.
	Store string
	// Outage defaults to OutageShare.
	Outage Outage
	// Logger gets a line when the store is lost and when it is back.
	Logger *slog.Logger
	// Without a provider there are no spans or metrics.
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
}

// Coordinator is one process's place in the fleet. Share one between goroutines:
// it asks for all of their requests in one round trip.
type Coordinator struct {
	opts      Options
	id        string
	remote    *engine
	telemetry *telemetry

	background context.Context // ends at Close
	stop       context.CancelFunc
	workers    sync.WaitGroup
	signal     chan struct{}
	regroup    regroup

	mu      sync.Mutex
	started bool
	closed  bool
	// active is the engine that admits: remote, the in-process one, or nil while
	// requests are held.
	active *engine
	link   link
	routes map[lua.Route]*route
	// queued are the lines that a store has put in a queue, by id.
	queued map[int64]*line
	dirty  []*route
	// wakes wait for the drainer, since one can overtake the reply that it amends.
	wakes    []lua.Wake
	lastLine int64
	waiting  int
	sweptAt  time.Time
	outbox   outbox
	holds    holds
	peers    peers
	learners map[learnerKey]*learner
	declared lua.Declared
}

// New returns a coordinator on a Redis, which it does not contact until first use.
//
// Give the client ContextTimeoutEnabled, or a stalled Redis is noticed only after
// the client's own ReadTimeout.
func New(client redis.UniversalClient, opts Options) (*Coordinator, error) {
	opts.Account = cmp.Or(opts.Account, "default")
	opts.Member = cmp.Or(opts.Member, "anonymous")
	opts.Store = cmp.Or(opts.Store, "Redis")
	opts.Outage = cmp.Or(opts.Outage, OutageShare)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Outage != OutageShare && opts.Outage != OutageWait {
		return nil, fmt.Errorf("%w outage %q: use %q or %q", ErrInvalid, opts.Outage, OutageShare, OutageWait)
	}
	if err := cmp.Or(checkName("account", opts.Account), checkName("member", opts.Member)); err != nil {
		return nil, err
	}
	c := &Coordinator{
		opts:     opts,
		id:       rand.Text()[:13],
		remote:   newEngine(client, opts.Account, nil),
		signal:   make(chan struct{}, 1),
		regroup:  regroup{awake: make(chan struct{}, 1)},
		routes:   map[lua.Route]*route{},
		queued:   map[int64]*line{},
		peers:    peers{},
		learners: map[learnerKey]*learner{},
		link:     link{state: StateOK, since: time.Now()},
		sweptAt:  time.Now(),
	}
	c.active = c.remote
	var err error
	if c.telemetry, err = newTelemetry(c); err != nil {
		return nil, err
	}
	c.background, c.stop = context.WithCancel(context.Background())
	return c, nil
}

// closeTimeout bounds Close when the store has stalled.
const closeTimeout = 2 * time.Second

// Close ends every wait with [ErrClosed], gives back the process's places and
// concurrency slots, and sends the last reports. It leaves the Redis client open.
func (c *Coordinator) Close() error {
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return nil
	}
	c.closed = true
	for _, r := range c.routes {
		for _, l := range r.lines {
			c.failLine(l, ErrClosed)
		}
	}
	c.holds.releaseAll()
	c.nudge()
	c.mu.Unlock()

	c.stop()
	finished := make(chan struct{})
	go func() {
		c.workers.Wait()
		close(finished)
	}()
	select {
	case <-finished:
	case <-time.After(closeTimeout):
	}
	return c.telemetry.close()
}
