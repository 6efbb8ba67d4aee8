package coordinator

import "time"

// EventKind says what an [Event] records.
type EventKind string

// The coordinator records these kinds itself.
const (
	EventPacing    EventKind = "pacing"
	EventCooldown  EventKind = "cooldown"
	EventCancelled EventKind = "cancelled"
	EventRefused   EventKind = "refused"
	EventQuota     EventKind = "quota"
)

// Callers that retry record these, with [Coordinator.Record].
const (
	EventRetryScheduled EventKind = "retry-scheduled"
	EventRetryStarted   EventKind = "retry-started"
	EventDelegated      EventKind = "delegated"
	EventExhausted      EventKind = "exhausted"
)

// Event is one entry of the account's activity stream.
type Event struct {
	// ID and At are set by the store.
	ID       string    `json:"id,omitempty"`
	At       time.Time `json:"at,omitzero"`
	Kind     EventKind `json:"kind"`
	Member   string    `json:"member,omitempty"`
	Task     string    `json:"task,omitempty"`
	Provider string    `json:"provider,omitempty"`
	Model    string    `json:"model,omitempty"`
	WaitMs   int64     `json:"waitMs,omitempty"`
	// Limit and Previous are the learned request count after and before an EventQuota.
	Limit    int64 `json:"limit,omitempty"`
	Previous int64 `json:"previous,omitempty"`
	// Detail is a short phrase of our own. It never holds a provider's message,
	// which can quote a prompt or a key.
	Detail string `json:"detail,omitempty"`
}

// EventQuery selects events. The zero value selects the latest 100.
type EventQuery struct {
	Task string
	// After is the ID of the last event already seen. With it the oldest matches
	// are returned; without it, the newest.
	After string
	Max   int
	// Block is how long to wait for an event when none follows After.
	Block time.Duration
}
