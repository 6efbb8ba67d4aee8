//go:build unix

package integration

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/testenv"
	"github.com/camel-coord/camel-coord/policy"
)

// faultWindows is how long a lasting fault lasts.
var faultWindows = shortOrLong(1.0, 5)

// chaosFleet returns a fleet with no workers yet, for a provider that allows 20 requests a window.
func chaosFleet(t *testing.T, storeEnv string) *fleet {
	options := twentyPerTwoSeconds
	options.Limits.Window = shortOrLong(time.Second, 2*time.Second)
	return newFleet(t, storeEnv, options)
}

// endure has 8 processes saturate the provider before, during and after a fault.
func (f *fleet) endure(fault func()) {
	f.t.Helper()
	f.hire(8)
	f.all("loop 3")
	f.awaitProgress(f.workers...)
	f.runFor(shortOrLong(1.3, 2.3))
	f.judge(fault)
}

// judge runs a fault on a fleet that is at work. No request may fail, and every
// process must find its way back to the store.
func (f *fleet) judge(fault func()) {
	t := f.t
	t.Helper()
	began := time.Now()
	fault()
	f.runFor(shortOrLong(1.0, 4))
	f.awaitHealth("ok")
	f.awaitProgress(f.workers...)
	// A count over part of a window would depend on where in it the burst falls.
	windows := int(time.Since(began)/f.limits.Window) + 1
	ended := began.Add(time.Duration(windows) * f.limits.Window)
	time.Sleep(time.Until(ended))
	f.all("status")
	if f.route().Pace == nil {
		t.Error("the store does not know the route")
	}

	tally := f.provider.TallyBetween(began, ended)
	use := float64(tally.Accepted) / float64(windows*f.limits.Requests)
	t.Logf("%d windows from the fault on: %d accepted, %d refused, %.0f%% of the quota", windows, tally.Accepted, tally.Refused, 100*use)
	// A second window, or no pacing, would draw a refusal for nearly every agent.
	if tally.Refused-f.excused > shortOrLong(f.limits.Requests/2, tally.Accepted/50) {
		t.Error("want at most 2 refusals per 100")
	}
	if longRun && use < 0.7 {
		t.Error("want 70% of the quota")
	}
	if t.Failed() {
		t.Log("accepted/refused in each tenth of a window:", f.timeline(began, windows))
	}
}

func (f *fleet) timeline(fault time.Time, windows int) string {
	var line strings.Builder
	step := f.limits.Window / 10
	for at := -20 * step; at < time.Duration(windows)*f.limits.Window; at += step {
		if tally := f.provider.TallyBetween(fault.Add(at), fault.Add(at+step)); tally.Accepted+tally.Refused > 0 {
			fmt.Fprintf(&line, "  %v: %d/%d", at, tally.Accepted, tally.Refused)
		}
	}
	return line.String()
}

// rideOut waits while the store is away, and checks that the work goes on meanwhile.
func (f *fleet) rideOut() {
	f.t.Helper()
	began := time.Now()
	f.awaitHealth("outage")
	f.awaitProgress(f.workers...)
	f.runFor(faultWindows - float64(time.Since(began))/float64(f.limits.Window))
}

func TestChaosRedisFaults(t *testing.T) {
	fleetParallel(t)
	type rig struct {
		*fleet
		server *testenv.Server
		admin  *redis.Client
	}
	do := func(r rig, command ...any) { fleetMust(r.t, r.admin.Do(r.t.Context(), command...).Err()) }
	wantCause := func(r rig, cause string) {
		for _, w := range r.workers {
			if got := w.do("status").Health.Cause; !strings.Contains(got, cause) || !strings.Contains(w.log(), cause) {
				r.t.Errorf("%s does not blame %q: its cause is %q", w.member, cause, got)
			}
		}
	}
	for name, fault := range map[string]func(rig){
		"killed and restarted empty": func(r rig) {
			r.server.Kill()
			r.rideOut()
			r.server.Restart(r.t)
		},
		"restarted empty at once": func(r rig) { r.server.Restart(r.t) },
		"frozen": func(r rig) {
			fleetMust(r.t, r.server.Process().Signal(syscall.SIGSTOP))
			r.rideOut()
			fleetMust(r.t, r.server.Process().Signal(syscall.SIGCONT))
		},
		"SCRIPT FLUSH": func(r rig) { do(r, "SCRIPT", "FLUSH") },
		"FLUSHALL":     func(r rig) { do(r, "FLUSHALL") },
		"out of memory": func(r rig) {
			do(r, "CONFIG", "SET", "maxmemory", 1)
			r.rideOut()
			wantCause(r, "memory")
			do(r, "CONFIG", "SET", "maxmemory", 0)
		},
		"permission withdrawn": func(r rig) {
			do(r, "ACL", "SETUSER", "default", "-@scripting")
			r.rideOut()
			wantCause(r, "permission")
			do(r, "ACL", "SETUSER", "default", "+@scripting")
		},
	} {
		t.Run(name, func(t *testing.T) {
			fleetParallel(t)
			server := testenv.Redis(t)
			r := rig{chaosFleet(t, onRedis(server.URL)), server, server.Client(t)}
			r.declare(policy.Limit{Requests: 1e6, ResetsDaily: "UTC"})
			r.endure(func() { fault(r) })
			if len(r.route().Limits) != 1 {
				t.Error("the declared limit is lost")
			}
		})
	}
}

