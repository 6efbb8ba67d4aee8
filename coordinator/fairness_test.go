package coordinator_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

func TestOneRequestIsNotStuckBehindAnotherMembersThirty(t *testing.T) {
	simulate(t, func(f *fleet) {
		many, one, req := f.process("many"), f.process("one"), request(policy.Throttled(1, time.Minute))
		var j journal
		f.send(many, req, accepted)
		for range 30 {
			f.queue(many, req, j.as("many"))
		}
		f.queue(one, req, j.as("one"))
		time.Sleep(150 * time.Second)
		if order := j.order(); len(order) != 2 || !slices.Contains(order, "one") {
			f.Errorf("served %v", order)
		}
	})
}

func TestMembersShareEquallyHoweverManyProcessesTheyRun(t *testing.T) {
	simulate(t, func(f *fleet) {
		var j journal
		req := request(policy.Throttled(10, time.Minute))
		f.send(f.process("other"), request(policy.Throttled(1, time.Minute)), accepted)
		for _, member := range []string{"big", "big", "big", "small"} {
			c := f.process(member)
			for range 6 {
				f.saturate(c, req, j.as(member))
			}
		}
		time.Sleep(30 * time.Second)
		big, small := j.count("big"), j.count("small")
		time.Sleep(6 * time.Minute)
		if big, small = j.count("big")-big, j.count("small")-small; big+small != 60 || small < 29 {
			f.Errorf("big got %d and small %d", big, small)
		}
	})
}

func TestOneMemberIsServedInOrderAcrossProcesses(t *testing.T) {
	simulate(t, func(f *fleet) {
		p, q, req := f.process("same"), f.process("same"), request(policy.Throttled(1, time.Minute))
		var j journal
		f.send(p, req, accepted)
		for i, c := range []*coordinator.Coordinator{p, q, p, p, q} {
			f.queue(c, req, j.as("abcde"[i:i+1]))
		}
		time.Sleep(330 * time.Second)
		if order := strings.Join(j.order(), ""); order != "abcde" {
			f.Errorf("served %s", order)
		}
	})
}

func TestBackgroundCallsGoLastAndSinceKeepsAPlace(t *testing.T) {
	simulate(t, func(f *fleet) {
		c, req := f.process("a"), request(policy.Throttled(1, time.Minute))
		var j journal
		f.send(c, req, accepted)
		title, returning := req, req
		title.Priority, returning.Since = coordinator.Background, time.Now().Add(-time.Second)
		f.queue(c, title, j.as("title"))
		f.queue(c, req, j.as("step"))
		f.queue(c, returning, j.as("returning"))
		time.Sleep(190 * time.Second)
		if order := j.order(); !slices.Equal(order, []string{"returning", "step", "title"}) {
			f.Errorf("served %v", order)
		}
	})
}

func TestAStricterTaskNeitherStarvesNorSlowsItsTeammates(t *testing.T) {
	for _, strictMember := range []string{"strict", "loose"} {
		simulate(t, func(f *fleet) {
			var all, strict journal
			for range 3 {
				f.saturate(f.process("loose"), request(policy.Throttled(20, time.Minute)), func(p *coordinator.Permit) {
					all.as("loose")(p)
					time.Sleep(200 * time.Millisecond)
				})
			}
			time.Sleep(time.Second)
			f.saturate(f.process(strictMember), request(policy.Throttled(5, time.Minute)), func(p *coordinator.Permit) {
				strict.as("strict")(p)
				all.as("strict")(p)
				time.Sleep(200 * time.Millisecond)
			})
			time.Sleep(10*time.Minute - 10*time.Second)
			if n := len(all.order()); n < 198 || all.busiest(time.Minute) > 20 {
				f.Errorf("%d grants, %d in one window; want 200 and 20", n, all.busiest(time.Minute))
			}
			if n := strict.count("strict"); n < 35 || strict.busiest(time.Minute) > 5 {
				f.Errorf("the strict task got %d, and %d in one window", n, strict.busiest(time.Minute))
			}
		})
	}
}

func TestAnUnpacedTeammateDoesNotLiftTheLimitOfALongQueue(t *testing.T) {
	simulate(t, func(f *fleet) {
		var paced journal
		for _, member := range []string{"a", "b", "c"} {
			c := f.process(member)
			for range 10 {
				f.saturate(c, request(policy.Throttled(5, time.Minute)), paced.as("paced"))
			}
		}
		unpaced := f.process("unpaced")
		for range 6 {
			time.Sleep(time.Minute + time.Second)
			f.send(unpaced, request(policy.Default()), accepted)
		}
		if most := paced.busiest(time.Minute); most > 5 {
			f.Errorf("%d paced grants in one window", most)
		}
	})
}
