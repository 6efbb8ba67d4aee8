package response

import (
	"cmp"

	"github.com/camel-coord/camel-coord/policy"
)

const (
	number = `(\d{1,3}(?:,\d{3})+|\d+)`
	units  = `(requests?|calls?|queries|tokens?)`
	period = `(s|secs?|seconds?|mins?|minutes?|h|hours?|days?|weeks?|months?)\b`
)

// namings are the ways to name a quota. The groups of each are the unit, the
// number of periods and the period.
var namings = []lazyPattern{
	pattern(`(?:` + units + `(?: limit| per model)? ?)?(?:\bper |\bby |/ ?)(\d*) ?` + period), // requests per day, per 60s
	pattern(`\b[io]?([rqt])p()([smhd])\b`),                                                    // TPM
	pattern(`()()\b(hourly|daily|today|tomorrow|weekly|monthly)\b`),
	pattern(`()(?:limit reached for|reached (?:the|your)) (\d+) (hours?|days?)\b`),
	pattern(`()\b(\d+) (hours?|days?) (?:usage )?(?:limit|quota)`),
	pattern(`()(?:每|今|当|本|达到 ?(\d+) ?)(秒|分钟|小时|日|天|周|月)`),
}

var (
	// sizeBefore is "limited to 6 requests per" or "limit of 24 per".
	sizeBefore = pattern(`\b(?:limited to|of|is|limit:?|max|maximum|most|exceeded) \(?` + number + ` (?:(?:[a-z]+ ){0,2}` + units + ` ?)?(?:per |/)`)
	// sizeAfter is "Limit 12000, Used" or "max RPM: 3".
	sizeAfter     = pattern(`\b(?:limit|[rqt]p[smhd])(?: |: ?|=)` + number + `(?:[,;)\n]|\.(?:\s|$)| /|$)`)
	sizeRequested = pattern(`\brequested:? ~?` + number)

	mentionsTokens = pattern(`\btokens?\b|allocat(ed|ion) quota`)
	namesPart      = pattern(`(output|completion) tokens per|(minute|day) (output|uncached input) tokens|\botpm\b`)
)

// quotaNamed returns the unit and window of the first quota that the words name.
func quotaNamed(words string) quota {
	q := quota{limit: unknown, partial: namesPart().MatchString(words)}
	first := len(words)
	for _, naming := range namings {
		at := naming().FindStringIndex(words)
		if at == nil || at[0] >= first {
			continue
		}
		m := naming().FindStringSubmatch(words)
		first, q.unit, q.window = at[0], unitNamed(m[1]), periods(m[2], m[3])
	}
	if q.unit == "" && mentionsTokens().MatchString(words) {
		q.unit = policy.Tokens
	}
	return q
}

// quotaInMessage returns the quota that a message names, with its size if given.
func quotaInMessage(words string) quota {
	q := quotaNamed(words)
	if m := sizeBefore().FindStringSubmatch(words); m != nil {
		q.limit, q.unit = count(m[1]), cmp.Or(unitNamed(m[2]), q.unit)
	} else if m := sizeAfter().FindStringSubmatch(words); m != nil && (q.unit != "" || m[1] == "0") {
		q.limit = count(m[1])
	}
	return q
}

// requested returns the size of the refused request, or unknown.
func requested(words string) int64 {
	if m := sizeRequested().FindStringSubmatch(words); m != nil {
		return count(m[1])
	}
	return unknown
}
