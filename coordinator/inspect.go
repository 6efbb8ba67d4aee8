package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/lua"
)

// Quotas describes every route that the account has used lately, in name order.
func (c *Coordinator) Quotas(ctx context.Context) (Quotas, error) {
	q := Quotas{Store: c.opts.Store, Account: c.opts.Account, Routes: []Route{}}
	if err := c.flush(ctx); err != nil {
		return q, err
	}
	inspection, err := c.remote.store.InspectAll(ctx)
	if err != nil {
		return q, err
	}
	q.At = time.UnixMilli(inspection.Now)
	for i := range inspection.Routes {
		q.Routes = append(q.Routes, routeFrom(&inspection.Routes[i]))
	}
	slices.SortFunc(q.Routes, func(a, b Route) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Model, b.Model))
	})
	q.Warnings = namingWarnings(q.Routes)
	return q, nil
}

// Route describes one route, whether or not it has been used.
func (c *Coordinator) Route(ctx context.Context, provider, model string) (Route, error) {
	if err := cmp.Or(checkName("provider", provider), checkName("model", model), c.flush(ctx)); err != nil {
		return Route{}, err
	}
	inspection, err := c.remote.store.Inspect(ctx, lua.Route{Provider: provider, Model: model})
	if err != nil {
		return Route{}, err
	}
	return routeFrom(&inspection.Routes[0]), nil
}

// flush waits until the store has this process's pending reports, so that a caller
// reads its own writes.
func (c *Coordinator) flush(ctx context.Context) error {
	c.mu.Lock()
	if !c.started || c.closed || c.active != c.remote {
		c.mu.Unlock()
		return nil
	}
	flushed := make(chan struct{})
	c.outbox.flushes = append(c.outbox.flushes, flushed)
	c.nudge()
	c.mu.Unlock()
	select {
	case <-flushed:
	case <-time.After(callTimeout): // a busy process always has more to send
	case <-ctx.Done():
	}
	return ctx.Err()
}

func routeFrom(report *lua.Report) Route {
	r := Route{
		Provider: report.Provider, Model: report.Model, Hosts: report.Hosts, Members: report.Members,
		CooldownMs: report.CooldownMs, CooldownClass: response.Class(report.CooldownClass),
		GateMs: report.GateMs, IdleMs: report.IdleMs,
	}
	slices.Sort(r.Hosts)
	if report.Pace != nil {
		r.Pace = new(usageFrom(report.Pace))
		r.Binding = r.Pace
	}
	for i := range report.Limits {
		u := usageFrom(&report.Limits[i])
		r.Limits = append(r.Limits, u)
		if !u.Unenforced && (r.Binding == nil || u.fullness() >= r.Binding.fullness()) {
			r.Binding = &u
		}
	}
	for _, learned := range report.Learned {
		r.Learned = append(r.Learned, LearnedLimit(learned))
	}
	slices.SortFunc(r.Learned, func(a, b LearnedLimit) int {
		return cmp.Or(cmp.Compare(a.Strategy, b.Strategy), cmp.Compare(a.WindowMs, b.WindowMs))
	})
	for _, w := range report.Waiters {
		r.Waiters, r.Waiting = append(r.Waiters, Waiter(w)), r.Waiting+w.Requests
	}
	slices.SortFunc(r.Waiters, func(a, b Waiter) int { return cmp.Compare(b.WaitedMs, a.WaitedMs) })
	return r
}

func usageFrom(u *lua.Usage) Usage {
	usage := Usage{
		Source: Source(u.Source), Unit: u.Unit, Limit: u.Limit, Used: u.Used, WindowMs: u.WindowMs,
		ResetsDaily: u.ResetsDaily, Scope: u.Scope, Pool: u.Pool, Unenforced: u.Unenforced,
	}
	if u.ResetsAt != 0 {
		usage.ResetsAt = time.UnixMilli(u.ResetsAt)
	}
	return usage
}

func (u Usage) fullness() float64 { return float64(u.Used) / float64(u.Limit) }

// namingWarnings finds teammates who do not name a provider alike.
func namingWarnings(routes []Route) []string {
	namesOf, hostsOf := map[string][]string{}, map[string][]string{}
	for _, r := range routes {
		for _, host := range r.Hosts {
			if !slices.Contains(namesOf[host], r.Provider) {
				namesOf[host] = append(namesOf[host], r.Provider)
				hostsOf[r.Provider] = append(hostsOf[r.Provider], host)
			}
		}
	}
	return append(
		warnOfSeveral(namesOf, "the host %s goes by several provider names (%s), which do not share a quota: agree on one"),
		warnOfSeveral(hostsOf, "the provider name %s is used for several hosts (%s), which share one quota: name them apart")...)
}

func warnOfSeveral(groups map[string][]string, format string) (warnings []string) {
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		if len(groups[key]) > 1 {
			warnings = append(warnings, fmt.Sprintf(format, key, strings.Join(groups[key], ", ")))
		}
	}
	return warnings
}
