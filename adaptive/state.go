package adaptive

import "github.com/camel-coord/camel-coord/policy"

// State is what one strategy has learned about one route and window. The zero
// value has learned nothing. Times are milliseconds on the store's clock.
type State struct {
	// Limit is the learned number of requests a window.
	Limit int `json:"limit"`
	// Known is the declared or stated limit that Limit last started from.
	Known int `json:"known,omitempty"`
	// CutAt is when a refusal last lowered Limit. Refusals of requests granted
	// by then belong to the same overload.
	CutAt int64 `json:"cutAt,omitempty"`
	// Since is the start of the stretch without a refusal that is being timed.
	Since int64 `json:"since,omitempty"`

	// Clean counts aimd's completed windows since Limit last changed.
	Clean int `json:"clean,omitempty"`

	// Step is how far measured's running probe raised Limit, or zero.
	Step int `json:"step,omitempty"`
	// Misses counts measured's failed probes in a row.
	Misses int `json:"misses,omitempty"`
}

// Next returns the state after an observation by a task with settings a. It
// returns s itself when there is nothing to write. The note is a short phrase
// for a change that deserves an event, and otherwise empty.
//
// The task's bounds limit how far its own observation moves Limit. A Limit that
// a teammate took beyond them is never pulled back for that reason.
func Next(s State, o Observation, a policy.Adaptive) (next State, note string) {
	if !o.Refused && o.Successes == 0 {
		return s, ""
	}
	if s.Limit == 0 {
		s.Limit = a.InitialRequests
	}
	if a.Strategy == policy.Measured {
		return measured(s, o, a)
	}
	return aimd(s, o, a)
}

// lowered moves limit down towards target, as far as the task's bounds allow.
func lowered(limit, target int, a policy.Adaptive) int {
	return min(limit, max(target, a.MinRequests))
}

// raised moves limit up towards target, as far as the task's bounds allow.
func raised(limit, target int, a policy.Adaptive) int {
	return max(limit, min(target, a.MaxRequests))
}

// noteIf returns the note only for a change of Limit.
func noteIf(before, after int, note string) string {
	if before == after {
		return ""
	}
	return note
}
