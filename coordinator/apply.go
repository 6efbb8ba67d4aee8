package coordinator

import (
	"fmt"
	"time"

	"github.com/camel-coord/camel-coord/lua"
	"github.com/camel-coord/camel-coord/policy"
)

// followUps is the work that a reply leaves for outside the lock.
type followUps struct {
	gates   []gateVisit
	notices []notice
	// limits is the document of the declared limits, if the store has lost it.
	limits string
}

type gateVisit struct {
	line    *line
	spacing time.Duration
}

func (c *Coordinator) apply(r *round, reply *lua.Reply) followUps {
	now := time.Now()
	var after followUps
	if r.engine.shared() {
		c.link.observeClock(reply.Now, r.sentAt, now)
		after.limits = c.keepLimits(reply.Limits)
	}
	for i, o := range r.offers {
		answer := &reply.Answers[i]
		l := o.line
		if answer.TooManyRoutes {
			c.failLine(l, fmt.Errorf("%w routes: the account has used its 50000 within the last hour", ErrOverloaded))
		}
		c.grant(r, i, reply)
		if answer.Snapshot != nil {
			l.route.keep(answer.Snapshot, l.pace, reply.Now, now)
			c.peers[answer.Snapshot.Home] = answer.Snapshot.Peers
		}
		c.place(l, answer, reply.Now, r.engine)
		if answer.GateMs > 0 {
			after.gates = append(after.gates, gateVisit{l, fromMs(answer.GateMs)})
		}
	}
	for _, wake := range reply.Wakes {
		c.reschedule(wake)
	}
	after.notices = c.learn(r, reply)
	c.keepHolds()
	if len(c.outbox.flushes) > 0 && !c.outbox.hasNews() && !c.hasCommits() {
		c.finishFlushes()
	}
	return after
}

// keepLimits takes in the store's declared limits, or returns ours if they are newer.
func (c *Coordinator) keepLimits(stored *lua.Declared) (newer string) {
	if stored == nil {
		return ""
	}
	if stored.At < c.declared.At {
		return c.declared.Document
	}
	c.declared = *stored
	return ""
}

func (c *Coordinator) grant(r *round, index int, reply *lua.Reply) {
	o, ask, answer := r.offers[index], &r.call.Asks[index], &reply.Answers[index]
	if answer.Granted == 0 {
		return
	}
	l := o.line
	l.passedGate = false
	b := &batch{
		engine: r.engine, line: l, receipt: answer.Receipt, slots: answer.Slots,
		granted: reply.Now, sentAt: time.Now(), requests: answer.Granted,
	}
	c.holds.add(b, answer.Granted)
	for i, w := range o.waiters[:answer.Granted] {
		tokens := ask.Cost(i, answer.Reserved)
		b.charged += tokens
		if w.settled {
			// It left while the call was under way.
			(&Permit{c: c, line: l, batch: b, tokens: tokens}).cancel()
			continue
		}
		w.batch, w.tokens = b, tokens
		c.settle(w, nil)
	}
	if r.engine.shared() {
		l.route.grantedSince += answer.Granted
	} else if len(c.outbox.backlog) < maxUnsent {
		c.outbox.backlog = append(c.outbox.backlog, b)
	}
	c.telemetry.granted(l.route.name, answer.Granted)
}

// place records where the store has put what is left of a line.
func (c *Coordinator) place(l *line, answer *lua.Answer, storeNow int64, e *engine) {
	if answer.Reason == "" || e != c.active {
		c.unqueue(l)
		if l.length > 0 {
			c.markDirty(l.route)
		}
		return
	}
	c.queued[l.id], l.told = l, storeNow
	if l.length == 0 {
		c.markDirty(l.route)
		return
	}
	if answer.GateMs > 0 {
		return
	}
	c.schedule(l, fromMs(answer.InMs))
	if answer.ReadyMs == 0 {
		return
	}
	o := outlook{Wait{Reason: Reason(answer.Reason), For: fromMs(answer.ReadyMs), Ahead: answer.Ahead}, answer.Firm}
	if answer.Limit != nil {
		o.Limit = new(usageFrom(answer.Limit))
		if o.Limit.Unit == policy.Concurrent {
			o.For = 0
		}
	}
	if !e.shared() {
		o.firm = false
		if o.Reason == ReasonPacing {
			o.Reason, o.Limit = ReasonOutage, nil
		}
	} else if o.Reason == ReasonPacing {
		l.route.waitedAt = time.Now()
	}
	l.announce(o)
}

// reschedule follows a wake, unless a later word from the store has overtaken it.
func (c *Coordinator) reschedule(wake lua.Wake) {
	l := c.queued[wake.Line]
	if l == nil {
		return
	}
	in := fromMs(wake.InMs)
	if wake.At > l.told || (wake.At == l.told && in < time.Until(l.due)) {
		l.told = wake.At
		c.schedule(l, in)
	}
}

func (c *Coordinator) followUp(e *engine, after followUps) {
	for _, n := range after.notices {
		n.deliver(n.event)
	}
	for _, visit := range after.gates {
		c.visitGate(e, visit)
	}
	if after.limits != "" {
		// If this fails, the next check finds them missing again.
		_, _ = e.restore(lua.Restoration{Limits: after.limits})
	}
}

func (c *Coordinator) visitGate(e *engine, visit gateVisit) {
	l := visit.line
	wait, err := e.tryGate(l.route.name, visit.spacing)
	c.mu.Lock()
	defer c.mu.Unlock()
	l.passedGate, l.gateOpens = wait == 0, time.Now().Add(wait)
	if err == nil {
		c.markDirty(l.route)
		return
	}
	// With no gate to ask, keep its spacing within this process at least.
	c.link.warnOnce(c.opts.Logger, "the gate in "+c.opts.Store+" failed: "+err.Error())
	c.schedule(l, visit.spacing)
}
