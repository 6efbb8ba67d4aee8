package coordinator_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/policy"
)

func TestAHundredAtOnceOnALimitOfTenAdmitsTen(t *testing.T) {
	simulate(t, func(f *fleet) {
		var j journal
		for i := range 4 {
			c := f.process(fmt.Sprint("member", i))
			for range 25 {
				f.saturate(c, request(policy.Throttled(10, time.Minute)), j.as("any"))
			}
		}
		time.Sleep(59 * time.Second)
		if n := j.count("any"); n != 10 {
			f.Errorf("admitted %d", n)
		}
	})
}

func TestLateArrivalsAreNeverRefused(t *testing.T) {
	simulate(t, func(f *fleet) {
		judge := fakeprovider.NewJudge(fakeprovider.Limits{Requests: 20, Window: time.Minute})
		for i := range 8 {
			random := rand.New(rand.NewPCG(1, uint64(i)))
			f.saturate(f.process(fmt.Sprint("member", i)), request(policy.Throttled(20, time.Minute)), func(p *coordinator.Permit) {
				time.Sleep(time.Duration(random.IntN(501)) * time.Millisecond)
				judge.Arrive(0)
				time.Sleep(time.Duration(random.IntN(900)) * time.Millisecond)
				p.Report(accepted)
			})
		}
		time.Sleep(10 * time.Minute)
		if tally := judge.Tally(); tally.Refused > 0 || tally.Accepted < 194 {
			f.Errorf("%+v, want about 200 accepted and none refused", tally)
		}
	})
}

func TestProofOfArrivalDropsTheMargin(t *testing.T) {
	simulate(t, func(f *fleet) {
		a, b, req := f.process("a"), f.process("b"), request(policy.Throttled(1, 10*time.Second))
		f.acquire(a, req)
		permit := f.acquire(b, req)
		f.expectAt(11 * time.Second)
		time.AfterFunc(200*time.Millisecond, permit.Arrived)
		f.acquire(a, req)
		f.expectAt(21200 * time.Millisecond)
	})
}

func TestACancelledWaiterUsesNoSlotAndHoldsNobodyUp(t *testing.T) {
	simulate(t, func(f *fleet) {
		a, b, req := f.process("a"), f.process("b"), request(policy.Throttled(1, time.Minute))
		f.send(a, req, accepted)
		ctx, cancel := context.WithCancel(f.ctx)
		time.AfterFunc(59*time.Second, cancel)
		f.agents.Go(func() {
			if _, err := a.Acquire(ctx, req); !errors.Is(err, context.Canceled) {
				f.Errorf("got %v", err)
			}
			f.expectAt(59 * time.Second)
		})
		time.Sleep(time.Second)
		f.acquire(b, req)
		f.expectAt(time.Minute)
	})
}

func TestACancelledPermitIsGivenToTheNextInLine(t *testing.T) {
	simulate(t, func(f *fleet) {
		req := request(policy.Throttled(1, time.Minute))
		time.AfterFunc(5*time.Second, f.acquire(f.process("a"), req).Cancel)
		f.acquire(f.process("b"), req)
		f.expectAt(5 * time.Second)
	})
}

func TestAWaitThatCannotMeetItsDeadlineFailsAtOnce(t *testing.T) {
	simulate(t, func(f *fleet) {
		c, req := f.process("a"), request(policy.Throttled(1, time.Minute))
		f.send(c, req, accepted)
		ctx, cancel := context.WithTimeout(f.ctx, 30*time.Second)
		defer cancel()
		if _, err := c.Acquire(ctx, req); !errors.Is(err, coordinator.ErrDeadline) || !errors.Is(err, context.DeadlineExceeded) {
			f.Errorf("got %v", err)
		}
		f.expectAt(0)
		if waiting := f.route(c).Waiting; waiting != 0 {
			f.Errorf("%d left in line", waiting)
		}
	})
}

func TestAWaitThatLearningMayShortenIsTried(t *testing.T) {
	simulate(t, func(f *fleet) {
		c, req := f.process("a"), request(policy.Auto())
		for range 10 {
			permit := f.acquire(c, req)
			time.AfterFunc(2*time.Second, func() { permit.Report(accepted) })
		}
		ctx, cancel := context.WithTimeout(f.ctx, 30*time.Second)
		defer cancel()
		if _, err := c.Acquire(ctx, req); err != nil {
			f.Error(err)
		}
		f.expectAt(2 * time.Second)
	})
}