func TestChaosWrongPassword(t *testing.T) {
	fleetParallel(t)
	const password = "s3cret-word"
	server := testenv.Redis(t, "--user", "team", "on", ">"+password, "~*", "&*", "+@all")
	admin := server.Client(t)
	f := chaosFleet(t, onRedis("redis://team:"+password+"@"+server.Addr))
	f.endure(func() {
		fleetMust(t, admin.ACLSetUser(t.Context(), "team", "resetpass", ">another").Err())
		fleetMust(t, admin.ClientKillByFilter(t.Context(), "USER", "team").Err())
		f.rideOut()
		f.awaitAll("the password is blamed", func(s fleetStatus) bool { return strings.Contains(s.Health.Cause, "password") })
		fleetMust(t, admin.ACLSetUser(t.Context(), "team", ">"+password).Err())
	})
	for _, w := range f.workers {
		if log := w.log(); !strings.Contains(log, "password") || strings.Contains(log, password) {
			t.Errorf("%s must blame the password, and not show it", w.member)
		}
	}
}

func TestChaosLatency(t *testing.T) {
	fleetParallel(t)
	link := newFaultyLink(t, testenv.Redis(t).Addr)
	f := chaosFleet(t, onRedis(link.url))
	f.endure(func() {
		link.latency.Store(int64(200 * time.Millisecond))
		f.runFor(faultWindows)
	})
}

func TestChaosFewerSlotsThanProcesses(t *testing.T) {
	fleetParallel(t)
	server := testenv.Redis(t)
	f := newFleet(t, onRedis(server.URL), fakeprovider.Options{Limits: fakeprovider.Limits{Requests: 5, Window: shortOrLong(time.Second, 2*time.Second)}})
	f.endure(func() {
		server.Kill()
		f.rideOut()
		f.runFor(shortOrLong(0.0, 10))
		server.Restart(t)
	})
}

func TestChaosLostRepliesAreChargedOnce(t *testing.T) {
	fleetParallel(t)
	link := newFaultyLink(t, testenv.Redis(t).Addr)
	f := newFleet(t, onRedis(link.url), fakeprovider.Options{Limits: fakeprovider.Limits{Requests: 100_000, Window: time.Hour}})
	f.hire(8)
	f.all("send 1")
	f.awaitIdle()
	for range shortOrLong(3, 30) {
		link.toLose.Store(4)
		f.all("send 3")
		f.awaitIdle()
		if link.toLose.Load() > 0 {
			t.Fatal("the link lost too few replies")
		}
		f.awaitHealth("ok")
	}
	for _, w := range f.workers {
		w.stop()
	}
	if charged, sent := f.route().Pace.Used, f.provider.Tally().Accepted; charged != int64(sent) {
		t.Errorf("%d requests were sent, and %d charged", sent, charged)
	}
}

// A deleted log is a forgotten count, so refusals are reported here but not limited.
func TestChaosEachKeyDeleted(t *testing.T) {
	fleetParallel(t)
	server := testenv.Redis(t)
	admin, ctx := server.Client(t), t.Context()
	options := twentyPerTwoSeconds
	options.Limits.Window = 250 * time.Millisecond
	f := newFleet(t, onRedis(server.URL), options)
	f.job.Policy.Adaptive = policy.Auto().Adaptive
	f.job.Policy.Adaptive.Window = options.Limits.Window
	f.declare(policy.Limit{Tokens: 1e6, WindowMs: 1000}, policy.Limit{Requests: 1e6, ResetsDaily: "UTC"}, policy.Limit{Concurrent: 6})
	f.hire(8)
	f.all("loop 3")
	f.awaitAccepted(60)

	deleted := map[string]bool{}
	for range shortOrLong(1, 3) {
		keys, err := admin.Keys(ctx, "*").Result()
		fleetMust(t, err)
		for _, key := range keys {
			deleted[key] = true
			fleetMust(t, admin.Del(ctx, key).Err())
			f.awaitAccepted(f.provider.Tally().Accepted + shortOrLong(2, 20))
		}
	}
	f.awaitHealth("ok")
	f.awaitProgress(f.workers...)
	f.await("the declared limits are put back", func() bool { return len(f.route().Limits) == 3 })
	t.Logf("%d keys deleted in turn: %+v", len(deleted), f.provider.Tally())
}

// A Go process's clock cannot be set, so here it is the store's that is off.
func TestChaosClocksAnHourApart(t *testing.T) {
	fleetParallel(t)
	store := miniredis.RunT(t)
	tick := func() { store.SetTime(time.Now().Add(time.Hour)) }
	tick()
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(time.Millisecond) {
			tick()
		}
	}()
	f := chaosFleet(t, onRedis("redis://"+store.Addr()))
	f.endure(func() {})
}
