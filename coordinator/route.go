package coordinator

import (
	"time"

	"github.com/camel-coord/camel-coord/lua"
)

const (
	snapshotEvery = time.Second
	// A process forgets a route that it has not used for this long.
	routeMemory = time.Hour
	sweepEvery  = time.Minute
)

// route is what this process knows about one (provider, model) pair.
type route struct {
	name  lua.Route
	lines map[terms]*line
	// newest is one of lines, or nil. It spares a busy route from hashing terms.
	newest *line
	dirty  bool

	usedAt   time.Time
	waitedAt time.Time
	window   time.Duration

	// snapshot was taken under snapshotPace at the store's time snapshotAt, and
	// grantedSince requests have left since.
	snapshot     *lua.Snapshot
	snapshotPace lua.Pace
	snapshotAt   int64
	snapshotDue  time.Time
	grantedSince int
}

func (c *Coordinator) routeFor(name lua.Route) *route {
	r := c.routes[name]
	if r == nil {
		r = &route{name: name, lines: map[terms]*line{}}
		c.routes[name] = r
	}
	return r
}

// markDirty makes the next call ask for all of the route's lines.
func (c *Coordinator) markDirty(r *route) {
	if !r.dirty {
		r.dirty = true
		c.dirty = append(c.dirty, r)
	}
	c.nudge()
}

func (c *Coordinator) markAllDirty() {
	for _, r := range c.routes {
		if len(r.lines) > 0 {
			c.markDirty(r)
		}
	}
}

func (r *route) wantsSnapshot(l *line, now time.Time) bool {
	return l.length > 0 && (!now.Before(r.snapshotDue) || (len(r.lines) == 1 && l.pace != r.snapshotPace))
}

func (r *route) keep(snapshot *lua.Snapshot, pace lua.Pace, storeNow int64, now time.Time) {
	r.snapshot, r.snapshotPace, r.snapshotAt = snapshot, pace, storeNow
	r.snapshotDue, r.grantedSince = now.Add(snapshotEvery), 0
}

func (c *Coordinator) sweepRoutes(now time.Time) {
	if now.Sub(c.sweptAt) < sweepEvery {
		return
	}
	c.sweptAt = now
	kept := peers{}
	for name, r := range c.routes {
		if len(r.lines) == 0 && now.Sub(r.usedAt) > max(routeMemory, r.window) {
			delete(c.routes, name)
		} else if r.snapshot != nil {
			kept[r.snapshot.Home] = c.peers[r.snapshot.Home]
		}
	}
	c.peers = kept
}