func TestAWaiterIsToldWhyAndForHowLong(t *testing.T) {
	simulate(t, func(f *fleet) {
		a, b, req := f.process("a"), f.process("b"), request(policy.Throttled(2, time.Minute))
		f.send(a, req, accepted)
		time.Sleep(10 * time.Second)
		f.send(a, req, accepted)
		f.queue(a, req, func(*coordinator.Permit) {})
		var told atomic.Pointer[coordinator.Wait]
		req.OnWait = func(w coordinator.Wait) { told.Store(&w) }
		f.queue(b, req, func(*coordinator.Permit) {})
		w := told.Load()
		if w.Reason != coordinator.ReasonPacing || w.Ahead != 1 || w.For.Round(time.Second) != time.Minute ||
			w.Limit.String() != "2 requests per 1m (configured)" {
			f.Errorf("told %+v of %v", w, w.Limit)
		}
		if r := f.route(a); r.Waiting != 2 || r.Waiters[0].Member != "a" || r.Members["a"] != 2 || r.Pace.Used != 2 {
			f.Errorf("route is %+v", r)
		}
	})
}

func TestCloseEndsWaitsAndLeavesTheLine(t *testing.T) {
	simulate(t, func(f *fleet) {
		a, b, req := f.process("a"), f.process("b"), request(policy.Throttled(1, time.Minute))
		f.send(a, req, accepted)
		time.AfterFunc(time.Second, func() { _ = a.Close() })
		if _, err := a.Acquire(f.ctx, req); !errors.Is(err, coordinator.ErrClosed) {
			f.Errorf("got %v", err)
		}
		synctest.Wait()
		if waiting := f.route(b).Waiting; waiting != 0 {
			f.Errorf("%d left in line", waiting)
		}
	})
}

func TestACoordinatorThatIsNotUsedOpensNoConnection(t *testing.T) {
	simulate(t, func(f *fleet) {
		c := f.process("a")
		time.Sleep(time.Hour)
		_ = c.Close()
		if len(f.conns) > 0 {
			f.Errorf("opened %d", len(f.conns))
		}
	})
}

func TestBadRequestsAreNamed(t *testing.T) {
	simulate(t, func(f *fleet) {
		c := f.process("a")
		for want, req := range map[string]coordinator.Request{
			"no provider": {},
			"model name":  {Provider: "p", Model: strings.Repeat("m", 257)},
			"UTF-8":       {Provider: "p", Task: "\xff"},
			"negative":    {Provider: "p", Tokens: -1},
			"MaxRequests": {Provider: "p", Policy: policy.Throttled(0, time.Second)},
			"Adaptive":    {Provider: "p", Policy: policy.Policy{Adaptive: policy.Adaptive{Enabled: true}}},
		} {
			if _, err := c.Acquire(f.ctx, req); !errors.Is(err, coordinator.ErrInvalid) || !strings.Contains(err.Error(), want) {
				f.Errorf("got %v, want it to name %q", err, want)
			}
		}
	})
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	simulate(t, func(f *fleet) {
		if err := f.store.Set("camel:v1:{default}:meta", `{"format":2}`); err != nil {
			f.Fatal(err)
		}
		c, before := f.process("a"), f.store.Dump()
		_, acquireErr := c.Acquire(f.ctx, request(policy.Auto()))
		_, quotasErr := c.Quotas(f.ctx)
		_, resetErr := c.Reset(f.ctx, "p", "m")
		_, limitsErr := c.Limits(f.ctx)
		for _, err := range []error{acquireErr, quotasErr, resetErr, limitsErr, c.SetLimits(f.ctx, nil), c.Check(f.ctx)} {
			if !errors.Is(err, coordinator.ErrNewerFormat) {
				f.Errorf("got %v", err)
			}
		}
		if after := f.store.Dump(); after != before {
			f.Errorf("the store now holds %s", after)
		}
	})
}
