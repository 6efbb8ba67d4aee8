package coordinator

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/lua"
	"github.com/camel-coord/camel-coord/policy"
)

const (
	defaultEvents = 100
	eventPage     = 500
)

// Record adds an event to the account's stream, which keeps about the last 10,000.
// It returns at once. Member defaults to the coordinator's, and long text is cut.
func (c *Coordinator) Record(e Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.record(e)
}

func (c *Coordinator) record(e Event) {
	if len(c.outbox.events) >= maxUnsent {
		return
	}
	e.ID, e.At, e.Member = "", time.Time{}, cmp.Or(e.Member, c.opts.Member)
	for _, field := range []*string{&e.Member, &e.Task, &e.Provider, &e.Model, &e.Detail} {
		*field = (*field)[:min(len(*field), policy.MaxNameBytes)]
	}
	text, _ := json.Marshal(e) // strings and numbers cannot fail
	c.outbox.events = append(c.outbox.events, string(text))
	c.nudgeWithin(eventLinger)
	c.start()
}

func (p *Permit) event(e Event) Event {
	name := p.line.route.name
	e.Member, e.Task, e.Provider, e.Model = p.line.member, p.task, name.Provider, name.Model
	return e
}

func (c *Coordinator) noteRefusal(p *Permit, outcome *Outcome) {
	c.telemetry.refused(p.line.route.name, outcome.Class)
	c.record(p.event(Event{Kind: EventRefused, WaitMs: ceilMs(outcome.Wait), Detail: string(outcome.Class)}))
}

// Events returns entries of the account's stream, oldest first.
func (c *Coordinator) Events(ctx context.Context, q EventQuery) ([]Event, error) {
	if err := c.flush(ctx); err != nil {
		return nil, err
	}
	if q.Max <= 0 {
		q.Max = defaultEvents
	}
	store, deadline := c.remote.store, time.Now().Add(q.Block)
	var events []Event
	for cursor := q.After; len(events) < q.Max; {
		var page []lua.Entry
		var err error
		switch {
		case q.After == "":
			page, err = store.EventsBefore(ctx, cursor, eventPage)
		case len(events) == 0:
			page, err = store.EventsAfter(ctx, cursor, eventPage, time.Until(deadline))
		default:
			page, err = store.EventsAfter(ctx, cursor, eventPage, 0)
		}
		if err != nil {
			return nil, err
		}
		if len(page) == 0 {
			break
		}
		cursor = page[len(page)-1].ID
		for _, entry := range page {
			if e, ok := parseEvent(entry); ok && (q.Task == "" || q.Task == e.Task) && len(events) < q.Max {
				events = append(events, e)
			}
		}
	}
	if q.After == "" {
		slices.Reverse(events)
	}
	return events, nil
}

func parseEvent(entry lua.Entry) (Event, bool) {
	var e Event
	stamp, _, _ := strings.Cut(entry.ID, "-")
	ms, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil || json.Unmarshal([]byte(entry.Text), &e) != nil {
		return e, false
	}
	e.ID, e.At = entry.ID, time.UnixMilli(ms)
	return e, true
}
