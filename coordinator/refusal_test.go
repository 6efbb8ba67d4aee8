package coordinator_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

func retrying() policy.Policy {
	p := policy.Default()
	p.Retry.Enabled = true
	return p
}

func TestAStatedWaitHoldsEveryProcessAndIsNeverShortened(t *testing.T) {
	simulate(t, func(f *fleet) {
		a, b, req := f.process("a"), f.process("b"), request(retrying())
		shorter, late := f.acquire(a, req), f.acquire(a, req)
		f.send(a, req, refusedFor(30*time.Second))
		time.Sleep(time.Second)
		shorter.Report(refusedFor(time.Second))
		late.Report(accepted)
		f.route(a)
		f.acquire(b, req)
		f.expectAt(30 * time.Second)
	})
}

func TestATaskCanOptOutOfStatedWaits(t *testing.T) {
	simulate(t, func(f *fleet) {
		f.send(f.process("a"), request(retrying()), refusedFor(time.Hour))
		p := retrying()
		p.Retry.RespectRetryAfter = false
		f.acquire(f.process("b"), request(p))
		f.expectAt(0)
	})
}

func TestFiftyWaitersComeBackThroughTheGate(t *testing.T) {
	simulate(t, func(f *fleet) {
		req := request(retrying())
		f.send(f.process("first"), req, refusedFor(5*time.Second))
		var j journal
		for i := range 5 {
			c := f.process(fmt.Sprint("member", i))
			for range 10 {
				f.queue(c, req, func(p *coordinator.Permit) {
					time.Sleep(300 * time.Millisecond)
					j.as("back")(p)
				})
			}
		}
		time.Sleep(6*time.Second - f.elapsed())
		if n := j.count("back"); n != 1 {
			f.Errorf("%d came back in the first second", n)
		}
		time.Sleep(5 * time.Second)
		if n := j.count("back"); n != 50 {
			f.Errorf("%d of 50 are back, so the gate has not opened", n)
		}
	})
}

func TestTheGateWidensWithEachRefusalUpToAQuarterWindow(t *testing.T) {
	simulate(t, func(f *fleet) {
		c := f.process("a")
		for _, want := range []int64{1000, 2000, 4000, 8000, 15000, 15000} {
			f.send(c, request(retrying()), refused)
			if got := f.route(c).GateMs; got != want {
				f.Errorf("spacing is %d ms, want %d", got, want)
			}
		}
		f.send(c, request(retrying()), accepted)
		if got := f.route(c).GateMs; got != 7500 {
			f.Errorf("spacing is %d ms after a success", got)
		}
	})
}

func TestATwentyDayWaitLocksNobodyOut(t *testing.T) {
	simulate(t, func(f *fleet) {
		a, b := f.process("a"), f.process("b")
		f.send(a, request(retrying()), refusedFor(20*24*time.Hour))
		f.acquire(b, request(policy.Throttled(20, time.Minute)))
		f.expectAt(5 * time.Minute)

		var j journal
		f.queue(a, request(retrying()), func(p *coordinator.Permit) {
			f.expectAt(15 * time.Minute)
			time.Sleep(time.Minute)
			j.as("probe")(p)
		})
		f.acquire(b, request(retrying()))
		f.expectAt(16 * time.Minute)
		if j.count("probe") != 1 || f.route(a).CooldownMs != 0 {
			f.Errorf("probes: %v; route: %+v", j.order(), f.route(a))
		}
	})
}

func TestResetEndsACooldownForThoseWhoWait(t *testing.T) {
	simulate(t, func(f *fleet) {
		a, b := f.process("a"), f.process("b")
		f.send(a, request(policy.Auto()), refusedFor(time.Hour))
		time.AfterFunc(10*time.Second, func() {
			if n, err := a.Reset(f.ctx, "p", ""); n != 1 || err != nil {
				f.Errorf("reset %d routes: %v", n, err)
			}
		})
		f.acquire(b, request(policy.Auto()))
		f.expectAt(10 * time.Second)
		if learned := f.route(b).Learned; learned != nil {
			f.Errorf("still knows %+v", learned)
		}
	})
}

func TestARefusalWithAFullWindowCoolsUntilTheOldestGrantExpires(t *testing.T) {
	simulate(t, func(f *fleet) {
		c, req := f.process("a"), request(policy.Throttled(2, time.Minute))
		f.send(c, req, accepted)
		time.Sleep(20 * time.Second)
		f.send(c, req, refused)
		if used := f.route(c).Pace.Used; used != 1 {
			f.Errorf("%d slots in use; the refused one should be back", used)
		}
		f.acquire(c, req)
		f.expectAt(time.Minute)
	})
}

func TestARefusalThatNamesAPoolCoolsThePoolAlone(t *testing.T) {
	simulate(t, func(f *fleet) {
		c := f.process("a")
		on := func(model string) coordinator.Request {
			return coordinator.Request{Provider: "p", Model: model, Policy: retrying()}
		}
		daily := refusedFor(10 * time.Minute)
		daily.Class, daily.Pool = response.Daily, "*:free"
		f.send(c, on("a:free"), daily)
		f.acquire(c, on("paid"))
		f.expectAt(0)
		f.acquire(c, on("b:free"))
		f.expectAt(10 * time.Minute)
	})
}

func TestTwentySimultaneousRefusalsCutOnce(t *testing.T) {
	simulate(t, func(f *fleet) {
		p := policy.Default()
		p.Adaptive.Enabled, p.Adaptive.InitialRequests, p.Adaptive.SafetyRatio = true, 20, 1
		var permits []*coordinator.Permit
		var c *coordinator.Coordinator
		for range 10 {
			c = f.process("a")
			permits = append(permits, f.acquire(c, request(p)), f.acquire(c, request(p)))
		}
		time.Sleep(time.Second)
		for _, permit := range permits {
			permit.Report(refused)
		}
		time.Sleep(time.Second)
		events, err := c.Events(f.ctx, coordinator.EventQuery{})
		cuts := 0
		for _, e := range events {
			if e.Kind == coordinator.EventQuota {
				cuts++
			}
		}
		if r := f.route(c); err != nil || len(events) != 21 || cuts != 1 || r.Learned[0].Requests != 14 || r.Pace.Limit != 14 {
			f.Errorf("%d cuts in %d events (%v); route %+v", cuts, len(events), err, r)
		}
	})
}

func TestTwoNamesForOneHostArePointedOut(t *testing.T) {
	simulate(t, func(f *fleet) {
		c, answer := f.process("a"), accepted
		answer.Host = "api.example.com"
		for _, name := range []string{"one", "two"} {
			f.send(c, coordinator.Request{Provider: name, Model: "m", Policy: policy.Auto()}, answer)
		}
		if q, err := c.Quotas(f.ctx); err != nil || len(q.Routes) != 2 || len(q.Warnings) != 1 {
			f.Errorf("%+v, %v", q, err)
		}
	})
}
