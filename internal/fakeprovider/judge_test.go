package fakeprovider

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestJudge(t *testing.T) {
	const s = time.Second
	type arrival struct {
		at         time.Duration
		tokens     int
		refused    Cause
		retryAfter time.Duration
	}
	for name, c := range map[string]struct {
		limits   Limits
		timeline []arrival
	}{
		"a sliding window frees each slot a window after its use": {
			Limits{Requests: 2, Window: 10 * s, RetryAfter: true},
			[]arrival{{at: 4 * s}, {at: 9 * s}, {10 * s, 0, TooManyRequests, 4 * s}, {14*s - 1, 0, TooManyRequests, s}, {at: 14 * s}, {14 * s, 0, TooManyRequests, 5 * s}},
		},
		"a fixed window frees all at its edge": {
			Limits{Algorithm: Fixed, Requests: 2, Window: 10 * s, RetryAfter: true},
			[]arrival{{at: 4 * s}, {at: 9 * s}, {9 * s, 0, TooManyRequests, s}, {at: 10 * s}, {at: 10 * s}, {10 * s, 0, TooManyRequests, 10 * s}},
		},
		"a bucket refills evenly, up to its size": {
			Limits{Algorithm: Bucket, Requests: 2, Window: 10 * s, RetryAfter: true},
			[]arrival{{}, {}, {s, 0, TooManyRequests, 4 * s}, {at: 5 * s}, {at: 99 * s}, {at: 99 * s}, {99 * s, 0, TooManyRequests, 5 * s}},
		},
		"refusals can count, and state no wait": {
			Limits{Requests: 1, Window: 10 * s, CountRefusals: true},
			[]arrival{{}, {9 * s, 0, TooManyRequests, 0}, {11 * s, 0, TooManyRequests, 0}, {at: 21 * s}},
		},
		"a refusal for tokens costs no request": {
			Limits{Requests: 2, Tokens: 100, Window: 10 * s},
			[]arrival{{tokens: 60}, {0, 41, TooManyTokens, 0}, {tokens: 40}, {20 * s, 101, TooManyTokens, 0}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				judge, start := NewJudge(c.limits), time.Now()
				for i, want := range c.timeline {
					time.Sleep(time.Until(start.Add(want.at)))
					if got := judge.Arrive(want.tokens); got.Refused != want.refused || got.RetryAfter != want.retryAfter {
						t.Errorf("arrival %d: got %+v, want %+v", i, got, want)
					}
				}
			})
		})
	}
}

func TestConcurrencyAndAChangedLimit(t *testing.T) {
	judge := NewJudge(Limits{Concurrent: 1})
	judge.Arrive(1)
	if got := judge.Arrive(10).Refused; got != TooManyOpen {
		t.Errorf("second open request: refused = %q", got)
	}
	judge.Leave()
	judge.Arrive(100)
	judge.Change(func(l *Limits) { l.Concurrent = 2 })
	judge.Arrive(1000)
	if got, want := judge.Tally(), (Tally{Accepted: 3, Refused: 1, Tokens: 1101}); got != want {
		t.Errorf("tally = %+v, want %+v", got, want)
	}
}
