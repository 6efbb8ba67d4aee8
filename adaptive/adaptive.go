// Package adaptive holds the rules that learn a route's request limit. Each is a
// pure function; the coordinator commits its result by compare-and-set.
package adaptive

// Observation is what one or more responses on a route showed. Times are
// milliseconds on the store's clock.
type Observation struct {
	Now int64
	// GrantedAt is when the requests were let through.
	GrantedAt int64
	// Successes is how many of them the provider accepted. It is zero for a refusal.
	Successes int
	// Refused marks one refusal about the request rate.
	Refused bool
	// HasWait reports whether the refusal named a delay.
	HasWait bool
	// InWindow counts the route's grants in the trailing window, those in flight
	// included and those known to be refused left out.
	InWindow int
	// Admitted is how many requests a window the observing task is paced to.
	Admitted int
	// Waiting reports whether any request is in line for the route.
	Waiting bool
	// Known is the request limit declared or stated for this window, or zero.
	Known int
}
