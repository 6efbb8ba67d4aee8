package response

import (
	"net/http"
	"slices"
	"time"

	"github.com/camel-coord/camel-coord/policy"
)

// Statuses that Groq and Anthropic made up.
const (
	statusNoCapacity = 498
	statusOverloaded = 529
)

// The general wordings. They match a failure's words: see [toWords].
var (
	saysNoCredit = pattern(`insufficient (account )?(balance|credit|fund)|(requires more|out of|no|enough) credits|` +
		`balance (is )?(too low|insufficient|exhausted|not enough)|(used all|depleted|exceeded your) [a-z ]{0,20}credits|credits (are depleted|error)|` +
		`arrear|payment required|(spend(ing)?|billing hard) (limit|cap)|key limit exceeded|specified api usage limit|余额不足|欠费`)
	// saysQuotaOrBill is used both for an empty account and for a throttle.
	saysQuotaOrBill = pattern(`insufficient quota|plan and billing|account balance`)
	saysTooLarge    = pattern(`(request|body|payload|entity) (is )?too large`)
	saysLimit       = pattern(`rate ?limit([^s]|$)|too many (requests|tokens)|throttl|resource (has been )?exhausted|` +
		`quota (exceeded|exhausted)|exceeded [a-z' ]{0,20}quota|(requests?|usage|call|[rt]p[mhd]) limit|` +
		`per [a-z]+ limit|速率限制|频率|频繁|限流|上限|限额`)
	saysConcurrency = pattern(`concurren|too many (open|parallel|simultaneous)|并发`)
	saysOverload    = pattern(`overload|\b(no|at|over|insufficient|out of) capacity|capacity (exceeded|exhausted)|` +
		`(high|heavy) (traffic|demand|load)|\bbusy\b|queue (exceeded|(is )?full)|访问量过大|负载|过载|繁忙`)
	// saysUpstream marks a router passing on the refusal of a host that all its
	// customers share.
	saysUpstream = pattern(`upstream|error from provider|provider returned error`)
)

// class weighs the evidence, the most specific first.
func (e *evidence) class(wait time.Duration, hasWait bool) Class {
	ruled := e.provider.rule(e.words)
	switch {
	case e.status == http.StatusPaymentRequired, ruled == Billing, e.says(saysNoCredit):
		return Billing
	case e.status == http.StatusRequestEntityTooLarge, ruled == TooLarge, e.says(saysTooLarge):
		return TooLarge
	case !e.refuses(ruled != "", hasWait):
		return Other
	case e.status >= http.StatusInternalServerError, e.says(saysUpstream):
		return Overload
	case e.allowsNothing():
		return Billing
	case e.hit.unit == policy.Tokens && e.hit.limit > 0 && requested(e.words) > e.hit.limit:
		return TooLarge
	case e.hit.window >= longWindow:
		return Daily
	case e.hit.window > 0:
		return Rate
	case ruled != "":
		return ruled
	case e.says(saysConcurrency):
		return Concurrency
	case e.says(saysOverload):
		return Overload
	case e.says(saysQuotaOrBill) && !hasWait:
		return Billing
	case wait >= longWindow:
		return Daily
	}
	return Rate
}

// refuses reports whether the failure is about limits at all. The text of other
// client errors does not count: it can quote the request, and retrying a bad
// request would never end.
func (e *evidence) refuses(ruled, hasWait bool) bool {
	switch {
	case e.status == http.StatusTooManyRequests, e.status == statusOverloaded:
		return true
	case e.status == http.StatusServiceUnavailable && hasWait:
		return true
	case e.status == 0, e.status == http.StatusForbidden, e.status == statusNoCapacity, e.status >= http.StatusInternalServerError:
		return ruled || slices.ContainsFunc([]lazyPattern{saysLimit, saysConcurrency, saysOverload, saysQuotaOrBill}, e.says)
	}
	return false
}

// allowsNothing reports a limit of zero, which looks temporary and never clears.
func (e *evidence) allowsNothing() bool {
	return slices.ContainsFunc(slices.Concat(e.quotas, e.violations, []quota{quotaInMessage(e.words)}), func(q quota) bool {
		return q.limit == 0 && !q.partial
	})
}
