//go:build unix

package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/testenv"
	"github.com/camel-coord/camel-coord/policy"
)

var twentyPerTwoSeconds = fakeprovider.Options{
	Limits: fakeprovider.Limits{Requests: 20, Window: 2 * time.Second},
	Hold:   20 * time.Millisecond,
}

// fleetParallel lets short runs overlap. Long runs measure, so each has the machine to itself.
func fleetParallel(t *testing.T) {
	if !longRun {
		t.Parallel()
	}
}

// steadyUse is the share of the request limit in use, from how long each slot
// takes to come round. Unlike a count, it owes nothing to the first, free window.
func (f *fleet) steadyUse() float64 {
	accepted := slices.DeleteFunc(f.provider.Arrivals(), func(a fakeprovider.Arrival) bool { return !a.Accepted() })
	var total time.Duration
	turns := len(accepted) - f.limits.Requests
	for i := range turns {
		total += accepted[i+f.limits.Requests].At.Sub(accepted[i].At)
	}
	return float64(turns) * float64(f.limits.Window) / float64(total)
}

func (f *fleet) awaitAccepted(n int) {
	f.t.Helper()
	f.await(fmt.Sprint(n, " requests are accepted"), func() bool { return f.provider.Tally().Accepted >= n })
}

func (f *fleet) wantNoRefusal() {
	f.t.Helper()
	if tally := f.provider.Tally(); tally.Refused > 0 {
		f.t.Errorf("the provider refused %d requests, and accepted %d", tally.Refused, tally.Accepted)
	}
}

// redisLoad is what a server has done since it started.
type redisLoad struct{ scripts, scriptMicros, commands int }

func readRedisLoad(t *testing.T, client *redis.Client) (load redisLoad) {
	stats, err := client.InfoMap(t.Context(), "commandstats").Result()
	fleetMust(t, err)
	for name, line := range stats["Commandstats"] {
		var calls, micros int
		_, err := fmt.Sscanf(line, "calls=%d,usec=%d", &calls, &micros)
		fleetMust(t, err)
		load.commands += calls
		if strings.HasPrefix(name, "cmdstat_eval") {
			load.scripts += calls
			load.scriptMicros += micros
		}
	}
	return load
}

func TestFleetSaturatesALimit(t *testing.T) {
	fleetParallel(t)
	saturate := func(t *testing.T, storeEnv string) (accepted int) {
		f := newFleet(t, storeEnv, twentyPerTwoSeconds)
		f.hire(8)
		f.all("loop 3")
		f.awaitAccepted(20 * shortOrLong(3, 16))
		f.all("status")
		f.wantNoRefusal()
		t.Logf("%+v, %.1f%% of the quota", f.provider.Tally(), 100*f.steadyUse())
		if longRun && f.steadyUse() < 0.97 {
			t.Error("want 97% of the quota")
		}
		return f.provider.Tally().Accepted
	}
	t.Run("embedded", func(t *testing.T) { saturate(t, onEmbedded(testenv.StateDir(t))) })
	t.Run("redis", func(t *testing.T) {
		server := testenv.Redis(t)
		accepted := saturate(t, onRedis(server.URL))
		calls := float64(readRedisLoad(t, server.Client(t)).scripts) / float64(accepted)
		t.Logf("%.2f script calls per grant, outcome reports included", calls)
		if longRun && calls > 3 {
			t.Error("want 3 calls or fewer")
		}
	})
}

// One request opens a window, the rest of it is used just before it ends, and more
// is asked for just after: a limiter that counts in fixed windows lets twice the limit out.
func TestFleetBurstsAtAWindowsEdge(t *testing.T) {
	fleetParallel(t)
	f := newFleet(t, onRedis(testenv.Redis(t).URL), twentyPerTwoSeconds)
	f.hire(8)[0].do("send 1")
	f.awaitIdle()
	f.runFor(0.85)
	f.all("send 3")
	f.runFor(0.2)
	f.all("send 4")
	f.awaitIdle()
	f.wantNoRefusal()
}

func TestFleetKeepsThreeLimitsAtOnce(t *testing.T) {
	fleetParallel(t)
	const window, hold = 2 * time.Second, 200 * time.Millisecond
	// Requests average 430 tokens, and one slot serves ten of them a window.
	cases := map[string]fakeprovider.Limits{"tokens bind": {Requests: 60, Tokens: 20_000, Concurrent: 8}}
	if longRun {
		cases["requests bind"] = fakeprovider.Limits{Requests: 40, Tokens: 25_000, Concurrent: 8}
		cases["concurrency binds"] = fakeprovider.Limits{Requests: 50, Tokens: 30_000, Concurrent: 4}
	}
	for name, limits := range cases {
		t.Run(name, func(t *testing.T) {
			limits.Window = window
			f := newFleet(t, onRedis(testenv.Redis(t).URL), fakeprovider.Options{Limits: limits, Hold: hold})
			f.job.Uneven, f.job.Policy.Throttle.MaxRequests = true, 1000
			f.declare(
				policy.Limit{Requests: int64(limits.Requests), WindowMs: window.Milliseconds()},
				policy.Limit{Tokens: int64(limits.Tokens), WindowMs: window.Milliseconds()},
				policy.Limit{Concurrent: int64(limits.Concurrent)},
			)
			f.hire(8)
			f.all("loop 3")
			f.runFor(0.5)
			began, windows := time.Now(), shortOrLong(2.0, 20)
			f.runFor(windows)
			tally := f.provider.TallyBetween(began, time.Now())
			f.awaitProgress(f.workers...)

			requests := float64(tally.Accepted) / windows / float64(limits.Requests)
			tokens := float64(tally.Tokens) / windows / float64(limits.Tokens)
			slots := float64(tally.Accepted) * hold.Seconds() / (windows * window.Seconds()) / float64(limits.Concurrent)
			whole := f.provider.Tally()
			t.Logf("%+v; used %.1f%% of requests, %.1f%% of tokens, %.1f%% of slots", whole, 100*requests, 100*tokens, 100*slots)
			if whole.Refused > max(1, whole.Accepted/100) {
				t.Error("want at most 1 refusal per 100")
			}
			if longRun && max(requests, tokens, slots) < 0.9 {
				t.Error("want 90% of the binding limit")
			}
		})
	}
}
