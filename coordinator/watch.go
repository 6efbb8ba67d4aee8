package coordinator

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/camel-coord/camel-coord/lua"
)

// Shorter waits get a span but no event, or a busy route would flood the stream.
const shortestRecordedWait = 500 * time.Millisecond

// waitWatch makes one wait visible: to its caller, as a span, and in the event stream.
type waitWatch struct {
	c       *Coordinator
	started time.Time
	// Copies, since a pointer to the Request would put every one of them on the heap.
	route        lua.Route
	member, task string
	onWait       func(Wait)

	reason   Reason // the first one; empty until the request has had to wait
	span     trace.Span
	recorded bool
}

func (c *Coordinator) watchWait(req *Request, started time.Time) waitWatch {
	return waitWatch{
		c: c, started: started, route: lua.Route{Provider: req.Provider, Model: req.Model},
		member: req.Member, task: req.Task, onWait: req.OnWait,
	}
}

func (w *waitWatch) update(ctx context.Context, wait Wait) {
	if w.reason == "" {
		w.reason = wait.Reason
		w.startSpan(ctx, wait)
	}
	if w.span != nil && wait.Limit != nil {
		w.span.SetAttributes(attribute.String("camel.limit", wait.Limit.String()))
	}
	if !w.recorded && wait.Reason != ReasonRetry && (wait.For == 0 || wait.For >= shortestRecordedWait) {
		w.recorded = true
		event := Event{Kind: EventPacing, WaitMs: wait.For.Milliseconds()}
		switch {
		case wait.Reason == ReasonCooldown:
			event.Kind = EventCooldown
		case wait.Limit != nil:
			event.Detail = wait.Limit.String()
		default:
			event.Detail = "store outage"
		}
		w.record(event)
	}
	if w.onWait != nil {
		w.onWait(wait)
	}
}

func (w *waitWatch) startSpan(ctx context.Context, wait Wait) {
	t := w.c.telemetry
	if t.tracer == nil {
		return
	}
	_, w.span = t.tracer.Start(ctx, "camel.wait", trace.WithTimestamp(w.started), trace.WithAttributes(
		t.account,
		attribute.String("camel.member", cmp.Or(w.member, w.c.opts.Member)),
		attribute.String("camel.task", w.task),
		attribute.String("camel.provider", w.route.Provider),
		attribute.String("camel.model", w.route.Model),
		attribute.String("camel.reason", string(wait.Reason)),
		attribute.Int("camel.ahead", wait.Ahead),
	))
}

func (w *waitWatch) end(err error) {
	if w.reason == "" {
		return
	}
	waited := time.Since(w.started)
	outcome := attribute.String("camel.outcome", w.outcome(err))
	if w.span != nil {
		w.span.SetAttributes(outcome)
		w.span.End()
	}
	w.c.telemetry.waited(w.route, waited,
		attribute.String("camel.reason", string(w.reason)), outcome)
	if err != nil && w.recorded {
		w.record(Event{Kind: EventCancelled, WaitMs: waited.Milliseconds()})
	}
}

func (w *waitWatch) outcome(err error) string {
	switch {
	case err == nil && w.reason == ReasonRetry:
		return "elapsed"
	case err == nil:
		return "granted"
	case errors.Is(err, context.DeadlineExceeded):
		return "deadline"
	case errors.Is(err, context.Canceled) || errors.Is(err, ErrClosed):
		return "cancelled"
	}
	return "failed"
}

func (w *waitWatch) record(e Event) {
	e.Member, e.Task, e.Provider, e.Model = w.member, w.task, w.route.Provider, w.route.Model
	w.c.Record(e)
}
