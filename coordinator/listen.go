package coordinator

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/lua"
)

const (
	firstRedial = 50 * time.Millisecond
	lastRedial  = time.Second
)

// listen receives the store's wakes. A lost one only makes a waiter later.
func (c *Coordinator) listen() {
	subscription := c.remote.store.Subscribe(c.background, c.id)
	closed := make(chan struct{})
	context.AfterFunc(c.background, func() {
		_ = subscription.Close() // only to end Receive
		close(closed)
	})
	defer func() { <-closed }()

	for delay, healthy := firstRedial, false; ; {
		received, err := subscription.Receive(c.background)
		if err == nil {
			delay, healthy = firstRedial, true
			c.receive(received)
			continue
		}
		if healthy {
			healthy = false
			c.recheck()
		}
		if !c.sleep(delay) {
			return
		}
		delay = min(2*delay, lastRedial)
	}
}

// sleep reports whether d passed before Close.
func (c *Coordinator) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-c.background.Done():
		return false
	}
}

func (c *Coordinator) receive(received any) {
	switch m := received.(type) {
	case *redis.Subscription:
		if m.Count > 1 {
			c.recheck() // wakes may have been missed
		}
	case *redis.Message:
		if wake, err := lua.ParseWake(m); err == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.wakes = append(c.wakes, wake)
			c.nudge()
		}
	}
}

// recheck makes every waiting line ask again.
func (c *Coordinator) recheck() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wakes = append(c.wakes, lua.Wake{})
	c.nudge()
}

func (c *Coordinator) followWakes(e *engine) {
	for _, wake := range c.wakes {
		switch {
		case wake.Line != 0:
			if e == c.remote {
				c.reschedule(wake)
			}
		case wake.Peer != nil:
			if wake.Peer.Client != c.id && !c.closed {
				c.peers.update(wake.Peer)
			}
		default:
			if wake.Reset != nil {
				c.forget(*wake.Reset)
			}
			c.outbox.checkLimits = c.outbox.checkLimits || wake.Limits
			for _, l := range c.queued {
				l.route.snapshotDue = time.Time{}
				c.markDirty(l.route)
			}
		}
	}
	c.wakes = nil
}

// forget drops the copies of what has been reset, so that they are never put back.
func (c *Coordinator) forget(reset lua.Route) {
	for name, r := range c.routes {
		if name.Provider != reset.Provider || r.snapshot == nil {
			continue
		}
		r.snapshot.ProviderState, r.snapshotDue = "", time.Time{}
		if reset.Model == "" || reset.Model == name.Model {
			r.snapshot.State = ""
		}
	}
}
