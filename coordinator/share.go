package coordinator

import (
	"slices"

	"github.com/camel-coord/camel-coord/lua"
)

const (
	// coldPeers is the size of fleet that a process assumes on a route that it has
	// never seen in the store.
	coldPeers = 4
	// maxPeers is the store's own bound on a scope's active processes.
	maxPeers = 256
)

// peers are the other active processes, by the scope in which they compete.
type peers map[string][]string

func (p peers) update(news *lua.Peer) {
	others, known := p[news.Home]
	if !known {
		return
	}
	others = slices.DeleteFunc(others, func(client string) bool { return client == news.Client })
	if news.Joined && len(others)+1 < maxPeers {
		others = append(others, news.Client)
	}
	p[news.Home] = others
}

// shareOf returns this process's part of a route's limits in the present outage.
func (c *Coordinator) shareOf(r *route) *lua.Share {
	if r.snapshot == nil {
		return &lua.Share{Of: coldPeers, Since: c.link.lostAt, Cold: true}
	}
	others := c.peers[r.snapshot.Home]
	share := &lua.Share{
		Of: len(others) + 1, Since: c.link.lostAt, Used: r.snapshot.Used, Extra: r.grantedSince,
		Busy: c.link.since.Sub(r.waitedAt) < r.window,
	}
	for _, other := range others {
		if other < c.id {
			share.Rank++
		}
	}
	return share
}

// leave returns the scopes that a closing process steps out of, so that the shares
// of the others grow.
func (p peers) leave() []string {
	var homes []string
	for home := range p {
		if delete(p, home); len(homes) < maxItems {
			homes = append(homes, home)
		}
	}
	return homes
}
