package policy

import (
	"math"
	"testing"
	"time"
)

func TestDelay(t *testing.T) {
	const none = time.Duration(math.MinInt64)
	const quick = `{"retry":{"fallbackDelayMs":50,"initialDelayMs":100,"multiplier":3}}`
	for name, c := range map[string]struct {
		spec         string
		attempt      int
		stated, want time.Duration
	}{
		"first":                {quick, 1, none, 50 * time.Millisecond},
		"second":               {quick, 2, none, 300 * time.Millisecond},
		"third":                {quick, 3, none, 900 * time.Millisecond},
		"capped":               {`{}`, 4, none, 5 * time.Minute},
		"first is capped too":  {`{"retry":{"maxLocalDelayMs":1000}}`, 1, none, time.Second},
		"overflowing attempt":  {`{}`, math.MaxInt, none, 5 * time.Minute},
		"overflowing factor":   {`{"retry":{"multiplier":1e308}}`, 3, none, 5 * time.Minute},
		"stated":               {`{}`, 3, 7 * time.Second, 7 * time.Second},
		"stated above the cap": {`{}`, 1, time.Hour, time.Hour},
		"stated above a timer": {`{}`, 1, math.MaxInt64, MaxDelay},
		"stated zero":          {`{}`, 1, 0, time.Second},
		"stated zero, quick":   {quick, 1, 0, 50 * time.Millisecond},
		"stated negative":      {`{}`, 1, -time.Second, time.Minute},
		"stated, not heeded":   {`{"retry":{"respectRetryAfter":false}}`, 1, time.Hour, time.Minute},
	} {
		retry := layers(t, c.spec).For("p", "m").Retry
		if got := retry.Delay(c.attempt, max(c.stated, -time.Hour), c.stated != none); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
	if got := (Retry{Enabled: true}).Delay(2, 0, false); got != time.Second {
		t.Errorf("a Retry with no delays set waits %v", got)
	}
}

func TestAllowsOnlyListedCodes(t *testing.T) {
	retry := layers(t, `{"retry":{"enabled":true,"codes":["QUOTA"],"maxRetries":1}}`).For("p", "m").Retry
	if !retry.Allows("QUOTA", 1000) || retry.Allows("RATE_LIMIT", 1) {
		t.Errorf("wrong answers from %+v", retry)
	}
}

func TestEstimateTokens(t *testing.T) {
	for size, want := range map[int]int{-1: 0, 0: 0, 1: 1, 4: 1, 5: 2, 32000: 8000, math.MaxInt: math.MaxInt/4 + 1} {
		if got := EstimateTokens(size); got != want {
			t.Errorf("EstimateTokens(%d) = %d, want %d", size, got, want)
		}
	}
}
