//go:build unix

package integration

import (
	"syscall"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/testenv"
	"github.com/camel-coord/camel-coord/policy"
)

// fleetFates are the ways for a process to stop without saying so.
var fleetFates = map[string]func(*fleetWorker){
	"killed": (*fleetWorker).kill,
	"suspended": func(w *fleetWorker) {
		fleetMust(w.t, w.cmd.Process.Signal(syscall.SIGSTOP))
		w.t.Cleanup(w.resume)
	},
}

func (w *fleetWorker) resume() { _ = w.cmd.Process.Signal(syscall.SIGCONT) }

func (f *fleet) awaitWaiting(n int) {
	f.t.Helper()
	f.await("the line has formed", func() bool { return f.route().Waiting == n })
}

// arrivalOf returns when a worker's first request reached the provider.
func (f *fleet) arrivalOf(w *fleetWorker) (at time.Time) {
	f.t.Helper()
	f.await(w.member+" sends", func() bool {
		for _, call := range f.provider.Calls() {
			if call.Header.Get(fleetMemberField) == w.member {
				at = call.At
				return true
			}
		}
		return false
	})
	return at
}

func TestFleetPassesADeadWaiter(t *testing.T) {
	fleetParallel(t)
	for name, fate := range fleetFates {
		t.Run(name, func(t *testing.T) {
			const window = 3 * time.Second
			f := newFleet(t, onRedis(testenv.Redis(t).URL), fakeprovider.Options{Limits: fakeprovider.Limits{Requests: 1, Window: window}})
			workers := f.hire(3)
			first, victim, behind := workers[0], workers[1], workers[2]
			// Under a limit of one a minute, the line has all the time it needs to form.
			f.declare(policy.Limit{Requests: 1, WindowMs: 60_000})
			first.do("send 1")
			windowEnds := f.arrivalOf(first).Add(window)
			victim.do("send 1")
			f.awaitWaiting(1)
			behind.do("send 1")
			f.awaitWaiting(2)

			// The worst moment: the slot comes free just as the first in line stops.
			time.Sleep(time.Until(windowEnds))
			fate(victim)
			f.cli("limits", "clear")
			freed := time.Now()
			held := f.arrivalOf(behind).Sub(freed)
			t.Logf("the line was held for %v", held.Round(time.Millisecond))
			if held > shortOrLong(10*time.Second, 2500*time.Millisecond) {
				t.Error("want about 2 s at most")
			}

			if name == "suspended" {
				victim.resume()
				f.awaitIdle()
			}
			f.wantNoRefusal()
		})
	}
}

func TestFleetReclaimsADeadHoldersSlot(t *testing.T) {
	fleetParallel(t)
	for name, fate := range fleetFates {
		t.Run(name, func(t *testing.T) {
			t.Parallel() // both only wait
			f := newFleet(t, onRedis(testenv.Redis(t).URL), fakeprovider.Options{
				Limits: fakeprovider.Limits{Requests: 100, Window: time.Second}, Hold: time.Hour,
			})
			f.declare(policy.Limit{Concurrent: 1})
			workers := f.hire(2)
			holder, waiter := workers[0], workers[1]
			holder.do("send 1")
			f.arrivalOf(holder)
			waiter.do("send 1")
			f.awaitWaiting(1)
			// A living holder renews its lease, for longer than one lasts.
			f.runFor(shortOrLong(0.0, 20))

			died := time.Now()
			fate(holder)
			took := f.arrivalOf(waiter).Sub(died)
			t.Logf("the slot came back after %v", took.Round(time.Millisecond))
			if took < 0 || took > shortOrLong(30*time.Second, 15*time.Second) {
				t.Error("want it after its holder's end, and within 15 s")
			}
		})
	}
}
