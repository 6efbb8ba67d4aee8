package plugin

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/camel-coord/camel-coord/coordinator"
)

type heldPermit struct {
	*coordinator.Permit
	provider string
}

// permits holds the model calls in flight. A call that it does not know was
// admitted by an earlier child, whose leases run out by themselves.
type permits struct {
	mu     sync.Mutex
	byCall map[json.Number]heldPermit
}

// add keeps a permit, unless the call was cancelled as it was granted.
func (ps *permits) add(ctx context.Context, call json.Number, permit heldPermit) bool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ctx.Err() != nil {
		permit.Cancel()
		return false
	}
	if ps.byCall == nil {
		ps.byCall = map[json.Number]heldPermit{}
	}
	ps.byCall[call] = permit
	return true
}

func (ps *permits) get(call json.Number) (heldPermit, bool) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	permit, ok := ps.byCall[call]
	return permit, ok
}

func (ps *permits) take(call json.Number) (heldPermit, bool) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	permit, ok := ps.byCall[call]
	delete(ps.byCall, call)
	return permit, ok
}

func (ps *permits) releaseAll() {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, permit := range ps.byCall {
		permit.Release(0)
	}
}

// cancel ends a call's wait or, if the grant crossed it on the wire, gives the slot back.
func (p *plugin) cancel(params callParams) {
	p.server.CancelRequest(params.Call.String())
	if permit, ok := p.permits.take(params.Call); ok {
		permit.Cancel()
	}
}

func (p *plugin) arrived(params callParams) {
	if permit, ok := p.permits.get(params.Call); ok {
		permit.Arrived()
	}
}

type answeredParams struct {
	callParams
	answer
}

func (p *plugin) answered(params answeredParams) {
	if permit, ok := p.permits.get(params.Call); ok {
		permit.Report(coordinator.Outcome{Verdict: params.verdict(permit.provider), Host: params.Exchange.Host})
	}
}

type endedParams struct {
	callParams
	// The Harness counts cached input apart from InputTokens, and reasoning within OutputTokens.
	Usage struct{ InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens float64 } `json:"usage"`
}

func (p *plugin) ended(params endedParams) {
	if permit, ok := p.permits.take(params.Call); ok {
		u := params.Usage
		permit.Release(max(0, int(u.InputTokens+u.OutputTokens+u.CacheReadTokens+u.CacheWriteTokens)))
	}
}
