package plugin

import (
	"fmt"
	"slices"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/table"
)

type route struct {
	Provider string `json:"provider"`
	Model    string `json:"model,omitempty"`
}

func (r route) String() string { return table.RouteName(r.Provider, r.Model) }

// history is what this process has seen of a task.
type history struct {
	// activity is the last thing that the plugin did. It is replaced, never edited.
	activity *activity
	// routes are the last few that the task used, the latest first.
	routes []route
}

func (h *history) used(r route) {
	const kept = 16
	others := slices.DeleteFunc(h.routes, func(other route) bool { return other == r })
	h.routes = slices.Insert(others[:min(len(others), kept-1)], 0, r)
}

// activity is a wait, or how one ended.
type activity struct {
	Kind coordinator.EventKind `json:"kind"`
	route
	// Waiting is true while the wait lasts.
	Waiting    bool               `json:"waiting"`
	Reason     coordinator.Reason `json:"reason,omitempty"`
	DeadlineMs int64              `json:"deadlineMs,omitempty"`
	Ahead      int                `json:"ahead,omitempty"`
	Limit      *coordinator.Usage `json:"limit,omitempty"`
	Attempt    int                `json:"attempt,omitempty"`
	ReasonCode string             `json:"reasonCode,omitempty"`
}

func waitActivity(r route, wait coordinator.Wait) *activity {
	a := &activity{Kind: coordinator.EventPacing, route: r, Waiting: true, Reason: wait.Reason, Ahead: wait.Ahead, Limit: wait.Limit}
	if wait.Reason == coordinator.ReasonCooldown {
		a.Kind = coordinator.EventCooldown
	}
	if wait.For > 0 {
		a.DeadlineMs = time.Now().Add(wait.For).UnixMilli()
	}
	return a
}

// sentence describes a running wait. The web UI cuts the line short, so the route comes last.
func (a *activity) sentence() string {
	var length, until string
	if deadline := time.UnixMilli(a.DeadlineMs); time.Until(deadline) > 0 {
		length, until = " "+table.Duration(time.Until(deadline)), ", until "+clock(deadline)
	}
	if a.Kind == coordinator.EventRetryScheduled {
		return fmt.Sprintf("Waiting%s before retry %d on %s after %s%s.", length, a.Attempt, a.route, a.ReasonCode, until)
	}
	if a.Limit != nil && !a.Limit.ResetsAt.IsZero() {
		until = "" // the cause names it
	}
	return fmt.Sprintf("Waiting%s, %d ahead: %s; route %s%s.", length, a.Ahead, a.cause(), a.route, until)
}

func (a *activity) cause() string {
	switch {
	case a.Reason == coordinator.ReasonCooldown:
		return "cooling down after the provider refused a request"
	case a.Reason == coordinator.ReasonOutage:
		return "the shared store is unreachable or has just come back"
	case a.Limit != nil:
		return "the limit is " + describeLimit(*a.Limit)
	}
	return "other requests are in line"
}

// describeLimit names a limit and, for a day's, what is left and when it resets.
func describeLimit(u coordinator.Usage) string {
	if u.ResetsAt.IsZero() {
		return u.String()
	}
	return fmt.Sprintf("%s, with %d left until it resets at %s", u, max(0, u.Limit-u.Used), clock(u.ResetsAt))
}

// clock gives the local time, with the date unless it is today's.
func clock(t time.Time) string {
	t = t.Local()
	if t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}
