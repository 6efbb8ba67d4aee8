package coordinator

import (
	"context"
	"fmt"
	"time"

	"github.com/camel-coord/camel-coord/lua"
)

// What one process may have waiting. Real use is far below both.
const (
	maxWaiters       = 100_000
	maxLinesPerRoute = 1000
)

// waiter is a request in line, and then its permit.
type waiter struct {
	Permit
	since     time.Time
	maxTokens int64
	// signal tells Acquire that outlook or settled has changed.
	signal  chan struct{}
	outlook outlook
	settled bool // granted, or failed with err
	err     error

	previous, next *waiter
}

type outlook struct {
	Wait
	// firm is set when nothing but a dropped margin is likely to shorten the wait.
	firm bool
}

// Acquire waits until the request may be sent, and returns its permit. Send the
// request at once: its slot is counted from now.
//
// A wait that ctx ends uses no slot and holds nobody up.
func (c *Coordinator) Acquire(ctx context.Context, req Request) (*Permit, error) {
	t, err := c.termsOf(&req)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	started := time.Now()
	w := &waiter{
		Permit:    Permit{c: c, task: req.Task, tokens: estimate(&req), onQuota: req.OnQuota},
		since:     started,
		maxTokens: tokenCount(req.MaxTokens),
		signal:    make(chan struct{}, 1),
	}
	if !req.Since.IsZero() && req.Since.Before(started) {
		w.since = req.Since
	}
	if req.Policy.Adaptive.Enabled && req.Model != "" {
		settings := req.Policy.Adaptive
		w.learning = &settings
	}
	watch := c.watchWait(&req, started)
	if err := c.enqueue(w, watch.route, t); err != nil {
		return nil, err
	}
	err = c.await(ctx, w, &watch)
	c.regroup.noticed()
	watch.end(err)
	if err != nil {
		return nil, err
	}
	return &w.Permit, nil
}

func (c *Coordinator) enqueue(w *waiter, name lua.Route, t terms) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return ErrClosed
	}
	if c.waiting >= maxWaiters {
		return fmt.Errorf("%w waiting requests: a process may have %d", ErrOverloaded, maxWaiters)
	}
	r := c.routeFor(name)
	l := r.newest
	if l == nil || l.terms != t {
		l = r.lines[t]
	}
	if l == nil {
		if len(r.lines) >= maxLinesPerRoute {
			return fmt.Errorf("%w members and policies waiting on one route: a process may have %d", ErrOverloaded, maxLinesPerRoute)
		}
		c.lastLine++
		l = &line{id: c.lastLine, route: r, terms: t}
		r.lines[t], r.newest = l, l
	}
	l.insert(w)
	c.waiting++
	// Beyond the requests that it has been offered, the store need not hear of it yet.
	if c.queued[l.id] != nil && l.length > maxOffer {
		l.inform(w, l.length-1)
	} else {
		c.markDirty(r)
	}
	return nil
}

func (c *Coordinator) await(ctx context.Context, w *waiter, watch *waitWatch) error {
	for {
		select {
		case <-ctx.Done():
			c.withdraw(w)
			return ctx.Err()
		case <-w.signal:
		}
		c.mu.Lock()
		settled, err, now := w.settled, w.err, w.outlook
		c.mu.Unlock()
		if settled {
			if err == nil && ctx.Err() != nil {
				w.Cancel()
				return ctx.Err()
			}
			return err
		}
		if deadline, ok := ctx.Deadline(); ok && now.firm && now.For-lua.Margin > time.Until(deadline) {
			c.withdraw(w)
			return fmt.Errorf("%s needs %s: %w", now.Reason, now.For.Round(100*time.Millisecond), ErrDeadline)
		}
		watch.update(ctx, now.Wait)
	}
}

// withdraw takes a waiter out of line, or gives back a grant that came too late.
func (c *Coordinator) withdraw(w *waiter) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !w.settled {
		c.settle(w, context.Canceled)
		c.markDirty(w.line.route)
	} else if w.err == nil {
		w.cancel()
	}
}

// settle ends a wait, with a grant if err is nil.
func (c *Coordinator) settle(w *waiter, err error) {
	w.line.remove(w)
	c.waiting--
	w.settled, w.err = true, err
	c.regroup.asleep.Add(1)
	w.wake()
}

func (c *Coordinator) failLine(l *line, err error) {
	for l.first != nil {
		c.settle(l.first, err)
	}
	c.markDirty(l.route)
}

func (w *waiter) wake() {
	select {
	case w.signal <- struct{}{}:
	default:
	}
}

// Backoff waits d before a retry of req, as a traced wait that ctx or Close can end.
func (c *Coordinator) Backoff(ctx context.Context, req Request, d time.Duration) error {
	watch := c.watchWait(&req, time.Now())
	watch.update(ctx, Wait{Reason: ReasonRetry, For: d})
	timer := time.NewTimer(d)
	defer timer.Stop()
	var err error
	select {
	case <-timer.C:
	case <-ctx.Done():
		err = ctx.Err()
	case <-c.background.Done():
		err = ErrClosed
	}
	watch.end(err)
	return err
}
