package fakeprovider

import (
	"math"
	"time"
)

// Algorithm is how a provider counts.
type Algorithm int

const (
	// Sliding allows the limit in any window.
	Sliding Algorithm = iota
	// Fixed starts afresh at each multiple of the window on the clock.
	Fixed
	// Bucket holds the limit, and refills evenly over a window.
	Bucket
)

func (a Algorithm) String() string { return [...]string{"sliding", "fixed", "bucket"}[a] }

type rate struct {
	limit  int
	window time.Duration
}

func (r rate) wait(m meter, now time.Time, amount int) time.Duration {
	if r.limit == 0 {
		return 0
	}
	return m.wait(now, r, amount)
}

// A meter counts one unit.
type meter interface {
	// wait says how long until amount fits; zero means now.
	wait(now time.Time, r rate, amount int) time.Duration
	charge(now time.Time, amount int)
}

func newMeter(a Algorithm) meter {
	switch a {
	case Fixed:
		return &ledger{expiry: func(at time.Time, window time.Duration) time.Time { return at.Truncate(window).Add(window) }}
	case Bucket:
		return &bucket{}
	default:
		return &ledger{expiry: time.Time.Add}
	}
}

// ledger remembers each charge until it expires.
type ledger struct {
	expiry  func(at time.Time, window time.Duration) time.Time
	charges []charge
	used    int
}

type charge struct {
	at     time.Time
	amount int
}

func (l *ledger) charge(now time.Time, amount int) {
	l.charges = append(l.charges, charge{now, amount})
	l.used += amount
}

func (l *ledger) wait(now time.Time, r rate, amount int) time.Duration {
	for len(l.charges) > 0 && !l.expiry(l.charges[0].at, r.window).After(now) {
		l.used -= l.charges[0].amount
		l.charges = l.charges[1:]
	}
	excess := l.used + amount - r.limit
	if excess <= 0 {
		return 0
	}
	for _, c := range l.charges {
		if excess -= c.amount; excess <= 0 {
			return l.expiry(c.at, r.window).Sub(now)
		}
	}
	return r.window // amount alone is over the limit
}

// bucket counts what has been taken and not yet refilled.
type bucket struct {
	taken float64
	at    time.Time
}

func (b *bucket) charge(_ time.Time, amount int) { b.taken += float64(amount) }

func (b *bucket) wait(now time.Time, r rate, amount int) time.Duration {
	const rounding = 1e-9
	limit := float64(r.limit)
	refill := limit / float64(r.window)
	// A bucket can be empty but owes nothing, whatever was charged to it.
	b.taken = max(0, min(b.taken, limit)-refill*float64(now.Sub(b.at)))
	b.at = now
	return time.Duration(math.Ceil(max(0, b.taken+float64(amount)-limit-rounding) / refill))
}
