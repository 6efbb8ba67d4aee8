package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
)

// The plot's size, which page.html's viewBox repeats.
const (
	plotWidth  = 240
	plotHeight = 44
	columns    = 60
)

var spans = []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour, 24 * time.Hour}

// axis is the time that all charts share, so that routes can be compared by eye.
type axis struct {
	end  time.Time
	span time.Duration
}

// newAxis picks the shortest span that holds all the events of the last day.
func newAxis(now time.Time, events []coordinator.Event) axis {
	day := axis{now, spans[len(spans)-1]}
	oldest := slices.IndexFunc(events, func(e coordinator.Event) bool { return day.covers(e.At) })
	for _, span := range spans {
		if a := (axis{now, span}); oldest < 0 || a.covers(events[oldest].At) {
			return a
		}
	}
	return day
}

func (a axis) covers(t time.Time) bool { return a.end.Sub(t) <= a.span }

func (a axis) x(t time.Time) int {
	return plotWidth - int(plotWidth*min(max(a.end.Sub(t), 0), a.span)/a.span)
}

// chart is one route's history, as SVG path data.
type chart struct {
	Line, Area, Marks string
	// Now and Peak are the learned limit's last and highest value.
	Now, Peak int64
	Refusals  int
}

// step is a value of the learned limit, and where it begins.
type step struct {
	x     int
	limit int64
}

func (a axis) chart(route coordinator.Route, events []coordinator.Event) chart {
	var c chart
	c.Marks, c.Refusals = a.refusalMarks(events)
	steps := a.steps(route, events)
	if len(steps) == 0 {
		return c
	}
	c.Now = steps[len(steps)-1].limit
	c.Peak = slices.MaxFunc(steps, func(a, b step) int { return cmp.Compare(a.limit, b.limit) }).limit
	y := func(s step) int64 { return plotHeight - plotHeight*s.limit/max(c.Peak, 1) }
	var line strings.Builder
	fmt.Fprintf(&line, "M%d %d", steps[0].x, y(steps[0]))
	for _, s := range steps[1:] {
		fmt.Fprintf(&line, "H%dV%d", s.x, y(s))
	}
	c.Line = fmt.Sprintf("%sH%d", &line, plotWidth)
	c.Area = fmt.Sprintf("%sV%dH%dZ", c.Line, plotHeight, steps[0].x)
	return c
}

// steps traces the learned limit from the route's first event. It ends at the
// stored value, since small gains leave no event.
func (a axis) steps(route coordinator.Route, events []coordinator.Event) []step {
	var steps []step
	add := func(at time.Time, limit int64) {
		last := len(steps) - 1
		switch x := a.x(at); {
		case limit <= 0, last >= 0 && limit == steps[last].limit:
		case last >= 0 && x <= steps[last].x:
			steps[last].limit = limit
		default:
			steps = append(steps, step{x, limit})
		}
	}
	for _, event := range events {
		if event.Kind == coordinator.EventQuota {
			if len(steps) == 0 {
				add(events[0].At, event.Previous)
			}
			add(event.At, event.Limit)
		}
	}
	if len(route.Learned) > 0 {
		latest := slices.MinFunc(route.Learned, func(a, b coordinator.LearnedLimit) int { return cmp.Compare(a.AgeMs, b.AgeMs) })
		add(a.end.Add(-time.Duration(latest.AgeMs)*time.Millisecond), latest.Requests)
	}
	return steps
}

// refusalMarks draws a column wherever there were refusals, taller for more.
func (a axis) refusalMarks(events []coordinator.Event) (path string, total int) {
	const width = plotWidth / columns
	var counts [columns]int
	for _, event := range events {
		if event.Kind == coordinator.EventRefused && a.covers(event.At) {
			counts[min(a.x(event.At)/width, columns-1)]++
			total++
		}
	}
	var marks strings.Builder
	for column, n := range counts {
		if n > 0 {
			fmt.Fprintf(&marks, "M%d %dv-%d", column*width+width/2, plotHeight, min(5+3*n, plotHeight))
		}
	}
	return marks.String(), total
}
