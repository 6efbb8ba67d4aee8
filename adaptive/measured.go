package adaptive

import "github.com/camel-coord/camel-coord/policy"

const maxPauseWindows = 12

// measured takes the number of requests accepted before a refusal as the limit.
func measured(s State, o Observation, a policy.Adaptive) (State, string) {
	note := ""
	if o.Known > 0 && o.Known != s.Known {
		s, note = State{Limit: o.Known, Known: o.Known}, "adopted a known limit"
	}
	before := s.Limit
	if o.Refused {
		s = measure(s, o, a)
		if s.Limit != before {
			note = "measured at a refusal"
		}
		return s, note
	}
	ceiling := a.MaxRequests
	if o.Known > 0 {
		ceiling = o.Known
	}
	if s.Limit >= ceiling || o.InWindow < o.Admitted {
		return s, note
	}
	if s.CutAt == 0 {
		s.Limit = raised(s.Limit, min(ceiling, s.Limit+2*o.Successes), a)
		return s, note
	}
	pause := min(a.IncreaseAfterWindows<<s.Misses, maxPauseWindows)
	if s.Step > 0 {
		pause = 1
	}
	if !o.Waiting || o.Now-s.Since < int64(pause)*a.Window.Milliseconds() {
		return s, note
	}
	if s.Step > 0 {
		s.Misses = 0
	}
	s.Step, s.Since = max(1, 2*s.Step), o.Now
	s.Limit = raised(s.Limit, min(ceiling, s.Limit+s.Step), a)
	return s, noteIf(before, s.Limit, "probing for more")
}

func measure(s State, o Observation, a policy.Adaptive) State {
	if o.GrantedAt <= s.CutAt {
		s.Limit = lowered(s.Limit, max(o.InWindow, s.Limit-1), a)
		return s
	}
	floor := s.Limit / 2
	if s.CutAt == 0 || s.Step > 0 {
		floor = 0
	}
	if s.Step > 0 {
		s.Misses = min(s.Misses+1, 4)
	}
	s.Limit = lowered(s.Limit, max(o.InWindow, floor), a)
	s.CutAt, s.Since, s.Step = o.Now, o.Now, 0
	return s
}
