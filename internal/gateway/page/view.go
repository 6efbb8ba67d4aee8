package page

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/table"
)

// The page shows this many of each and counts the rest, so its size is bounded.
const (
	maxRoutes       = 500
	maxPanelRows    = 8
	maxRouteMembers = 3
)

// view is what the template shows.
type view struct {
	Store, Account string
	At             time.Time
	Warnings       []string
	Failure        string
	Paused         bool

	Routes  top[routeView]
	Waiters top[waiterView]
	Members top[memberUse]
	// Span is the time that the charts and Refusals cover.
	Span                       string
	Waiting, Cooling, Refusals int
}

// top is the first items of a list, and the number left out.
type top[T any] struct {
	Items []T
	More  int
}

func first[T any](n int, items []T) top[T] {
	n = min(n, len(items))
	return top[T]{items[:n], len(items) - n}
}

func (t top[T]) Total() int { return len(t.Items) + t.More }

type routeView struct {
	coordinator.Route
	Bars  []bar
	Chart chart
	Users top[memberUse]
}

type waiterView struct {
	coordinator.Waiter
	Provider, Model, Why string
}

type memberUse struct {
	Name     string
	Requests int
	Percent  int64
}

type bar struct {
	coordinator.Usage
	Percent int64
	// ResetsIn is empty unless the limit is a calendar day's.
	ResetsIn string
}

type routeKey struct{ provider, model string }

func newView(quotas coordinator.Quotas, events []coordinator.Event) view {
	axis := newAxis(quotas.At, events)
	v := view{Store: quotas.Store, Account: quotas.Account, At: quotas.At, Warnings: quotas.Warnings, Span: table.Duration(axis.span)}
	history := map[routeKey][]coordinator.Event{}
	for _, event := range events {
		key := routeKey{event.Provider, event.Model}
		history[key] = append(history[key], event)
		if event.Kind == coordinator.EventRefused && axis.covers(event.At) {
			v.Refusals++
		}
	}

	use := map[string]int{}
	var waiters []waiterView
	for _, route := range quotas.Routes {
		v.Waiting += route.Waiting
		if route.CooldownMs > 0 {
			v.Cooling++
		}
		for member, requests := range route.Members {
			use[member] += requests
		}
		for _, waiter := range route.Waiters {
			waiters = append(waiters, waiterView{waiter, route.Provider, route.Model, whyWaiting(route)})
		}
	}
	slices.SortStableFunc(waiters, func(a, b waiterView) int { return cmp.Compare(b.WaitedMs, a.WaitedMs) })
	v.Waiters, v.Members = first(maxPanelRows, waiters), first(maxPanelRows, rank(use))

	routes := first(maxRoutes, slices.SortedFunc(slices.Values(quotas.Routes), byAttention))
	v.Routes.More = routes.More
	for _, route := range routes.Items {
		v.Routes.Items = append(v.Routes.Items, routeView{
			Route: route,
			Bars:  bars(route, quotas.At),
			Chart: axis.chart(route, history[routeKey{route.Provider, route.Model}]),
			Users: first(maxRouteMembers, rank(route.Members)),
		})
	}
	return v
}

// byAttention puts held routes first, then those in use. Within each group the
// order is by name, so that rows keep their place from one reload to the next.
func byAttention(a, b coordinator.Route) int {
	group := func(r coordinator.Route) int {
		switch {
		case r.Waiting > 0 || r.CooldownMs > 0:
			return 0
		case len(r.Members) > 0:
			return 1
		}
		return 2
	}
	return cmp.Or(cmp.Compare(group(a), group(b)), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Model, b.Model))
}

func whyWaiting(route coordinator.Route) string {
	switch {
	case route.CooldownMs > 0:
		return "cooldown after a refusal"
	case route.GateMs > 0 && (route.Binding == nil || route.Binding.Used < route.Binding.Limit):
		return "spaced out after a refusal"
	case route.Binding != nil:
		return route.Binding.String()
	}
	return "in line"
}

func bars(route coordinator.Route, now time.Time) []bar {
	limits := route.Limits
	if route.Pace != nil {
		limits = append([]coordinator.Usage{*route.Pace}, limits...)
	}
	all := make([]bar, len(limits))
	for i, limit := range limits {
		all[i] = bar{Usage: limit, Percent: percent(limit.Used, limit.Limit)}
		if !limit.ResetsAt.IsZero() {
			all[i].ResetsIn = table.Duration(limit.ResetsAt.Sub(now))
		}
	}
	return all
}

// rank lists members by their share of the requests, largest first.
func rank(use map[string]int) []memberUse {
	total := 0
	for _, requests := range use {
		total += requests
	}
	ranked := make([]memberUse, 0, len(use))
	for _, name := range slices.Sorted(maps.Keys(use)) {
		ranked = append(ranked, memberUse{name, use[name], percent(int64(use[name]), int64(total))})
	}
	slices.SortStableFunc(ranked, func(a, b memberUse) int { return cmp.Compare(b.Requests, a.Requests) })
	return ranked
}

func percent(part, whole int64) int64 { return min(100, 100*part/max(whole, 1)) }
