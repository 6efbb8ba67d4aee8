package coordinator

import (
	"slices"
	"time"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/lua"
	"github.com/camel-coord/camel-coord/policy"
)

// News that frees nothing at once waits this long for a call to ride on.
const (
	reportLinger = 10 * time.Millisecond
	eventLinger  = 250 * time.Millisecond
)

const (
	// maxItems bounds each list of one call, so that no script runs for long.
	maxItems = 256
	// maxUnsent bounds each list that grows while the store is away.
	maxUnsent = 10_000
	maxStated = 8
)

// outbox is what the next call will tell the store.
type outbox struct {
	corrected []*batch
	reports   []*report
	events    []string
	// backlog holds what the in-process engine has granted.
	backlog []*batch
	// checkLimits asks whether the declared limits have changed.
	checkLimits bool
	// flushes are closed once everything before them has been sent.
	flushes []chan struct{}

	// Unless it is urgent, news lingers until sendAt.
	urgent bool
	timer  *time.Timer
	sendAt time.Time
}

func (o *outbox) hasNews() bool { return len(o.corrected)+len(o.reports)+len(o.events) > 0 }

// report is an outcome, and the first of the permits that it came from.
type report struct {
	lua.Outcome
	permit *Permit
}

// correct returns the batch's pending correction, to be added to.
func (c *Coordinator) correct(b *batch) *correction {
	if !b.correction.pending {
		b.correction.pending = true
		c.outbox.corrected = append(c.outbox.corrected, b)
		c.nudgeWithin(reportLinger)
	}
	return &b.correction
}

func (c *Coordinator) queueReport(p *Permit, o *Outcome) {
	b, l := p.batch, p.line
	stated := statedLimits(o.Limits)
	if o.Class == response.OK && b.success != nil && slices.Equal(b.success.Stated, stated) {
		b.success.Count++
		return
	}
	if len(c.outbox.reports) >= maxUnsent {
		return
	}
	r := &report{permit: p, Outcome: lua.Outcome{
		Route: l.route.name, Granted: b.granted, Class: string(o.Class), Count: 1,
		Temporary: o.Class.Temporary(), WindowMs: l.windowMs, Stated: stated,
		Pool: usable(o.Pool), Host: usable(o.Host),
	}}
	if o.HasWait {
		wait := ceilMs(min(o.Wait, policy.MaxDelay))
		r.WaitMs = &wait
	}
	aboutRequests := o.Class == response.Rate && !o.AboutTokens
	r.Learn = p.learning != nil && (o.Class == response.OK || aboutRequests)
	if r.Learn || aboutRequests {
		r.Pace = l.pacing()
	}
	if o.Class == response.OK {
		b.success = r
	}
	c.outbox.reports = append(c.outbox.reports, r)
	c.nudgeWithin(reportLinger)
}

// usable drops a name from a response that cannot be stored.
func usable(name string) string {
	if checkName("", name) != nil {
		return ""
	}
	return name
}

func statedLimits(limits []response.Limit) []lua.Stated {
	var stated []lua.Stated
	for _, l := range limits {
		if l.Limit > 0 && l.Window > 0 && (l.Unit == policy.Requests || l.Unit == policy.Tokens) && len(stated) < maxStated {
			stated = append(stated, lua.Stated{
				Unit: l.Unit, Limit: min(l.Limit, largestCount), WindowMs: ceilMs(l.Window), Pool: usable(l.Pool),
			})
		}
	}
	return stated
}

// nudgeWithin makes sure that a call is made within d.
func (c *Coordinator) nudgeWithin(d time.Duration) {
	o := &c.outbox
	at := time.Now().Add(d)
	if c.closed || (!o.sendAt.IsZero() && o.sendAt.Before(at)) {
		return
	}
	o.sendAt = at
	if o.timer != nil {
		o.timer.Reset(d)
		return
	}
	o.timer = time.AfterFunc(d, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		o.sendAt = time.Time{}
		c.nudge()
	})
}

// takeFront removes and returns as many items as fit in one call.
func takeFront[T any](list *[]T) []T {
	n := min(len(*list), maxItems)
	front := (*list)[:n:n]
	if *list = (*list)[n:]; len(*list) == 0 {
		*list = nil
	}
	return front
}

func (o *outbox) takeSettlements(e *engine, now time.Time) []lua.Settlement {
	// Batches can share an entry, whose time is set by the last proof that it gets.
	slices.SortStableFunc(o.corrected, func(a, b *batch) int {
		return a.correction.provenAt.Compare(b.correction.provenAt)
	})
	batches := takeFront(&o.corrected)
	settlements := make([]lua.Settlement, 0, len(batches))
	for _, b := range batches {
		change := b.correction
		b.correction = correction{}
		if b.engine != e {
			continue // its receipt means nothing here
		}
		settlement := lua.Settlement{
			Route: b.line.route.name, Receipt: b.receipt, Granted: b.granted,
			Proven: change.proven, Refunded: change.refunded, Tokens: change.tokens,
		}
		if change.proven > 0 {
			settlement.Ago = now.Sub(change.provenAt).Milliseconds()
		}
		settlements = append(settlements, settlement)
	}
	return settlements
}

func (o *outbox) takeReports(e *engine) ([]*report, []lua.Outcome) {
	reports := takeFront(&o.reports)
	outcomes := make([]lua.Outcome, len(reports))
	for i, r := range reports {
		b := r.permit.batch
		if b.success == r {
			b.success = nil
		}
		outcomes[i] = r.Outcome
		// A share of the traffic says nothing about the whole quota.
		outcomes[i].Learn = r.Learn && e.shared() && b.engine == e
	}
	return reports, outcomes
}

func (o *outbox) takeBacklog(now time.Time) []lua.Sent {
	var sent []lua.Sent
	for _, b := range takeFront(&o.backlog) {
		if b.requests > 0 {
			sent = append(sent, lua.Sent{
				Route: b.line.route.name, Member: b.line.member, Pace: b.line.pacing(),
				Count: b.requests, Charged: b.charged, Ago: now.Sub(b.sentAt).Milliseconds(),
			})
		}
	}
	return sent
}
