package coordinator

import (
	"maps"
	"slices"
	"time"

	"github.com/camel-coord/camel-coord/lua"
)

// renewHoldsEvery is a third of the lease in lua/scripts/lib/slots.lua.
const renewHoldsEvery = 4 * time.Second

// holds counts this process's open requests in each concurrency meter. The store is
// given the counts and not their changes, so a lost call or key mends itself.
type holds struct {
	open    map[string]lua.Hold
	changed bool
	renewal *time.Timer
}

func (h *holds) add(b *batch, n int) {
	for _, meter := range b.slots {
		if h.open == nil {
			h.open = map[string]lua.Hold{}
		}
		h.open[meter] = lua.Hold{Route: b.line.route.name, Meter: meter, Count: max(h.open[meter].Count+n, 0)}
		// The script has counted a grant itself.
		h.changed = h.changed || n < 0
	}
}

func (h *holds) releaseAll() {
	for meter, hold := range h.open {
		hold.Count = 0
		h.open[meter], h.changed = hold, true
	}
	if h.renewal != nil {
		h.renewal.Stop()
	}
}

func (h *holds) all() []lua.Hold { return slices.Collect(maps.Values(h.open)) }

// take returns the counts if the store needs them.
func (h *holds) take() []lua.Hold {
	if !h.changed {
		return nil
	}
	h.changed = false
	counts := h.all()
	maps.DeleteFunc(h.open, func(_ string, hold lua.Hold) bool { return hold.Count == 0 })
	return counts
}

// keepHolds renews the leases for as long as a request is open.
func (c *Coordinator) keepHolds() {
	if c.holds.renewal != nil || len(c.holds.open) == 0 || c.closed {
		return
	}
	c.holds.renewal = time.AfterFunc(renewHoldsEvery, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.holds.renewal = nil
		if len(c.holds.open) > 0 {
			c.holds.changed = true
			c.nudge()
			c.keepHolds()
		}
	})
}
