package adaptive

import "github.com/camel-coord/camel-coord/policy"

// State is what one strategy has learned about one route and window. The zero
// value has learned nothing. Times are milliseconds on the store's clock.
type State struct {
	// Limit is the learned number of requests a window.
	Limit int `json:"limit"`
	// Known is the declared or stated limit that Limit last started from.
	Known int `json:"known,omitempty"`
	// CutAt is when the last overload began. Refusals of requests granted by then
	// belong to it.
	CutAt int64 `json:"cutAt,omitempty"`
	// Since is the start of aimd's current window, or of measured's pause or probe.
	Since int64 `json:"since,omitempty"`

	// Clean counts aimd's completed windows since Limit last changed.
	Clean int `json:"clean,omitempty"`

	// The rest is measured's.

	// Settled is false while Limit grows with every success.
	Settled bool `json:"settled,omitempty"`
	// Mark is the count at which raising Limit was found to draw a refusal.
	Mark int `json:"mark,omitempty"`
	// Step is how far the running probe raised Limit, or zero.
	Step int `json:"step,omitempty"`
	// Misses counts the probes in a row that found no more quota.
	Misses int `json:"misses,omitempty"`
	// Streak counts the refusals since a later request succeeded.
	Streak int `json:"streak,omitempty"`
	// Noisy means that the provider also refuses requests well within its quota.
	Noisy bool `json:"noisy,omitempty"`
	// FellAt is when the quota was last seen to shrink.
	FellAt int64 `json:"fellAt,omitempty"`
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
