// Package response reads what a provider's response means for its quota.
package response

import (
	"time"

	"github.com/camel-coord/camel-coord/policy"
)

// Class is the kind of answer that a provider gave.
type Class string

// The classes.
const (
	OK          Class = "ok"
	Rate        Class = "rate"        // a short limit: cool down and learn
	Daily       Class = "daily"       // a long limit: cool down until its reset
	Concurrency Class = "concurrency" // too many open requests: back off
	Overload    Class = "overload"    // the provider is busy: back off
	TooLarge    Class = "too-large"   // waiting cannot help
	Billing     Class = "billing"     // waiting cannot help
	Other       Class = "other"       // a failure that is not about limits
)

// Temporary reports whether the class is a refusal that waiting can cure.
func (c Class) Temporary() bool {
	return c == Rate || c == Daily || c == Concurrency || c == Overload
}

// Limit is a limit that a response states.
type Limit struct {
	Unit   policy.Unit
	Limit  int64
	Window time.Duration
	// Pool is the pattern of the models that share the limit, such as "*:free".
	// It is empty when the limit is the model's own.
	Pool string
}

// Verdict is the meaning of one response.
type Verdict struct {
	Class Class
	// Wait is the delay that the provider named, if HasWait. It may be zero.
	Wait    time.Duration
	HasWait bool
	// AboutTokens marks a refusal that says nothing about the request count.
	AboutTokens bool
	// Pool is the pattern of the models that the refusal covers, or empty.
	Pool   string
	Limits []Limit
}
