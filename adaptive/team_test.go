package adaptive_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/policy"
)

func (w *world) expectNoRefusal() {
	w.Helper()
	if n := w.refused.Load(); n > 0 {
		w.Errorf("%d refusals", n)
	}
}

func (w *world) learned(c *coordinator.Coordinator) int64 {
	w.Helper()
	route, err := c.Route(w.ctx, "p", "m")
	if err != nil || len(route.Learned) != 1 {
		w.Fatalf("learned %+v, error %v", route.Learned, err)
	}
	return route.Learned[0].Requests
}

// send makes one request that gets the given response.
func (w *world) send(c *coordinator.Coordinator, r response.Response) {
	w.Helper()
	permit, err := c.Acquire(w.ctx, request(policy.Auto()))
	if err != nil {
		w.Fatal(err)
	}
	permit.Report(coordinator.Outcome{Verdict: response.Read(r)})
	permit.Release(0)
	time.Sleep(time.Second)
}

func TestALateJoinerStartsFromTheLearnedLimit(t *testing.T) {
	// The limit is below the ten at which a process would start on its own.
	simulate(t, fakeprovider.Limits{Requests: 6, RetryAfter: true}, 1, func(w *world) {
		founder := w.process("founder")
		for r := w.random(); w.refused.Swap(0) == 0; {
			permit, err := founder.Acquire(w.ctx, request(policy.Auto()))
			if err != nil {
				w.Fatal(err)
			}
			w.call(permit, r)
		}
		time.Sleep(window)
		if err := founder.Close(); err != nil {
			w.Fatal(err)
		}

		successes := w.team("late", 4, policy.Auto())
		time.Sleep(2*window - 10*time.Second) // the first probe is due after that
		w.expectNoRefusal()
		if successes.Load() != 12 {
			w.Errorf("%d successes in two windows of 6", successes.Load())
		}
	})
}

func TestBothStrategiesMakeProgressOnOneRoute(t *testing.T) {
	simulate(t, fakeprovider.Limits{Requests: 14}, 1, func(w *world) {
		aimd := policy.Default()
		aimd.Retry.Enabled, aimd.Adaptive.Enabled = true, true
		cautious, eager := w.team("adaptive", 1, aimd), w.team("auto", 1, policy.Auto())
		time.Sleep(10 * window)
		// An even split of the quota would give each 70.
		if cautious.Load() < 25 || eager.Load() < 60 {
			w.Errorf("adaptive had %d successes and auto %d", cautious.Load(), eager.Load())
		}
	})
}

func TestAKnownLimitIsUsedInFullAndNeverProbed(t *testing.T) {
	for name, tell := range map[string]func(w *world){
		"stated": func(w *world) { w.header = http.Header{"X-Ratelimit-Limit-Req-Minute": {"13"}} },
		"declared": func(w *world) {
			limits := []policy.Limit{{Provider: "p", Requests: 13, WindowMs: window.Milliseconds()}}
			if err := w.process("admin").SetLimits(w.ctx, limits); err != nil {
				w.Fatal(err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, fakeprovider.Limits{Requests: 13}, 1, func(w *world) {
				tell(w)
				successes := w.team("member", 4, policy.Auto())
				time.Sleep(5 * window)
				w.expectNoRefusal()
				if successes.Load() != 5*13 {
					w.Errorf("%d successes in five windows of 13", successes.Load())
				}
			})
		})
	}
}

func TestOnlyARefusalAboutTheRequestRateLowersTheCount(t *testing.T) {
	for message, want := range map[string]int64{
		"The model is overloaded":           10,
		"Too many concurrent requests":      10,
		"Requests per day limit exceeded":   10,
		"Tokens per minute limit exceeded":  10,
		"Insufficient balance":              10,
		"Requests per minute limit reached": 3,
	} {
		t.Run(message, func(t *testing.T) {
			simulate(t, fakeprovider.Limits{}, 1, func(w *world) {
				c := w.process("member")
				for range 3 {
					w.send(c, response.Response{Status: http.StatusOK})
				}
				w.send(c, response.Response{Status: http.StatusTooManyRequests, Body: []byte(message)})
				if got := w.learned(c); got != want {
					w.Errorf("learned %d, want %d", got, want)
				}
			})
		})
	}
}
