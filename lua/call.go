package lua

import (
	"context"
	"encoding/json"

	"github.com/camel-coord/camel-coord/policy"
)

// Drain runs drain.lua. Sending a call again, with the same Sequence, returns its
// first reply and changes nothing.
func (s *Store) Drain(ctx context.Context, call *Call) (*Reply, error) {
	call.calendar = s.calendar()
	reply := new(Reply)
	if err := s.run(ctx, drainScript(), call, reply); err != nil {
		return nil, err
	}
	return reply, s.learnMidnights(reply.Zones, reply.Now)
}

// Call is everything that one process has to say and ask, in the order in which
// the script takes it.
type Call struct {
	calendar
	Client   string `json:"client"`
	Sequence int64  `json:"sequence"`
	// Born is the Reply.Born that the client saw last, or zero.
	Born int64 `json:"born,omitempty"`

	Commits     []Commit     `json:"commits,omitempty"`
	Outcomes    []Outcome    `json:"outcomes,omitempty"`
	Settlements []Settlement `json:"settlements,omitempty"`
	Holds       []Hold       `json:"holds,omitempty"`
	Backlog     []Sent       `json:"backlog,omitempty"`
	Asks        []Ask        `json:"asks,omitempty"`
	// Leave names the Snapshot.Home scopes that the client no longer uses.
	Leave []string `json:"leave,omitempty"`
	// LimitsAt asks for the declared limits, unless they are still of this version.
	LimitsAt *int64   `json:"limitsAt,omitempty"`
	Events   []string `json:"events,omitempty"`
}

// Route is a (provider, model) pair.
type Route struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
}

// Pace is a task's own limit. With a Strategy, Limit is where learning starts.
type Pace struct {
	Scope    policy.Scope `json:"scope"`
	Limit    int64        `json:"limit"`
	WindowMs int64        `json:"windowMs"`

	Strategy policy.Strategy `json:"strategy,omitempty"`
	Min      int64           `json:"min,omitempty"`
	Max      int64           `json:"max,omitempty"`
	Ratio    float64         `json:"ratio,omitempty"`
	TTLMs    int64           `json:"ttlMs,omitempty"`
}

// Ask asks for slots for a line: one member's requests under one policy, oldest
// first. It replaces the line's earlier ask, so a Count of zero leaves the queue.
type Ask struct {
	Route
	Line   int64  `json:"line"`
	Member string `json:"member"`
	// Pace is nil for requests that are counted but not paced.
	Pace *Pace `json:"pace,omitempty"`
	// Priority is 1 to go last at the gate, and 2 to go last always.
	Priority int `json:"priority,omitempty"`
	// Patience is the longest that a cooldown may hold a request; nil is no bound.
	Patience      *int64 `json:"patience,omitempty"`
	IgnoresStated bool   `json:"ignoresStated,omitempty"`

	Count int `json:"count"`
	// More counts the requests behind these, for display.
	More int `json:"more,omitempty"`
	// Each of these has one item per request, or is nil if all would be zero.
	Ages      []int64  `json:"ages,omitempty"`
	Tokens    []int64  `json:"tokens,omitempty"`
	MaxTokens []int64  `json:"maxTokens,omitempty"`
	Tasks     []string `json:"tasks,omitempty"`

	// Passed says that the gate has let the first request through, and GateIn how
	// long it has said to wait.
	Passed bool  `json:"passed,omitempty"`
	GateIn int64 `json:"gateIn,omitempty"`

	Snapshot bool   `json:"snapshot,omitempty"`
	Share    *Share `json:"share,omitempty"`
}

// Cost returns the tokens that one of the ask's requests was charged.
func (a *Ask) Cost(index int, reserved bool) (tokens int64) {
	if a.Tokens != nil {
		tokens = a.Tokens[index]
	}
	if reserved && a.MaxTokens != nil {
		tokens += a.MaxTokens[index]
	}
	return tokens
}

// Share cuts an ask's limits to one process's part of them.
type Share struct {
	Rank int `json:"rank"`
	Of   int `json:"of"`
	// Since is when the store was lost. By then the fleet had used Snapshot.Used,
	// and this process Extra requests more; if it was Busy, everything.
	Since int64            `json:"since"`
	Used  map[string]int64 `json:"used,omitempty"`
	Extra int              `json:"extra"`
	Busy  bool             `json:"busy,omitempty"`
	// Cold marks a process that has never seen the route in the store.
	Cold bool `json:"cold,omitempty"`
}

// Settlement corrects a batch of grants.
type Settlement struct {
	Route
	Receipt json.RawMessage `json:"receipt"`
	Granted int64           `json:"granted"`
	// Proven more requests are known to have arrived or never to arrive, the last
	// of them Ago milliseconds ago.
	Proven   int   `json:"proven"`
	Ago      int64 `json:"ago"`
	Refunded int   `json:"refunded"`
	// Tokens is added to the batch's charge.
	Tokens int64 `json:"tokens"`
}

// Hold sets the client's number of open requests in one of the Answer.Slots, and
// renews their lease. Route is any route that the meter covers.
type Hold struct {
	Route
	Meter string `json:"meter"`
	Count int    `json:"count"`
}

// Outcome is one refusal, or Count successes from one batch.
type Outcome struct {
	Route
	Granted   int64  `json:"granted"`
	Class     string `json:"class"`
	Count     int    `json:"count"`
	Temporary bool   `json:"temporary,omitempty"`
	WaitMs    *int64 `json:"waitMs,omitempty"`
	Pool      string `json:"pool,omitempty"`
	Pace      *Pace  `json:"pace,omitempty"`
	// WindowMs is the scale of the gate.
	WindowMs int64    `json:"windowMs"`
	Stated   []Stated `json:"stated,omitempty"`
	Host     string   `json:"host,omitempty"`
	// Learn asks for the fields of Observed that a learning rule needs.
	Learn bool `json:"learn,omitempty"`
}

// Stated is a limit that a provider named.
type Stated struct {
	Unit     policy.Unit `json:"unit"`
	Limit    int64       `json:"limit"`
	WindowMs int64       `json:"windowMs"`
	Pool     string      `json:"pool,omitempty"`
}

// Commit stores a learning rule's result if Version is still the stored one.
type Commit struct {
	Route
	Pace    *Pace `json:"pace"`
	Version int64 `json:"version"`
	Limit   int   `json:"limit"`
	Known   int   `json:"known"`
	// State is the rule's own, and opaque to the scripts.
	State string `json:"state"`
}

// Sent is a batch that was let through while the store was away.
type Sent struct {
	Route
	Member  string `json:"member"`
	Pace    *Pace  `json:"pace,omitempty"`
	Count   int    `json:"count"`
	Charged int64  `json:"charged"`
	Ago     int64  `json:"ago"`
}
