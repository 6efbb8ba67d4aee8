package response

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/policy"
)

var millisecondHeaders = []string{"retry-after-ms", "x-ms-retry-after-ms"}

const (
	amount   = `(\d+(?:\.\d+)?) ?(milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d|秒|分钟|小时)`
	duration = `((?:` + amount + `(?:,? |,? and )?)+)`
)

var (
	amounts      = pattern(amount)
	onlyDuration = pattern(`^` + duration + `$`)
	waitInText   = pattern(`(?:again|retry|wait|resets?|available)(?: in| after| for)?:? (?:about |~)?` + duration + `(?:[^a-z]|$)|` + duration + `后`)
	resetInText  = pattern(`(?:resets? (?:at|on)|again (?:at|after)|将在) ?(\d{4}-\d\d-\d\d)[ t](\d\d:\d\d:\d\d)(?:\.\d+)?(z|[+-]\d\d:\d\d| utc)?`)
)

// statedWait returns the delay that the provider named, rounded up to a
// millisecond. A value that is junk, negative or past is no delay.
func (e *evidence) statedWait() (time.Duration, bool) {
	for _, source := range []func() (time.Duration, bool){e.waitInHeaders, e.waitInMessage, e.waitInDetails, e.waitForReset} {
		if wait, ok := source(); ok && wait >= 0 {
			return roundUp(min(wait, policy.MaxDelay)), true
		}
	}
	return 0, false
}

func (e *evidence) waitInHeaders() (time.Duration, bool) {
	for _, name := range millisecondHeaders {
		if wait, ok := parseDuration(strings.TrimSpace(e.header.Get(name)) + "ms"); ok {
			return wait, true
		}
	}
	return parseWait(e.header.Get("Retry-After"), e.now)
}

// waitInMessage goes before waitInDetails, which Google rounds down.
func (e *evidence) waitInMessage() (time.Duration, bool) {
	if m := waitInText().FindString(e.text); m != "" {
		return sumAmounts(m), true
	}
	m := resetInText().FindStringSubmatch(e.text)
	if m == nil {
		return 0, false
	}
	offset := m[3]
	switch offset {
	case "":
		offset = e.provider.clockOffset
	case "z", " utc":
		offset = "Z"
	}
	return parseWait(m[1]+"T"+m[2]+offset, e.now)
}

func (e *evidence) waitInDetails() (time.Duration, bool) { return parseWait(e.delay, e.now) }

// waitForReset is the time until every spent quota has been reset.
func (e *evidence) waitForReset() (longest time.Duration, found bool) {
	if e.provider.refills {
		return 0, false
	}
	for _, q := range e.quotas {
		if wait, ok := parseWait(q.reset, e.now); ok && wait > 0 && q.spent() {
			longest, found = max(longest, wait), true
		}
	}
	return longest, found
}

// parseWait reads seconds, a duration, a date, or a Unix time in seconds or
// milliseconds. Their sizes tell the numbers apart: 1e9 seconds is 31 years.
func parseWait(value string, now time.Time) (time.Duration, bool) {
	value = strings.TrimSpace(value)
	if wait, ok := parseDuration(value + "s"); ok && strings.Trim(value, "0123456789.") == "" {
		switch n, _ := strconv.ParseFloat(value, 64); {
		case n >= 1e14:
			return policy.MaxDelay, true
		case n >= 1e12:
			return time.UnixMilli(int64(n)).Sub(now), true
		case n >= 1e9:
			return time.UnixMilli(int64(n * 1000)).Sub(now), true
		}
		return wait, true
	}
	if at, err := http.ParseTime(value); err == nil {
		return at.Sub(now), true
	}
	if at, err := time.Parse(time.RFC3339, value); err == nil {
		return at.Sub(now), true
	}
	return parseDuration(value)
}

func parseDuration(value string) (time.Duration, bool) {
	if !onlyDuration().MatchString(value) {
		return 0, false
	}
	return sumAmounts(value), true
}

// sumAmounts adds up the parts of "1h 2m3.5s" or "2 minutes and 5 seconds".
func sumAmounts(text string) time.Duration {
	var sum float64
	for _, m := range amounts().FindAllStringSubmatch(text, -1) {
		n, _ := strconv.ParseFloat(m[1], 64) // +Inf if out of range
		sum += n * float64(periodNamed(m[2]))
	}
	return time.Duration(math.Round(min(sum, float64(policy.MaxDelay))))
}

// untilMidnight is the rest of the day in a zone, if one is named.
func untilMidnight(now time.Time, zone string) (time.Duration, bool) {
	location, err := time.LoadLocation(zone)
	if zone == "" || err != nil {
		return 0, false
	}
	year, month, date := now.In(location).Date()
	return roundUp(time.Date(year, month, date+1, 0, 0, 0, 0, location).Sub(now)), true
}

func roundUp(d time.Duration) time.Duration {
	return (d + time.Millisecond - 1).Truncate(time.Millisecond)
}
