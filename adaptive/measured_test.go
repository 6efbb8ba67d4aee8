package adaptive

import (
	"slices"
	"testing"
)

// measuredAt returns a learner that has measured a limit at time zero.
func measuredAt(limit int) *learner {
	l := newMeasured()
	l.Limit = limit + 2
	l.tell(0, limit)
	return l
}

// failProbes refuses every probe between two minutes, and returns when each came.
func (l *learner) failProbes(from, to int64) (minutes []int64) {
	limit := l.Limit
	for m := from; m <= to; m++ {
		if l.succeed(m * minute); l.Limit > limit {
			minutes = append(minutes, m)
			l.tell(m*minute, limit)
		}
	}
	return minutes
}

func TestGrowthNeedsAFullWindow(t *testing.T) {
	l := newMeasured()
	l.observe(Observation{Successes: 3, InWindow: 9})
	l.want(t, 10)
	l.observe(Observation{Successes: 3, InWindow: 10})
	l.want(t, 16)
}

func TestOneOverloadCorrectsTheCountByItsOwnRefusals(t *testing.T) {
	l := newMeasured()
	for inFlight := 9; inFlight >= 3; inFlight-- {
		l.observe(Observation{Now: second, Refused: true, InWindow: inFlight})
	}
	l.succeed(2 * second)
	l.want(t, 3)
	// By the time of a slow refusal, the window has moved on.
	l.observe(Observation{Now: minute + second, Refused: true, InWindow: 0})
	l.want(t, 2)
}

func TestALaterRefusalAtMostHalvesTheLimit(t *testing.T) {
	l := measuredAt(40)
	l.tell(minute, 1)
	l.want(t, 20)
}

func TestThePauseDoublesWhileProbesFail(t *testing.T) {
	if got, want := measuredAt(40).failProbes(1, 50), []int64{3, 9, 21, 33, 45}; !slices.Equal(got, want) {
		t.Errorf("probes at minutes %v, want %v", got, want)
	}
}

func TestThePauseStaysShortAfterTheQuotaShrank(t *testing.T) {
	l := measuredAt(40)
	l.tell(second, 20)
	l.tell(2*second, 20)
	if got, want := l.failProbes(1, 45), []int64{4, 7, 10, 13, 16, 19, 22, 25, 31, 43}; !slices.Equal(got, want) {
		t.Errorf("probes at minutes %v, want %v", got, want)
	}
}

func TestNoProbeWhileNothingWaits(t *testing.T) {
	l := measuredAt(40)
	l.observe(Observation{Now: 20 * minute, GrantedAt: 20 * minute, Successes: 1, InWindow: 40})
	l.want(t, 40)
}

func TestTwoProbesThatHoldStartGrowth(t *testing.T) {
	l := measuredAt(40)
	for _, step := range []struct {
		at    int64
		limit int
	}{{3 * minute, 41}, {4*minute - 1, 41}, {4 * minute, 43}, {5 * minute, 43}, {5*minute + 1, 44}, {5*minute + 2, 45}} {
		l.succeed(step.at)
		l.want(t, step.limit)
	}
}

func TestALoneFirstRefusalIsCheckedAgain(t *testing.T) {
	l := newMeasured()
	l.refuse(0, 8)
	l.succeed(minute)
	l.want(t, 9)
	l.refuse(minute+second, 8)
	l.succeed(2 * minute)
	l.want(t, 8)
}

func TestASecondBareRefusalLeavesASpareSlot(t *testing.T) {
	l := measuredAt(40)
	l.refuse(minute, 39)
	l.want(t, 38)
}

func TestLoneRefusalsCannotWearTheLimitDown(t *testing.T) {
	l := measuredAt(40)
	for m := int64(1); m <= 50; m++ {
		if l.refuse(m*minute, l.Limit-1); l.Limit < 30 {
			t.Fatalf("minute %d: %+v", m, l.State)
		}
		for i := range int64(5) {
			l.succeed(m*minute + (i+1)*second)
		}
	}
}

func TestThreeRefusalsInARowAreBelieved(t *testing.T) {
	l := measuredAt(40)
	l.succeed(second)
	for i, want := range []int{34, 34, 17} {
		l.refuse(minute+int64(i)*second, 15)
		l.want(t, want)
	}
}

func TestAKnownLimitReplacesGuessing(t *testing.T) {
	l := newMeasured()
	l.known = 30
	if l.succeed(0) == "" {
		t.Error("adopting a limit has no note")
	}
	for m := range int64(30) {
		l.succeed(m * minute)
	}
	l.want(t, 30)

	// Someone else uses the key for a while.
	l.tell(30*minute, 20)
	l.want(t, 20)
	for m := range int64(30) {
		l.succeed((31 + m) * minute)
	}
	l.want(t, 30)

	l.known = 12
	l.succeed(70 * minute)
	l.want(t, 12)

	l.known = 0
	l.succeed(80 * minute)
	l.want(t, 13)
}
