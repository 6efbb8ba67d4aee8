package coordinator_test

import (
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

func loose(model string, tokens int) coordinator.Request {
	return coordinator.Request{
		Provider: "p", Model: model, Tokens: tokens, ExactTokens: true, Policy: policy.Throttled(1000, time.Minute),
	}
}

func TestAModelAtItsOwnLimitDoesNotBlockItsPool(t *testing.T) {
	simulate(t, func(f *fleet) {
		c := f.process("a")
		f.declare(c,
			policy.Limit{Provider: "p", Pooled: true, Requests: 2, WindowMs: 60_000},
			policy.Limit{Provider: "p", Model: "slow", Requests: 1, WindowMs: 3_600_000})
		f.send(c, loose("slow", 0), accepted)
		f.queue(c, loose("slow", 0), func(*coordinator.Permit) { f.Error("the slow model went again") })
		f.send(f.process("b"), loose("m", 0), accepted)
		f.expectAt(0)
		f.send(c, loose("m", 0), accepted)
		f.send(c, loose("m", 0), accepted)
		f.expectAt(time.Minute)
	})
}

func TestMembersShareAPoolEqually(t *testing.T) {
	simulate(t, func(f *fleet) {
		wide, narrow := f.process("wide"), f.process("narrow")
		f.declare(wide, policy.Limit{Provider: "p", Model: "*:free", Pooled: true, Requests: 10, WindowMs: 60_000})
		var j journal
		for _, model := range []string{"a:free", "b:free", "c/d:free"} {
			for range 3 {
				f.saturate(wide, loose(model, 0), j.as("wide"))
				f.saturate(narrow, loose("e:free", 0), j.as("narrow"))
			}
		}
		time.Sleep(30 * time.Second)
		before := j.count("narrow")
		time.Sleep(5 * time.Minute)
		if n := j.count("narrow") - before; n < 24 || n > 26 || len(j.order()) != 60 {
			f.Errorf("narrow got %d of the last 50; %d in all", n, len(j.order()))
		}
	})
}

func TestALargeRequestIsNotStarvedBySmallOnes(t *testing.T) {
	simulate(t, func(f *fleet) {
		small, large := f.process("small"), f.process("large")
		f.declare(small, policy.Limit{Provider: "p", Tokens: 1000, WindowMs: 60_000})
		f.saturate(small, loose("m", 100), func(p *coordinator.Permit) {
			p.Report(accepted)
			time.Sleep(5 * time.Second)
		})
		time.Sleep(2 * time.Minute)
		f.acquire(large, loose("m", 900))
		if waited := f.elapsed() - 2*time.Minute; waited > 65*time.Second {
			f.Errorf("waited %v", waited)
		}
	})
}

func TestARequestAboveTheTokenLimitGoesAloneIntoAnEmptyWindow(t *testing.T) {
	simulate(t, func(f *fleet) {
		c := f.process("a")
		f.declare(c, policy.Limit{Provider: "p", Tokens: 1000, WindowMs: 60_000})
		for i, tokens := range []int{1, 5000, 1} {
			f.send(c, loose("m", tokens), accepted)
			f.expectAt(time.Duration(i) * time.Minute)
		}
	})
}

func TestTokensAreHeldWithHeadroomAndSettledFromUsage(t *testing.T) {
	simulate(t, func(f *fleet) {
		a, b := f.process("a"), f.process("b")
		f.declare(a, policy.Limit{Provider: "p", Tokens: 1000, WindowMs: 60_000, ReserveMaxTokens: true})
		req := loose("m", 400)
		req.ExactTokens, req.MaxTokens = false, 300
		permit := f.acquire(a, req)
		if used := f.route(a).Limits[0].Used; used != 800 {
			f.Errorf("%d tokens held, want 400 and a quarter, and 300", used)
		}
		time.AfterFunc(5*time.Second, func() { permit.Release(150) })
		f.acquire(b, req)
		f.expectAt(5 * time.Second)
		if used := f.route(a).Limits[0].Used; used != 950 {
			f.Errorf("%d tokens in use", used)
		}
	})
}

func TestASlotIsHeldUntilReleaseHoweverLongThatTakes(t *testing.T) {
	simulate(t, func(f *fleet) {
		a, b := f.process("a"), f.process("b")
		f.declare(a, policy.Limit{Provider: "p", Concurrent: 1})
		permit := f.acquire(a, loose("m", 0))
		permit.Report(accepted)
		time.AfterFunc(100*time.Second, func() { permit.Release(0) })
		f.acquire(b, loose("m", 0))
		f.expectAt(100 * time.Second)
		time.AfterFunc(time.Second, func() { _ = b.Close() })
		f.acquire(a, loose("m", 0))
		f.expectAt(101 * time.Second)
	})
}

func TestAChangeOfLimitsReachesThoseWhoWait(t *testing.T) {
	simulate(t, func(f *fleet) {
		admin, c := f.process("admin"), f.process("a")
		f.declare(admin, policy.Limit{Provider: "p", Requests: 1, ResetsDaily: "UTC"})
		f.send(c, loose("m", 0), accepted)
		if day := f.route(c).Binding; day.Used != 1 || day.ResetsAt.Sub(f.start) != 24*time.Hour {
			f.Errorf("the binding limit is %+v", day)
		}
		time.AfterFunc(10*time.Second, func() { f.declare(admin) })
		f.acquire(c, loose("m", 0))
		f.expectAt(10 * time.Second)
	})
}

func TestShortStatedLimitsAreEnforcedUntilTheyExpireAndDailyOnesOnlyShown(t *testing.T) {
	simulate(t, func(f *fleet) {
		a, b, answer := f.process("a"), f.process("b"), accepted
		answer.Limits = []response.Limit{
			{Unit: policy.Requests, Limit: 2, Window: time.Minute},
			{Unit: policy.Requests, Limit: 1, Window: 24 * time.Hour},
		}
		f.send(a, loose("m", 0), answer)
		f.send(b, loose("m", 0), accepted)
		f.expectAt(0)
		f.send(b, loose("m", 0), accepted)
		f.expectAt(time.Minute)
		if limits := f.route(a).Limits; len(limits) != 2 || limits[0].Source != coordinator.Stated || !limits[1].Unenforced {
			f.Errorf("limits are %+v", limits)
		}
		time.Sleep(2*time.Hour - f.elapsed())
		for range 3 {
			f.send(b, loose("m", 0), accepted)
		}
		f.expectAt(2 * time.Hour)
	})
}
