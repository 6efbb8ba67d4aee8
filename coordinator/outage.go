package coordinator

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/lua"
)

// Outage says what requests do while the store is away.
type Outage string

const (
	// OutageShare paces each process to its share of the last known limits.
	OutageShare Outage = "share"
	// OutageWait holds every request until the store is back.
	OutageWait Outage = "wait"
)

// The values of [Health].State.
const (
	StateOK     = "ok"
	StateOutage = "outage"
	// StateRecovering means that the store is back, and is being told what it missed.
	StateRecovering = "recovering"
)

// Health is the state of this process's link to the store.
type Health struct {
	Store string    `json:"store"`
	State string    `json:"state"`
	Cause string    `json:"cause,omitempty"`
	Since time.Time `json:"since"`
}

// Health returns what the last call showed. It makes none itself.
func (c *Coordinator) Health() Health {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Health{Store: c.opts.Store, State: c.link.state, Cause: c.link.cause, Since: c.link.since}
}

type link struct {
	state, cause string
	since        time.Time
	warned       bool
	// The store's clock read storeTime at about localTime.
	storeTime int64
	localTime time.Time
	// lostAt is the start of the outage, on the store's clock.
	lostAt int64
}

func (k *link) observeClock(storeNow int64, sent, received time.Time) {
	k.storeTime, k.localTime = storeNow, sent.Add(received.Sub(sent)/2)
}

// storeClock returns a clock that goes on from the store's last reading.
func (k *link) storeClock() func() time.Time {
	base, read := time.UnixMilli(k.storeTime), k.localTime
	if read.IsZero() {
		base, read = time.Now(), time.Now()
	}
	return func() time.Time { return base.Add(time.Since(read)) }
}

func (k *link) warnOnce(logger *slog.Logger, line string) {
	if !k.warned {
		k.warned = true
		logger.Warn(line)
	}
}

func causeOf(err error) string {
	switch {
	case err == nil:
		return "came back empty"
	case redis.IsAuthError(err):
		return "refused the user name or password: " + err.Error()
	case redis.IsPermissionError(err) || strings.Contains(err.Error(), "ACL") || strings.Contains(err.Error(), "can't run this command"):
		return "denied a permission: " + err.Error()
	case redis.IsOOMError(err):
		return "is out of memory: " + err.Error()
	}
	var answered redis.Error
	if errors.As(err, &answered) {
		return "answered with an error: " + err.Error()
	}
	return "is unreachable: " + err.Error()
}

// loseStore moves admission away from the store after a call has failed, or with a
// nil error, has found it empty.
func (c *Coordinator) loseStore(lost *round, err error) {
	c.mu.Lock()
	clock := c.link.storeClock()
	copies := c.copies(false)
	c.link.state, c.link.cause, c.link.since = StateOutage, causeOf(err), lost.sentAt
	c.link.lostAt = clock().Add(-time.Since(lost.sentAt)).UnixMilli()
	cause, closed := c.link.cause, c.closed
	c.mu.Unlock()

	var fallback *engine
	action := "holding requests until it is back"
	if c.opts.Outage == OutageShare && !closed {
		fallback, action = newMemoryEngine(c.opts.Account, clock), "pacing this process to its share of the last known limits"
		if _, err := fallback.restore(copies); err != nil {
			action += fmt.Sprintf(", some of which were unreadable (%v)", err)
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.outbox.reports = append(lost.reports, c.outbox.reports...)
	clear(c.learners)
	c.switchTo(fallback)
	if !c.closed {
		c.opts.Logger.Warn(fmt.Sprintf("%s %s; %s", c.opts.Store, cause, action))
		c.workers.Go(func() { c.recover(lost) })
	}
}

func (c *Coordinator) switchTo(e *engine) {
	c.active = e
	for _, l := range c.queued {
		c.unqueue(l)
	}
	c.holds.changed = len(c.holds.open) > 0
	c.markAllDirty()
	c.nudge()
}

// holdAll tells new waiters that nothing can admit them at present.
func (c *Coordinator) holdAll() {
	for _, r := range c.dirty {
		r.dirty = false
		for _, l := range r.lines {
			c.unqueue(l)
			l.announce(outlook{Wait: Wait{Reason: ReasonOutage}})
		}
	}
	c.dirty = nil
}

// copies returns what this process last saw of the store. For the store itself they
// include the days' counts and a hold; the engine in memory allows for both in its share.
func (c *Coordinator) copies(forStore bool) lua.Restoration {
	all := lua.Restoration{Limits: c.declared.Document}
	for name, r := range c.routes {
		if r.snapshot == nil {
			continue
		}
		copied := lua.Copy{Route: name, Documents: r.snapshot.Documents, At: r.snapshotAt}
		if forStore {
			copied.HoldMs = r.window.Milliseconds()
		} else if copied.Days = nil; copied.State == "" && copied.ProviderState == "" {
			continue
		}
		all.Routes = append(all.Routes, copied)
	}
	return all
}
