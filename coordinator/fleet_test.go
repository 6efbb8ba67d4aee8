package coordinator_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

var (
	accepted = coordinator.Outcome{Verdict: response.Verdict{Class: response.OK}}
	refused  = coordinator.Outcome{Verdict: response.Verdict{Class: response.Rate}}
)

func refusedFor(wait time.Duration) coordinator.Outcome {
	return coordinator.Outcome{Verdict: response.Verdict{Class: response.Rate, Wait: wait, HasWait: true}}
}

// fleet is a store and its processes on a simulated clock.
type fleet struct {
	*testing.T
	start  time.Time
	ctx    context.Context
	agents sync.WaitGroup

	mu    sync.Mutex
	store *miniredis.Miniredis
	down  bool
	conns []net.Conn
}

func simulate(t *testing.T, test func(f *fleet)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		f := &fleet{T: t, start: time.Now(), ctx: ctx, store: miniredis.NewMiniRedis()}
		t.Cleanup(func() { f.store.Close() })
		test(f)
		synctest.Wait()
		cancel()
		f.agents.Wait()
	})
}

func (f *fleet) dial(context.Context, string, string) (net.Conn, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.down {
		return nil, errors.New("connection refused")
	}
	conn, err := f.store.Dial()
	f.conns = append(f.conns, conn)
	return conn, err
}

func (f *fleet) setDown(down bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.down = down; down {
		for _, conn := range f.conns {
			_ = conn.Close()
		}
	}
}

func (f *fleet) client() *redis.Client {
	client := redis.NewClient(&redis.Options{
		Addr: "127.0.0.1:0", Dialer: f.dial, Protocol: 2, DisableIdentity: true, MaxRetries: -1, DialerRetries: 1, ContextTimeoutEnabled: true,
	})
	f.Cleanup(func() {
		_ = client.Close()
		time.Sleep(5 * time.Second) // go-redis stops redialling at its next try
	})
	return client
}

func (f *fleet) processWith(opts coordinator.Options) *coordinator.Coordinator {
	opts.Logger = slog.New(slog.NewTextHandler(f.Output(), nil))
	c, err := coordinator.New(f.client(), opts)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = c.Close() })
	return c
}

func (f *fleet) process(member string) *coordinator.Coordinator {
	return f.processWith(coordinator.Options{Member: member})
}

func (f *fleet) elapsed() time.Duration { return time.Since(f.start) }

func request(p policy.Policy) coordinator.Request {
	return coordinator.Request{Provider: "p", Model: "m", Policy: p}
}

func (f *fleet) acquire(c *coordinator.Coordinator, req coordinator.Request) *coordinator.Permit {
	f.Helper()
	permit, err := c.Acquire(f.ctx, req)
	if err != nil {
		f.Fatal(err)
	}
	return permit
}

// send makes one request that is answered at once, and lets the store hear of it.
func (f *fleet) send(c *coordinator.Coordinator, req coordinator.Request, outcome coordinator.Outcome) {
	f.Helper()
	permit := f.acquire(c, req)
	permit.Report(outcome)
	permit.Release(0)
	f.route(c)
}

func (f *fleet) route(c *coordinator.Coordinator) coordinator.Route {
	f.Helper()
	route, err := c.Route(f.ctx, "p", "m")
	if err != nil {
		f.Fatal(err)
	}
	return route
}

func (f *fleet) declare(c *coordinator.Coordinator, limits ...policy.Limit) {
	f.Helper()
	if err := c.SetLimits(f.ctx, limits); err != nil {
		f.Fatal(err)
	}
}

// queue starts a request, waits until it is in line, and calls granted when it may go.
func (f *fleet) queue(c *coordinator.Coordinator, req coordinator.Request, granted func(*coordinator.Permit)) {
	f.agents.Go(func() {
		if permit, err := c.Acquire(f.ctx, req); err == nil {
			granted(permit)
		}
	})
	time.Sleep(time.Millisecond)
	synctest.Wait()
}

// saturate keeps one request in line until the test ends.
func (f *fleet) saturate(c *coordinator.Coordinator, req coordinator.Request, granted func(*coordinator.Permit)) {
	f.agents.Go(func() {
		for {
			permit, err := c.Acquire(f.ctx, req)
			if err != nil {
				return
			}
			granted(permit)
		}
	})
}

// expectAt checks that about this much simulated time has passed.
func (f *fleet) expectAt(want time.Duration) {
	f.Helper()
	if got := f.elapsed(); got < want || got > want+100*time.Millisecond {
		f.Errorf("at %v, want %v", got, want)
	}
}

// journal records who was granted, in order.
type journal struct {
	mu    sync.Mutex
	names []string
	times []time.Time
}

func (j *journal) as(name string) func(*coordinator.Permit) {
	return func(permit *coordinator.Permit) {
		j.mu.Lock()
		j.names, j.times = append(j.names, name), append(j.times, time.Now())
		j.mu.Unlock()
		permit.Report(accepted)
		permit.Release(0)
	}
}

func (j *journal) order() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return append([]string(nil), j.names...)
}

func (j *journal) count(name string) (n int) {
	for _, granted := range j.order() {
		if granted == name {
			n++
		}
	}
	return n
}

// busiest returns the most grants in any one window.
func (j *journal) busiest(window time.Duration) (most int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	first := 0
	for last, at := range j.times {
		for at.Sub(j.times[first]) >= window {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}
