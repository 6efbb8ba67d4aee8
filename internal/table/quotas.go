package table

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

// The columns of the quotas table.
const (
	routeColumn = iota
	usedColumn
	limitColumn
	sourceColumn
	waitingColumn
	cooldownColumn
	idleColumn
	notesColumn
	quotaColumns
)

// Quotas writes an account's routes, with a row for each limit on each.
func Quotas(w io.Writer, q coordinator.Quotas) error {
	page := NewPage(w)
	page.Quotas(q)
	return page.flush(w)
}

// Quotas adds what the function [Quotas] writes.
func (p *Page) Quotas(q coordinator.Quotas) {
	p.Line(Plain, Heading(q.Account, q.Store))
	// Warnings come first, where a thousand routes cannot push them off a screen.
	for _, warning := range q.Warnings {
		p.Line(Yellow, "Warning: "+warning)
	}
	if len(q.Routes) == 0 {
		p.Line(Plain, "No route has been used lately.")
		return
	}
	var rows [][]cell
	for _, route := range q.Routes {
		rows = append(rows, routeRows(route, q.At)...)
	}
	p.Line(Plain, "")
	p.grid([]string{"ROUTE", "USED", "LIMIT", "SOURCE", "WAITING", "COOLDOWN", "IDLE", "NOTES"}, rows)
}

func routeRows(route coordinator.Route, now time.Time) [][]cell {
	rows := limitRows(route, now)
	if len(rows) == 0 {
		rows = [][]cell{make([]cell, quotaColumns)}
		rows[0][limitColumn].text = "none"
	}
	first := rows[0]
	first[routeColumn].text = RouteName(route.Provider, route.Model)
	first[waitingColumn].text = strconv.Itoa(route.Waiting)
	if route.Waiting > 0 {
		first[waitingColumn].style = Yellow
	}
	first[cooldownColumn] = cooldown(route)
	first[idleColumn].text = Duration(millis(route.IdleMs).Truncate(time.Second))
	return rows
}

func cooldown(route coordinator.Route) cell {
	switch {
	case route.CooldownMs > 0:
		return cell{strings.TrimSpace(Duration(millis(route.CooldownMs)) + " " + string(route.CooldownClass)), Red}
	case route.GateMs > 0:
		return cell{"1 try/" + Duration(millis(route.GateMs)), Yellow}
	}
	return cell{text: "-"}
}

func limitRows(route coordinator.Route, now time.Time) [][]cell {
	var rows [][]cell
	if len(route.Learned) == 0 && route.Pace != nil && slices.ContainsFunc(route.Limits, sameAllowance(*route.Pace)) {
		route.Pace = nil // it only adopts a limit that has a row of its own
	}
	several := len(route.Limits) > 1 || len(route.Limits) == 1 && route.Pace != nil
	add := func(usage coordinator.Usage, notes ...string) {
		if several && route.Binding != nil && *route.Binding == usage {
			notes = slices.Insert(notes, 0, "binds")
		}
		rows = append(rows, usageRow(usage, now, notes))
	}
	learned := route.Learned
	if pace := route.Pace; pace != nil {
		// With one learned value for its window, the admitted count shares that value's row.
		if len(learned) == 1 && learned[0].WindowMs == pace.WindowMs && pace.Source != coordinator.Configured {
			add(*pace, "admitted", learnedNote(learned[0]))
			learned = nil
		} else {
			add(*pace)
		}
	}
	for _, usage := range route.Limits {
		add(usage)
	}
	for _, l := range learned {
		row := make([]cell, quotaColumns)
		row[limitColumn].text = allowance(policy.Requests, l.Requests, l.WindowMs)
		row[sourceColumn].text = string(coordinator.Learned)
		row[notesColumn].text = learnedNote(l)
		rows = append(rows, row)
	}
	return rows
}

func sameAllowance(a coordinator.Usage) func(coordinator.Usage) bool {
	return func(b coordinator.Usage) bool {
		return a.Source == b.Source && a.Unit == b.Unit && a.Limit == b.Limit && a.WindowMs == b.WindowMs
	}
}

func learnedNote(l coordinator.LearnedLimit) string {
	return fmt.Sprintf("learned %d (%s, %s ago)", l.Requests, l.Strategy, Duration(millis(l.AgeMs).Truncate(time.Second)))
}

func usageRow(u coordinator.Usage, now time.Time, notes []string) []cell {
	row := make([]cell, quotaColumns)
	row[usedColumn].text = strconv.FormatInt(u.Used, 10)
	row[limitColumn].text = allowance(u.Unit, u.Limit, u.WindowMs)
	row[sourceColumn].text = string(u.Source)
	if u.Pool != "" {
		notes = append(notes, "pool "+u.Pool)
	} else if u.Scope != "" && u.Scope != policy.ScopeRoute {
		notes = append(notes, "scope "+string(u.Scope))
	}
	if u.ResetsDaily != "" {
		notes = append(notes, fmt.Sprintf("%d left, resets in %s (00:00 %s)", max(u.Limit-u.Used, 0), Duration(u.ResetsAt.Sub(now)), u.ResetsDaily))
	}
	if u.Unenforced {
		row[usedColumn].text = "-"
		notes = append(notes, "not counted: its reset rule is unknown")
	} else if u.Used >= u.Limit {
		row[usedColumn].style = Red
	}
	row[notesColumn].text = strings.Join(notes, "; ")
	return row
}
