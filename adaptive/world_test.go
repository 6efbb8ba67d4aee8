package adaptive_test

import (
	"context"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/policy"
)

const window = time.Minute

// world is a provider, a store and real coordinators, on a simulated clock.
type world struct {
	*testing.T
	ctx     context.Context
	store   *miniredis.Miniredis
	judge   *fakeprovider.Judge
	seed    uint64
	streams uint64
	running sync.WaitGroup

	// noise is the chance of a bare 429 that the judge never sees, and header is
	// added to every success. Set them before any agent starts.
	noise  float64
	header http.Header

	accepted, refused, injected atomic.Int64
}

func simulate(t *testing.T, limits fakeprovider.Limits, seed uint64, test func(w *world)) {
	t.Helper()
	limits.Window = window
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		w := &world{T: t, ctx: ctx, store: miniredis.NewMiniRedis(), judge: fakeprovider.NewJudge(limits), seed: seed}
		t.Cleanup(w.store.Close)
		defer w.running.Wait()
		defer cancel()
		// Start anywhere in a fixed window.
		time.Sleep(between(w.random(), 0, window))
		test(w)
	})
}

// random returns a source of its own for one goroutine.
func (w *world) random() *rand.Rand {
	w.streams++
	return rand.New(rand.NewPCG(w.seed, w.streams))
}

func between(r *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(r.Int64N(int64(most-least)))
}

// sleep reports whether the world is still running.
func (w *world) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-w.ctx.Done():
		return false
	}
}

func (w *world) process(member string) *coordinator.Coordinator {
	client := redis.NewClient(&redis.Options{
		Addr: "127.0.0.1:0", Protocol: 2, DisableIdentity: true, MaxRetries: -1, ContextTimeoutEnabled: true,
		Dialer: func(context.Context, string, string) (net.Conn, error) { return w.store.Dial() },
	})
	c, err := coordinator.New(client, coordinator.Options{Member: member})
	if err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() {
		_ = c.Close()
		_ = client.Close()
	})
	return c
}

func request(p policy.Policy) coordinator.Request {
	return coordinator.Request{Provider: "p", Model: "m", Policy: p}
}

// team starts processes of three agents each, and returns their count of successes.
func (w *world) team(name string, processes int, p policy.Policy) *atomic.Int64 {
	var successes atomic.Int64
	for i := range processes {
		c := w.process(name + strconv.Itoa(i))
		for range 3 {
			r := w.random()
			w.running.Go(func() { w.agent(c, request(p), r, &successes) })
		}
	}
	return &successes
}

// agent makes one call after another, with a pause for its tools between them.
func (w *world) agent(c *coordinator.Coordinator, req coordinator.Request, r *rand.Rand, successes *atomic.Int64) {
	attempt := 0
	for pause := between(r, 0, 2*time.Second); w.sleep(pause); {
		permit, err := c.Acquire(w.ctx, req)
		if err != nil {
			if w.ctx.Err() == nil {
				w.Error(err)
			}
			return
		}
		if verdict := w.call(permit, r); verdict.Class == response.OK {
			successes.Add(1)
			attempt, pause = 0, between(r, 0, 2*time.Second)
		} else {
			attempt++
			pause = req.Policy.Retry.Delay(attempt, verdict.Wait, verdict.HasWait)
		}
	}
}

func (w *world) call(permit *coordinator.Permit, r *rand.Rand) response.Verdict {
	defer permit.Release(0)
	time.Sleep(between(r, 20*time.Millisecond, 150*time.Millisecond)) // to the provider
	verdict := response.Read(w.answer(r))
	time.Sleep(between(r, 20*time.Millisecond, 150*time.Millisecond)) // and back
	if verdict.Class != response.OK {
		permit.Report(coordinator.Outcome{Verdict: verdict})
		return verdict
	}
	permit.Arrived()
	time.Sleep(between(r, 200*time.Millisecond, 2*time.Second)) // the first token
	permit.Report(coordinator.Outcome{Verdict: verdict})
	time.Sleep(between(r, 500*time.Millisecond, 4*time.Second)) // the rest
	return verdict
}

// answer never says what the limit is, unless header does.
func (w *world) answer(r *rand.Rand) response.Response {
	refusal := response.Response{Status: http.StatusTooManyRequests, Header: http.Header{}}
	if r.Float64() < w.noise {
		w.injected.Add(1)
		return refusal
	}
	arrival := w.judge.Arrive(0)
	if arrival.Accepted() {
		w.accepted.Add(1)
		return response.Response{Status: http.StatusOK, Header: w.header}
	}
	w.refused.Add(1)
	if arrival.RetryAfter > 0 {
		refusal.Header.Set("Retry-After", strconv.Itoa(int(arrival.RetryAfter.Seconds())))
	}
	return refusal
}

// outsider sends requests at random moments, past the coordinator, and returns
// its count of successes.
func (w *world) outsider(perWindow float64) *atomic.Int64 {
	var successes atomic.Int64
	r := w.random()
	w.running.Go(func() {
		for w.sleep(time.Duration(r.ExpFloat64() * float64(window) / perWindow)) {
			if w.judge.Arrive(0).Accepted() {
				successes.Add(1)
			}
		}
	})
	return &successes
}
