package adaptive

import "github.com/camel-coord/camel-coord/policy"

const (
	maxPauseWindows = 12
	// lastStep is the largest probe. When it holds, growth takes over.
	lastStep = 2
	// watchWindows is how long after the quota shrank the pause stays short, since
	// what a provider takes away under load it often gives back.
	watchWindows = 24
	// convincingStreak is how many refusals in a row are too many for chance.
	convincingStreak = 3
)

// Shares of Mark, in percent.
const (
	// Below floor, either the quota has shrunk or the refusals are not about it.
	floor      = 85
	noisyFloor = 95
	// Above gain, a probe has found more quota and not just a token bucket's slack.
	gain = 110
	// Above disproof, the refusal that gave Mark cannot have been about the quota.
	disproof = 150
)

// measured takes the number of requests accepted before a refusal as the limit.
// docs/learning.md gives the rule in words, with what it reaches.
func measured(s State, o Observation, a policy.Adaptive) (State, string) {
	adopted := o.Known > 0 && o.Known != s.Known
	if adopted {
		s = State{Limit: o.Known, Mark: o.Known, Settled: true}
	}
	s.Known = o.Known

	before, note := s.Limit, ""
	if o.Refused {
		s.refused(o, a)
		note = noteIf(before, s.Limit, "measured at a refusal")
	} else if probes := s.succeeded(o, a); probes {
		note = "probing for more"
	}
	if adopted && note == "" {
		note = "adopted a known limit"
	}
	return s, note
}

// succeeded raises Limit if that is due, and reports whether it did so as a probe.
func (s *State) succeeded(o Observation, a policy.Adaptive) (probes bool) {
	if o.GrantedAt <= s.CutAt {
		return false
	}
	s.Streak = 0
	if o.Known > 0 {
		a.MaxRequests = min(a.MaxRequests, o.Known)
	}
	switch {
	case s.Limit >= a.MaxRequests, o.InWindow < o.Admitted:
	case !s.Settled && s.CutAt == 0:
		s.Limit = raised(s.Limit, s.Limit+2*o.Successes, a)
	case !s.Settled:
		s.Limit = raised(s.Limit, s.Limit+o.Successes, a)
	case !o.Waiting, o.Now-s.Since < s.pauseWindows(o, a)*a.Window.Milliseconds():
	case s.Step == lastStep, s.Step > 0 && s.watching(o, a), s.Noisy:
		// There is more quota. Growth overshoots it by less than a long step would,
		// and on a noisy route no probe would last its window.
		s.Settled, s.Step = false, 0
	default:
		s.Step, s.Since = s.Step+1, o.Now
		s.Limit = raised(s.Limit, s.Limit+s.Step, a)
		return true
	}
	return false
}

func (s *State) pauseWindows(o Observation, a policy.Adaptive) int64 {
	switch {
	case s.Step > 0:
		return 1
	case s.watching(o, a):
		return int64(a.IncreaseAfterWindows)
	}
	return int64(max(a.IncreaseAfterWindows, min(a.IncreaseAfterWindows<<s.Misses, maxPauseWindows)))
}

func (s *State) watching(o Observation, a policy.Adaptive) bool {
	return s.FellAt > 0 && o.Now-s.FellAt < watchWindows*a.Window.Milliseconds()
}

func (s *State) refused(o Observation, a policy.Adaptive) {
	s.Streak = min(s.Streak+1, convincingStreak)
	convincing := o.HasWait || s.Streak == convincingStreak
	sameOverload := o.GrantedAt <= s.CutAt
	accepted := s.accepted(o, a)
	if !sameOverload {
		s.CutAt = o.Now
	}

	lowest := s.Mark * floor / 100
	if s.Noisy {
		lowest = s.Mark * noisyFloor / 100
	}
	if convincing {
		s.Limit = lowered(s.Limit, accepted, a)
	} else {
		s.Limit = lowered(s.Limit, max(accepted, lowest), a)
	}

	switch {
	case accepted < lowest && convincing:
		// The quota has shrunk. Growing from here measures it afresh.
		*s = State{Limit: s.Limit, Known: s.Known, CutAt: s.CutAt, Streak: s.Streak, Mark: s.Limit, FellAt: o.Now}
	case accepted < lowest && !s.Noisy:
		// Cutting has not stopped these refusals, so take back what they cost.
		s.Noisy, s.Settled, s.Step = true, false, 0
	case sameOverload:
		if s.Mark == s.Limit+1 {
			s.Mark = s.Limit
		}
		if convincing && !s.Settled {
			s.Settled, s.Since = true, o.Now
		}
	case !s.Settled || s.Step > 0:
		s.endRaise(o, a, convincing)
	case !s.Noisy:
		s.Since = o.Now
	}
}

// accepted estimates from a refusal how many requests the provider takes.
func (s *State) accepted(o Observation, a policy.Adaptive) int {
	switch {
	case o.GrantedAt <= s.CutAt:
		// The first count included this request, which was still in flight.
		return max(o.InWindow, s.Limit-1)
	case s.Mark == 0:
		return o.InWindow
	case s.Settled && s.Step == 0 && !s.Noisy && !o.HasWait && o.Now-s.CutAt < 2*a.Window.Milliseconds():
		// A provider that counts refused requests still holds a slot for the last
		// one. Without a spare slot each refusal would cause the next.
		return max(o.InWindow-1, s.Limit/2)
	}
	return max(o.InWindow, s.Limit/2)
}

// endRaise takes the refusal that growth or a probe ran into as a measurement.
func (s *State) endRaise(o Observation, a policy.Adaptive, convincing bool) {
	if !convincing && !s.Settled && s.FellAt == 0 && s.Mark > 0 && s.Limit*100 > s.Mark*disproof {
		s.Noisy = true
	}
	// A lone refusal may be chance. The first, or any on a noisy route, ends growth
	// only when a second one finds no higher count.
	s.Settled = convincing || s.Limit <= s.Mark || s.Mark > 0 && !s.Noisy

	if s.Limit*100 > s.Mark*gain {
		s.Misses = 0
	} else if !s.watching(o, a) {
		s.Misses = min(s.Misses+1, maxPauseWindows)
	}
	s.Mark = max(s.Limit, (s.Mark+s.Limit)/2)
	s.Since, s.Step = o.Now, 0
}
