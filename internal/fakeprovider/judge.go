// Package fakeprovider is a rate-limited model provider for tests and the demo.
// It shares no code with the coordinator, so its count is an independent verdict.
package fakeprovider

import (
	"slices"
	"sync"
	"time"
)

// Limits is what a [Judge] enforces. A zero count is unlimited.
type Limits struct {
	Algorithm Algorithm
	// Requests and Tokens are per Window.
	Requests, Tokens int
	Window           time.Duration
	Concurrent       int
	// RetryAfter makes refusals state how long to wait.
	RetryAfter bool
	// CountRefusals charges a refused request against Requests too.
	CountRefusals bool
}

// Cause names the limit that refused a request.
type Cause string

// The causes of a refusal.
const (
	TooManyRequests Cause = "requests"
	TooManyTokens   Cause = "tokens"
	TooManyOpen     Cause = "concurrency"
)

// Arrival is one request and the ruling on it.
type Arrival struct {
	At     time.Time
	Tokens int
	// Refused is empty if the request was accepted.
	Refused Cause
	// RetryAfter is the stated wait, in whole seconds as providers give it, or zero.
	RetryAfter time.Duration
}

// Accepted reports whether the request was within the limits.
func (a Arrival) Accepted() bool { return a.Refused == "" }

// Tally sums up arrivals. Tokens counts only those accepted.
type Tally struct{ Accepted, Refused, Tokens int }

// Judge counts arrivals against limits. It starts no goroutine and reads only
// time.Now, so it works in a synctest bubble. It is safe for concurrent use.
type Judge struct {
	mu               sync.Mutex
	limits           Limits
	requests, tokens meter
	open             int
	arrivals         []Arrival
}

// NewJudge returns a judge with its whole quota unused.
func NewJudge(limits Limits) *Judge {
	return &Judge{limits: limits, requests: newMeter(limits.Algorithm), tokens: newMeter(limits.Algorithm)}
}

// Change edits the limits and keeps what has been counted. The algorithm stays.
func (j *Judge) Change(edit func(*Limits)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	edit(&j.limits)
}

// Arrive rules on a request that arrives now. An accepted one stays open until [Judge.Leave].
func (j *Judge) Arrive(tokens int) Arrival {
	j.mu.Lock()
	defer j.mu.Unlock()
	a := Arrival{At: time.Now(), Tokens: tokens}
	requestRate, tokenRate := rate{j.limits.Requests, j.limits.Window}, rate{j.limits.Tokens, j.limits.Window}

	switch {
	case requestRate.wait(j.requests, a.At, 1) > 0:
		a.Refused = TooManyRequests
	case tokenRate.wait(j.tokens, a.At, tokens) > 0:
		a.Refused = TooManyTokens
	case j.limits.Concurrent > 0 && j.open >= j.limits.Concurrent:
		a.Refused = TooManyOpen
	default:
		j.open++
		j.tokens.charge(a.At, tokens)
	}
	if a.Accepted() || j.limits.CountRefusals {
		j.requests.charge(a.At, 1)
	}
	if !a.Accepted() && j.limits.RetryAfter {
		wait := max(requestRate.wait(j.requests, a.At, 1), tokenRate.wait(j.tokens, a.At, tokens))
		a.RetryAfter = (wait + time.Second - 1).Truncate(time.Second)
	}
	j.arrivals = append(j.arrivals, a)
	return a
}

// Leave ends one accepted request. Only a concurrency limit needs it.
func (j *Judge) Leave() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.open--
}

// Arrivals returns every ruling so far, oldest first.
func (j *Judge) Arrivals() []Arrival {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.arrivals)
}

// Tally sums up every arrival so far.
func (j *Judge) Tally() Tally { return j.TallyBetween(time.Time{}, time.Now().Add(1)) }

// TallyBetween sums up the arrivals in [from, to).
func (j *Judge) TallyBetween(from, to time.Time) Tally {
	var sum Tally
	for _, a := range j.Arrivals() {
		switch {
		case a.At.Before(from) || !a.At.Before(to):
		case a.Accepted():
			sum.Accepted++
			sum.Tokens += a.Tokens
		default:
			sum.Refused++
		}
	}
	return sum
}
