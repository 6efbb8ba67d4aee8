package adaptive

import "github.com/camel-coord/camel-coord/policy"

// aimd multiplies the limit down at a refusal and adds one after enough windows
// that each had a success and no refusal.
func aimd(s State, o Observation, a policy.Adaptive) (State, string) {
	before := s.Limit
	if o.Refused {
		s.Since, s.Clean = 0, 0
		if o.GrantedAt > s.CutAt {
			s.Limit = lowered(s.Limit, int(float64(s.Limit)*a.DecreaseRatio), a)
			s.CutAt = o.Now
		}
		return s, noteIf(before, s.Limit, "cut after a refusal")
	}

	window := max(a.Window.Milliseconds(), 1)
	switch elapsed := o.Now - s.Since; {
	case s.Limit >= a.MaxRequests:
	case s.Since == 0:
		s.Since = o.Now
	case elapsed >= window:
		// Only the window that began at Since had a success; idle ones prove nothing.
		s.Since = o.Now - elapsed%window
		if s.Clean++; s.Clean >= a.IncreaseAfterWindows {
			s.Limit, s.Clean = s.Limit+1, 0
		}
	}
	return s, noteIf(before, s.Limit, "raised after windows without a refusal")
}
