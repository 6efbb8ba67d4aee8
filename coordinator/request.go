package coordinator

import (
	"time"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/policy"
)

// Request describes one model call that is about to be sent.
type Request struct {
	// Provider and Model name the route. Teammates must name a provider alike.
	// A request with no Model is paced, but nothing is learned from it.
	Provider, Model string
	// Member overrides [Options.Member] for this request.
	Member string
	// Task groups requests for the task-route scope, events and spans.
	Task   string
	Policy policy.Policy

	// Tokens estimates the request's size. A quarter more is held until
	// [Permit.Release] reports the real figure, unless ExactTokens is set.
	Tokens      int
	ExactTokens bool
	// MaxTokens is charged as well where a limit sets reserveMaxTokens.
	MaxTokens int

	Priority Priority
	// Since keeps the place in line of an earlier attempt, for a caller that
	// cancels and asks again under another policy. Zero means now.
	Since time.Time

	// OnWait is called on Acquire's goroutine when the request starts to wait,
	// and again when the outlook changes. It must return quickly.
	OnWait func(Wait)
	// OnQuota is called from another goroutine when this request's outcome changes
	// a learned or stated limit. It must not block.
	OnQuota func(Event)
}

// Priority orders the waiters of a route.
type Priority int

const (
	// Normal is for calls that their sender retries.
	Normal Priority = iota
	// Fragile is for calls that nobody retries, such as compaction. After a
	// refusal they let other requests test the route first.
	Fragile
	// Background is for calls that go last, such as titles.
	Background
)

// Reason says why a request waits.
type Reason string

// The reasons for a wait.
const (
	ReasonPacing   Reason = "pacing"   // a limit is used up
	ReasonCooldown Reason = "cooldown" // the provider refused someone
	ReasonRetry    Reason = "retry"    // the caller backs off before trying again
	ReasonOutage   Reason = "outage"   // the store is away, or has just come back
)

// Wait is the outlook of a request in line.
type Wait struct {
	Reason Reason
	// For is the expected rest of the wait. It is zero when nobody can tell, as
	// behind a concurrency limit.
	For time.Duration
	// Ahead counts the requests that go first.
	Ahead int
	// Limit is the limit that binds. It is nil unless Reason is ReasonPacing.
	Limit *Usage
}

// Outcome is how the provider answered.
type Outcome struct {
	response.Verdict
	// Host is the provider's host name, if known. It lets [Coordinator.Quotas]
	// notice teammates who name one provider differently.
	Host string
}
