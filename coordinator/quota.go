package coordinator

import (
	"fmt"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/policy"
)

// Source says where a limit came from.
type Source string

// The sources of a limit.
const (
	Configured Source = "configured" // a task's throttle, or the start of learning
	Learned    Source = "learned"
	Declared   Source = "declared" // by the team, with SetLimits
	Stated     Source = "stated"   // by the provider, in a response
)

// Usage is one limit and how much of it is in use.
type Usage struct {
	Source Source      `json:"source"`
	Unit   policy.Unit `json:"unit"`
	Limit  int64       `json:"limit"`
	Used   int64       `json:"used"`
	// WindowMs is zero for a calendar day and for concurrency.
	WindowMs int64 `json:"windowMs,omitempty"`
	// ResetsDaily and ResetsAt are the zone and the end of a calendar day.
	ResetsDaily string    `json:"resetsDaily,omitempty"`
	ResetsAt    time.Time `json:"resetsAt,omitzero"`
	// Scope is set on a task's own limit; Pool on a limit that models share.
	Scope policy.Scope `json:"scope,omitempty"`
	Pool  string       `json:"pool,omitempty"`
	// Unenforced marks a stated limit of more than an hour. Its reset rule is
	// unknown, so it is shown but not counted.
	Unenforced bool `json:"unenforced,omitempty"`
}

// String names the limit, as in "20 requests per 1m (declared, pool *:free)".
func (u Usage) String() string {
	origin := string(u.Source)
	if u.Pool != "" {
		origin += ", pool " + u.Pool
	} else if u.Scope != "" && u.Scope != policy.ScopeRoute {
		origin += ", " + string(u.Scope)
	}
	unit := string(u.Unit)
	if u.Unit == policy.Concurrent {
		unit = "open requests"
	}
	if u.Limit == 1 {
		unit = strings.TrimSuffix(unit, "s")
	}
	switch {
	case u.ResetsDaily != "":
		unit += " per day in " + u.ResetsDaily
	case u.WindowMs > 0:
		unit += " per " + strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(fromMs(u.WindowMs).String())
	}
	return fmt.Sprintf("%d %s (%s)", u.Limit, unit, origin)
}

// Quotas is the state of an account at one moment.
type Quotas struct {
	Store   string    `json:"store"`
	Account string    `json:"account"`
	At      time.Time `json:"at"` // on the store's clock
	Routes  []Route   `json:"routes"`
	// Warnings point out two provider names for one host, or one name for two.
	Warnings []string `json:"warnings,omitempty"`
}

// Route is the state of one (provider, model) pair.
type Route struct {
	Provider string   `json:"provider"`
	Model    string   `json:"model"`
	Hosts    []string `json:"hosts,omitempty"`
	// Pace is the limit of the paced task that last used the route. Its Limit is
	// the admitted count. It is nil if no such task did.
	Pace    *Usage         `json:"pace,omitempty"`
	Learned []LearnedLimit `json:"learned,omitempty"`
	// Limits are the declared and stated limits that cover the route.
	Limits []Usage `json:"limits,omitempty"`
	// Binding is the fullest of Pace and Limits.
	Binding *Usage   `json:"binding,omitempty"`
	Waiting int      `json:"waiting"`
	Waiters []Waiter `json:"waiters,omitempty"`
	// Members counts each member's requests in the last window.
	Members       map[string]int `json:"members,omitempty"`
	CooldownMs    int64          `json:"cooldownMs,omitempty"`
	CooldownClass response.Class `json:"cooldownClass,omitempty"`
	// GateMs is the spacing of attempts since the last refusal.
	GateMs int64 `json:"gateMs,omitempty"`
	// IdleMs is how long ago the route was last used.
	IdleMs int64 `json:"idleMs"`
}

// LearnedLimit is what one strategy believes about one window.
type LearnedLimit struct {
	Strategy policy.Strategy `json:"strategy"`
	WindowMs int64           `json:"windowMs"`
	Requests int64           `json:"requests"`
	// AgeMs is how long ago Requests last changed.
	AgeMs int64 `json:"ageMs"`
}

// Waiter is one process's requests in line for one member.
type Waiter struct {
	Member string `json:"member"`
	// Task and WaitedMs describe the oldest of the requests.
	Task     string `json:"task,omitempty"`
	WaitedMs int64  `json:"waitedMs"`
	Requests int    `json:"requests"`
}
