package coordinator_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/policy"
)

func TestEightProcessesKeepPaceThroughAnOutage(t *testing.T) {
	const window = 10 * time.Second
	for _, limit := range []int{5, 20} {
		for _, emptied := range []bool{false, true} {
			t.Run(fmt.Sprintf("limit %d, emptied %v", limit, emptied), func(t *testing.T) {
				simulate(t, func(f *fleet) {
					judge := fakeprovider.NewJudge(fakeprovider.Limits{Requests: limit, Window: window})
					var c *coordinator.Coordinator
					for i := range 8 {
						c = f.process(fmt.Sprint("member", i))
						f.saturate(c, request(policy.Throttled(limit, window)), func(p *coordinator.Permit) {
							time.Sleep(20 * time.Millisecond)
							judge.Arrive(0)
							p.Report(accepted)
						})
					}
					time.Sleep(3*window - time.Second)
					f.setDown(true)
					time.Sleep(5 * window)
					if h := c.Health(); h.State != coordinator.StateOutage {
						f.Errorf("health is %+v", h)
					}
					if emptied {
						f.store.FlushAll()
					}
					f.setDown(false)
					time.Sleep(4 * window)
					tally := judge.Tally()
					f.Logf("%+v of %d", tally, 12*limit)
					if tally.Refused > 0 || tally.Accepted < 12*limit*3/4 || c.Health().State != coordinator.StateOK {
						f.Errorf("%+v; health is %+v", tally, c.Health())
					}
				})
			})
		}
	}
}

func TestProcessesAsleepInLineKnowWhoJoinedAfterThem(t *testing.T) {
	simulate(t, func(f *fleet) {
		var j journal
		for range 8 {
			f.saturate(f.process("member"), request(policy.Throttled(20, time.Minute)), j.as("any"))
			time.Sleep(2 * time.Second)
		}
		f.setDown(true)
		time.Sleep(4 * time.Minute)
		if most, n := j.busiest(time.Minute), j.count("any"); most > 20 || n < 80 {
			f.Errorf("%d grants, %d in one window", n, most)
		}
	})
}

func TestOutageWaitHoldsRequestsButLetsThemBeCancelled(t *testing.T) {
	simulate(t, func(f *fleet) {
		c, req := f.processWith(coordinator.Options{Outage: coordinator.OutageWait}), request(policy.Auto())
		f.setDown(true)
		ctx, cancel := context.WithCancel(f.ctx)
		req.OnWait = func(w coordinator.Wait) {
			if w.Reason == coordinator.ReasonOutage {
				cancel()
			}
		}
		if _, err := c.Acquire(ctx, req); !errors.Is(err, context.Canceled) {
			f.Errorf("got %v", err)
		}
		time.AfterFunc(time.Minute, func() { f.setDown(false) })
		f.acquire(c, req)
		// A second for go-redis to redial, one for the pause, and a probe after each.
		if at := f.elapsed(); at < time.Minute || at > 63*time.Second {
			f.Errorf("granted at %v", at)
		}
	})
}

func TestShortLivedProcessesGetNoFreshShareInAnOutage(t *testing.T) {
	simulate(t, func(f *fleet) {
		f.setDown(true)
		var j journal
		for range 12 {
			c := f.process("script")
			j.as("script")(f.acquire(c, request(policy.Throttled(5, 10*time.Second))))
			_ = c.Close()
		}
		if most := j.busiest(10 * time.Second); most > 5 {
			f.Errorf("%d in one window", most)
		}
	})
}

func TestAnEmptiedStoreGetsItsLimitsBackAndNoSecondWindow(t *testing.T) {
	simulate(t, func(f *fleet) {
		old := f.process("old")
		f.declare(old, policy.Limit{Provider: "p", Requests: 100, ResetsDaily: "UTC"})
		teach(f, old)
		f.store.FlushAll()
		emptiedAt := f.elapsed()
		f.queue(old, request(policy.Auto()), func(*coordinator.Permit) {})

		newcomer := f.process("new")
		if r := f.route(newcomer); len(r.Learned) != 1 || r.Learned[0].Requests != 3 || len(r.Limits) != 1 || r.Limits[0].Used < 3 {
			f.Errorf("restored %+v", r)
		}
		f.acquire(newcomer, request(policy.Auto()))
		f.expectAt(emptiedAt + time.Minute)
	})
}

// teach makes a process learn a limit of 3, and take a copy of it.
func teach(f *fleet, c *coordinator.Coordinator) {
	for _, outcome := range []coordinator.Outcome{accepted, accepted, accepted, refused} {
		f.send(c, request(policy.Auto()), outcome)
	}
	f.send(c, request(policy.Auto()), accepted)
}

func TestRecoveryNeverUndoesAClearOrAReset(t *testing.T) {
	for _, emptiedFirst := range []bool{false, true} {
		simulate(t, func(f *fleet) {
			c := f.process("a")
			f.declare(c, policy.Limit{Provider: "p", Requests: 100, ResetsDaily: "UTC"})
			teach(f, c)
			time.Sleep(time.Second)
			if emptiedFirst {
				f.setDown(true) // so that the process hears of neither
				f.store.FlushAll()
				time.Sleep(100 * time.Millisecond)
				f.setDown(false)
			}
			admin := f.process("admin")
			f.declare(admin)
			if _, err := admin.Reset(f.ctx, "p", "m"); err != nil {
				f.Fatal(err)
			}
			if !emptiedFirst {
				time.Sleep(time.Second)
				f.store.FlushAll()
			}
			f.acquire(c, request(policy.Auto()))
			time.Sleep(2 * time.Minute)
			if r := f.route(admin); r.Learned != nil || r.Limits != nil || c.Health().State != coordinator.StateOK {
				f.Errorf("emptied first: %v; restored %+v", emptiedFirst, r)
			}
		})
	}
}
