package policy

import (
	"math"
	"slices"
	"time"
)

// statedFloor keeps a provider that says "retry in 0 s" from causing a tight loop.
const statedFloor = time.Second

// Allows reports whether a failure with this code gets retry number attempt,
// counted from 1.
func (r Retry) Allows(code string, attempt int) bool {
	return r.Enabled && slices.Contains(r.Codes, code) && (r.Mode != Bounded || attempt <= r.MaxRetries)
}

// Delay returns the wait before retry number attempt, counted from 1. A delay
// that the provider stated comes first. It is raised to a second, or to the local
// delay if that is shorter, and only [MaxDelay] caps it.
func (r Retry) Delay(attempt int, stated time.Duration, hasStated bool) time.Duration {
	local := r.localDelay(attempt)
	if !hasStated || !r.RespectRetryAfter || stated < 0 {
		return local
	}
	return min(max(stated, min(statedFloor, local)), MaxDelay)
}

func (r Retry) localDelay(attempt int) time.Duration {
	// In floating point a long backoff grows to +Inf, where an integer would wrap.
	wait := float64(r.FallbackDelay)
	if attempt > 1 {
		wait = float64(r.InitialDelay) * math.Pow(r.Multiplier, float64(attempt-1))
	}
	if wait = min(wait, float64(r.MaxLocalDelay), float64(MaxDelay)); wait >= 1 {
		return time.Duration(wait)
	}
	return statedFloor // a Retry built by hand, with its delays left unset
}
