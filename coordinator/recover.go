package coordinator

import (
	"errors"
	"time"

	"github.com/camel-coord/camel-coord/lua"
)

const (
	probeEvery = 250 * time.Millisecond
	// rejoinPause is how long a process admits nothing before it goes back to the
	// store. In that time the others stop using their shares too, and say what they sent.
	rejoinPause = time.Second
)

// recovery is one outage's dealings with the store. It owns the remote engine until
// it hands admission back.
type recovery struct {
	c *Coordinator
	// lost is the round whose reply never came, until it is accounted for.
	lost *round
	call *lua.Call
	// holdEnds is when a store that came back empty has seen a whole window.
	holdEnds time.Time
	// resumeAt is the end of the pause, once that has begun.
	resumeAt time.Time
}

func (c *Coordinator) recover(lost *round) {
	// An empty call under the lost one's number fetches its reply if it ran, and
	// keeps it from running later if it did not.
	r := &recovery{c: c, lost: lost, call: &lua.Call{Client: c.id, Sequence: lost.call.Sequence, Born: lost.call.Born}}
	for !r.step() {
		if !c.sleep(probeEvery) {
			return
		}
	}
}

// step makes one call, and reports whether admission is back with the store.
func (r *recovery) step() bool {
	c := r.c
	reply, err := c.remote.send(r.call)
	if err == nil && reply.Emptied {
		reply, err = r.refill()
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	now, pausing := time.Now(), !r.resumeAt.IsZero()
	switch {
	case errors.Is(err, ErrNewerFormat) || (err != nil && pausing):
		r.handBack() // the next admission meets the same error, and deals with it
		return true
	case err != nil:
		c.link.state, c.link.cause = StateOutage, causeOf(err)
		return false
	case pausing && !now.Before(r.resumeAt):
		r.handBack()
		c.opts.Logger.Info(c.opts.Store + " is back; pacing with the team again")
		return true
	case !pausing && r.holdEnds.Sub(now) <= rejoinPause:
		r.resumeAt = now.Add(rejoinPause)
		c.switchTo(nil)
	}
	c.link.state = StateRecovering
	r.call = &lua.Call{Settlements: r.refundLost(reply), Backlog: c.outbox.takeBacklog(now), Holds: c.holds.all()}
	c.remote.number(c.id, r.call)
	return false
}

// refill puts this process's copies into a store that came back empty.
func (r *recovery) refill() (*lua.Reply, error) {
	c := r.c
	c.mu.Lock()
	copies := c.copies(true)
	c.mu.Unlock()
	restored, err := c.remote.restore(copies)
	if err != nil {
		return nil, err
	}
	var longest int64
	for _, copied := range copies.Routes {
		longest = max(longest, copied.HoldMs)
	}
	r.holdEnds = time.Now().Add(fromMs(restored.Born + longest - restored.Now))
	c.remote.born, r.call.Born = restored.Born, restored.Born
	return c.remote.send(r.call)
}

// refundLost gives back what the lost round was granted, since nobody got it.
func (r *recovery) refundLost(reply *lua.Reply) (refunds []lua.Settlement) {
	lost := r.lost
	r.lost = nil
	if lost == nil || len(reply.Answers) != len(lost.offers) {
		return nil
	}
	for i, answer := range reply.Answers {
		if answer.Granted == 0 {
			continue
		}
		ask := &lost.call.Asks[i]
		refund := lua.Settlement{
			Route: ask.Route, Receipt: answer.Receipt, Granted: reply.Now, Proven: answer.Granted, Refunded: answer.Granted,
		}
		for index := range answer.Granted {
			refund.Tokens -= ask.Cost(index, answer.Reserved)
		}
		refunds = append(refunds, refund)
	}
	return refunds
}

func (r *recovery) handBack() {
	c := r.c
	c.link.state, c.link.cause, c.link.since = StateOK, "", time.Now()
	for _, rt := range c.routes {
		rt.snapshotDue = time.Time{}
	}
	c.switchTo(c.remote)
}
