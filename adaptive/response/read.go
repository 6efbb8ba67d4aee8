package response

import (
	"net/http"
	"slices"
	"time"

	"github.com/camel-coord/camel-coord/policy"
)

// MaxBody is how much of a body [Read] looks at.
const MaxBody = 64 << 10

// longWindow is the shortest window or wait that makes a refusal [Daily].
const longWindow = time.Hour

// Response is what is known of one answer. Every field is optional.
type Response struct {
	// Provider is the user's name for the provider, and Host its host name.
	Provider, Host string
	// Status is zero when unknown.
	Status int
	Header http.Header
	// Body is the start of the body, or a client's text for the failure, such
	// as `429: {"message":"..."}`.
	Body []byte
	// At is when the response arrived. Zero means now.
	At time.Time
}

// Read says what a response means for the quota. A 2xx is [OK] unless an error
// stands in its structure; what the model wrote is never searched.
func Read(r Response) Verdict {
	f, failed := failureOf(r)
	p := recognise(r, f.text)
	quotas := headerQuotas(f.header, p)
	if !failed {
		return Verdict{Class: OK, Limits: statedLimits(quotas)}
	}

	e := evidence{failure: f, provider: p, quotas: quotas, now: providerTime(r)}
	e.hit = e.quotaHit()
	wait, hasWait := e.statedWait()
	v := Verdict{Class: e.class(wait, hasWait)}
	if v.Class == Rate || v.Class == Daily || v.Class == TooLarge {
		v.AboutTokens = e.hit.unit == policy.Tokens
		v.Pool = p.pool(e.words, e.hit.name)
		e.hit.pool = v.Pool
		quotas = slices.Concat(quotas, f.violations, []quota{e.hit})
	}
	v.Limits = statedLimits(quotas)
	if v.Class == Daily && e.hit.window <= day && (!hasWait || p.shortWaitsOnly && wait < longWindow) {
		wait, hasWait = untilMidnight(e.now, p.dayEndsIn)
	}
	if v.Class.Temporary() && hasWait {
		v.Wait, v.HasWait = wait, true
	}
	return v
}

// evidence is everything gathered about one failure.
type evidence struct {
	failure
	provider *provider
	quotas   []quota // from the headers
	hit      quota   // the one that refused, as far as is known
	now      time.Time
}

// providerTime is the provider's clock when it answered, so that a reset time
// gives the right wait on a machine whose own clock is off.
func providerTime(r Response) time.Time {
	at := r.At
	if at.IsZero() {
		at = time.Now()
	}
	// Date has whole seconds, so a clock that agrees with it is the more exact.
	if date, err := http.ParseTime(r.Header.Get("Date")); err == nil && at.Sub(date).Abs() > 2*time.Second {
		return date
	}
	return at
}
