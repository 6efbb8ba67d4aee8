package response

import (
	"cmp"
	"slices"
	"time"

	"github.com/camel-coord/camel-coord/policy"
)

const day = 24 * time.Hour

// quota is what a response says about one limit, which is often not all of it.
type quota struct {
	unit   policy.Unit   // empty if not named
	window time.Duration // zero if not named
	limit  int64         // or unknown
	// partial marks a quota on something that we do not count, such as output tokens.
	partial bool
	pool    string

	// These come from headers only. The name is that of the headers without
	// their role, such as "requests-day".
	name      string
	remaining int64 // or unknown
	reset     string
}

// spent reports whether the headers blame this quota: nothing remains of it, or
// its reset is all that they give.
func (q *quota) spent() bool {
	return q.remaining == 0 || q.remaining == unknown && q.limit == unknown && q.reset != "" && q.reset != "0"
}

// quotaHit works out which quota refused the request: from structured details,
// else from the message, else from the headers.
func (e *evidence) quotaHit() quota {
	if len(e.violations) > 0 {
		return slices.MaxFunc(e.violations, byReach)
	}
	hit := quotaInMessage(e.words)
	spent := slices.DeleteFunc(slices.Clone(e.quotas), func(q quota) bool {
		return !q.spent() || hit.unit != "" && hit.unit != cmp.Or(q.unit, policy.Requests)
	})
	if len(spent) == 0 {
		return hit
	}
	blamed := slices.MaxFunc(spent, byReach)
	hit.name, hit.unit = blamed.name, cmp.Or(hit.unit, blamed.unit)
	if hit.window == 0 {
		hit.window, hit.limit = blamed.window, unknown
	} else if hit.limit == unknown && blamed.name == "" {
		// A bare X-RateLimit-Limit is the size of whichever quota the message names.
		hit.limit = blamed.limit
	}
	return hit
}

// byReach orders quotas by how long they block, then puts requests above tokens.
func byReach(a, b quota) int {
	return cmp.Or(cmp.Compare(a.window, b.window), cmp.Compare(b.unit, a.unit))
}

// statedLimits keeps the quotas that are known in full, and the smallest of each
// unit and window. Weeks and months are left out, as their start is never given.
func statedLimits(quotas []quota) []Limit {
	var limits []Limit
	for _, q := range quotas {
		if q.limit > 0 && q.window > 0 && q.window <= day && !q.partial {
			limits = append(limits, Limit{Unit: cmp.Or(q.unit, policy.Requests), Limit: q.limit, Window: q.window, Pool: q.pool})
		}
	}
	slices.SortFunc(limits, func(a, b Limit) int {
		return cmp.Or(cmp.Compare(a.Unit, b.Unit), cmp.Compare(a.Window, b.Window), cmp.Compare(a.Limit, b.Limit), cmp.Compare(b.Pool, a.Pool))
	})
	return slices.CompactFunc(limits, func(a, b Limit) bool { return a.Unit == b.Unit && a.Window == b.Window })
}

// unitNamed returns the unit that a word or the first letter of "RPM" stands for.
func unitNamed(word string) policy.Unit {
	switch word {
	case "r", "q", "req", "request", "requests", "call", "calls", "queries":
		return policy.Requests
	case "t", "token", "tokens":
		return policy.Tokens
	}
	return ""
}

// periodNamed returns the length of the period that a word stands for, or zero.
func periodNamed(word string) time.Duration {
	switch word {
	case "ms", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds", "秒":
		return time.Second
	case "m", "min", "mins", "minute", "minutes", "分钟":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours", "hourly", "小时":
		return time.Hour
	case "d", "day", "days", "daily", "today", "tomorrow", "日", "天":
		return day
	case "week", "weeks", "weekly", "周":
		return 7 * day
	case "month", "months", "monthly", "月":
		return 30 * day
	}
	return 0
}

// periods returns the length of "10" "seconds", or of one if the number is empty.
func periods(number, word string) time.Duration {
	n, period := count(cmp.Or(number, "1")), periodNamed(word)
	if n < 0 || float64(n)*float64(period) > float64(366*day) {
		return 0
	}
	return time.Duration(n) * period
}
