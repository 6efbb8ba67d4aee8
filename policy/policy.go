// Package policy holds what users configure: pacing and retry settings, their
// layers and presets, and the limits that a team declares. It does no I/O.
package policy

import "time"

// Policy is the settings in force for one task on one route. Start from
// [Default], [Throttled] or [Auto]; the zero value has everything off.
type Policy struct {
	Throttle Throttle
	Retry    Retry
	Adaptive Adaptive
}

// Scope says which requests count against a throttle.
type Scope string

// The scopes, from the widest to the narrowest.
const (
	ScopeGlobal    Scope = "global"
	ScopeProvider  Scope = "provider"
	ScopeRoute     Scope = "route"
	ScopeTaskRoute Scope = "task-route"
)

// Throttle paces to a known limit: at most MaxRequests in any Window.
type Throttle struct {
	Enabled     bool
	MaxRequests int
	Window      time.Duration
	Scope       Scope
}

// RetryMode says whether retries are counted.
type RetryMode string

// The retry modes.
const (
	Unlimited RetryMode = "unlimited"
	Bounded   RetryMode = "bounded"
)

// Retry says which failures are tried again, and after how long.
type Retry struct {
	Enabled           bool
	Codes             []string
	Mode              RetryMode
	MaxRetries        int
	RespectRetryAfter bool
	FallbackDelay     time.Duration
	InitialDelay      time.Duration
	Multiplier        float64
	MaxLocalDelay     time.Duration
}

// Strategy names a learning rule.
type Strategy string

// The learning rules.
const (
	AIMD     Strategy = "aimd"
	Measured Strategy = "measured"
)

// Adaptive paces to a learned limit. Where it is on, Throttle is not applied.
type Adaptive struct {
	Enabled              bool
	Strategy             Strategy
	InitialRequests      int
	MinRequests          int
	MaxRequests          int
	Window               time.Duration
	SafetyRatio          float64
	DecreaseRatio        float64
	IncreaseAfterWindows int
	StateTTL             time.Duration
}

// Default returns the built-in values, with everything off.
func Default() Policy {
	return Policy{
		Throttle: Throttle{MaxRequests: 20, Window: time.Minute, Scope: ScopeRoute},
		Retry: Retry{
			Codes:             []string{"RATE_LIMIT"},
			Mode:              Unlimited,
			RespectRetryAfter: true,
			FallbackDelay:     time.Minute,
			InitialDelay:      time.Minute,
			Multiplier:        2,
			MaxLocalDelay:     5 * time.Minute,
		},
		Adaptive: Adaptive{
			Strategy:             AIMD,
			InitialRequests:      10,
			MinRequests:          1,
			MaxRequests:          20,
			Window:               time.Minute,
			SafetyRatio:          0.85,
			DecreaseRatio:        0.7,
			IncreaseAfterWindows: 3,
			StateTTL:             24 * time.Hour,
		},
	}
}

// Throttled returns a policy that paces each route to a known limit.
func Throttled(requests int, window time.Duration) Policy {
	p := Default()
	p.Throttle = Throttle{Enabled: true, MaxRequests: requests, Window: window, Scope: ScopeRoute}
	return p
}

// Auto returns the preset "auto": unlimited retry and a measured limit.
func Auto() Policy {
	p := Default()
	p.Retry.Enabled = true
	p.Adaptive.Enabled = true
	p.Adaptive.Strategy = Measured
	p.Adaptive.MaxRequests = 100_000
	p.Adaptive.SafetyRatio = 1
	return p
}

// Enabled reports whether any part of the policy is on.
func (p *Policy) Enabled() bool { return p.Paced() || p.Retry.Enabled }

// Paced reports whether requests wait for a slot.
func (p *Policy) Paced() bool { return p.Throttle.Enabled || p.Adaptive.Enabled }
