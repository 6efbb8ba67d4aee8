package coordinator

import (
	"errors"
	"time"

	"github.com/camel-coord/camel-coord/lua"
)

// round is one call, and what is needed to act on its reply.
type round struct {
	engine  *engine
	sentAt  time.Time
	call    lua.Call
	offers  []offer
	reports []*report
	commits []*learner
}

// offer is a line, and the waiters that its ask spoke for.
type offer struct {
	line    *line
	waiters []*waiter
}

func (c *Coordinator) start() {
	if !c.started && !c.closed {
		c.started = true
		c.workers.Go(c.drain)
		c.workers.Go(c.listen)
	}
}

// nudge wakes the drainer.
func (c *Coordinator) nudge() {
	c.start()
	select {
	case c.signal <- struct{}{}:
	default:
	}
}

// drain is the one goroutine that admits. Whatever gathers while a call is under way
// goes in the next, so the busier the process, the more each call carries.
func (c *Coordinator) drain() {
	var current *engine
	defer func() { current.close() }()
	for {
		c.mu.Lock()
		if current != c.active {
			current.close()
			current = c.active
		}
		c.followWakes(current)
		r := c.prepare(current)
		closed := c.closed
		c.mu.Unlock()
		switch {
		case r != nil:
			c.play(r)
		case closed:
			return
		default:
			<-c.signal
		}
	}
}

// prepare gathers the next call, or returns nil if there is nothing to say.
func (c *Coordinator) prepare(e *engine) *round {
	if e == nil || (c.closed && !e.shared()) {
		c.holdAll()
		c.finishFlushes()
		return nil
	}
	if !c.hasWork(e) {
		c.finishFlushes()
		return nil
	}
	now := time.Now()
	c.sweepRoutes(now)
	r := &round{engine: e, sentAt: now}
	call, box := &r.call, &c.outbox
	box.urgent = false
	r.reports, call.Outcomes = box.takeReports(e)
	call.Settlements = box.takeSettlements(e, now)
	call.Holds = c.holds.take()
	c.gatherAsks(r)
	if e.shared() {
		r.commits, call.Commits = c.takeCommits()
		call.Backlog = box.takeBacklog(now)
		call.Events = takeFront(&box.events)
		if box.checkLimits {
			box.checkLimits = false
			call.LimitsAt = new(c.declared.At)
		}
		if c.closed {
			call.Leave = c.peers.leave()
		}
	}
	if box.timer != nil {
		box.timer.Stop()
		box.sendAt = time.Time{}
	}
	e.number(c.id, call)
	return r
}

// hasWork reports whether a call is due. What lingers does not count until its time
// is up, someone flushes, or the coordinator closes.
func (c *Coordinator) hasWork(e *engine) bool {
	box := &c.outbox
	if len(c.dirty) > 0 || c.holds.changed {
		return true
	}
	due := box.sendAt.IsZero() || box.urgent || c.closed || len(box.flushes) > 0
	if due && len(box.corrected)+len(box.reports) > 0 {
		return true
	}
	return e.shared() && (c.hasCommits() || box.checkLimits || len(box.backlog) > 0 ||
		(due && len(box.events) > 0) || (c.closed && len(c.peers) > 0))
}

func (c *Coordinator) gatherAsks(r *round) {
	routes := takeFront(&c.dirty)
	r.call.Asks, r.offers = make([]lua.Ask, 0, len(routes)), make([]offer, 0, len(routes))
	for _, rt := range routes {
		rt.dirty = false
		snapshot := r.engine.shared()
		for _, l := range rt.lines {
			if l.length == 0 && c.queued[l.id] == nil {
				c.unqueue(l)
				continue
			}
			ask, waiters := l.ask(r.sentAt)
			rt.usedAt, rt.window = r.sentAt, fromMs(l.windowMs)
			if snapshot && rt.wantsSnapshot(l, r.sentAt) {
				ask.Snapshot, snapshot, c.outbox.checkLimits = true, false, true
			} else if !r.engine.shared() {
				ask.Share = c.shareOf(rt)
			}
			r.call.Asks, r.offers = append(r.call.Asks, ask), append(r.offers, offer{l, waiters})
		}
	}
}

func (c *Coordinator) play(r *round) {
	reply, err := r.engine.send(&r.call)
	switch {
	case err == nil && !reply.Emptied:
		c.mu.Lock()
		after := c.apply(r, reply)
		c.mu.Unlock()
		c.followUp(r.engine, after)
		if len(r.offers) > 1 || (len(r.offers) == 1 && len(r.offers[0].waiters) > 1) {
			c.regroup.wait()
		}
	case errors.Is(err, ErrNewerFormat) || !r.engine.shared():
		c.abandon(r, err)
	default:
		c.loseStore(r, err)
	}
}

// abandon fails a call's waiters with an error that waiting will not cure.
func (c *Coordinator) abandon(r *round, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, o := range r.offers {
		c.failLine(o.line, err)
		c.unqueue(o.line)
	}
	clear(c.learners)
}

func (c *Coordinator) finishFlushes() {
	for _, flushed := range c.outbox.flushes {
		close(flushed)
	}
	c.outbox.flushes = nil
}
