package coordinator

import (
	"encoding/json"
	"time"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/policy"
)

// Permit is leave to send one request. End it with Release or Cancel.
//
// Its methods return at once, may be called from any goroutine, and do nothing
// when repeated.
type Permit struct {
	c     *Coordinator
	line  *line
	batch *batch
	task  string
	// tokens is what the request is charged at present.
	tokens   int64
	learning *policy.Adaptive
	onQuota  func(Event)

	proven, reported, refunded, ended bool
}

// batch is the requests of one line that one call granted. The store keeps them as
// one entry, so their corrections are added up here until the next call.
type batch struct {
	engine  *engine
	line    *line
	receipt json.RawMessage
	slots   []string
	granted int64 // on the store's clock
	sentAt  time.Time
	// requests and charged are what the batch amounts to, after corrections.
	requests int
	charged  int64

	correction correction
	// success gathers the batch's plain successes for the next call.
	success *report
}

type correction struct {
	pending          bool
	proven, refunded int
	provenAt         time.Time
	tokens           int64
}

// Arrived says that the response's headers have come. That proves that the request
// has reached the provider, so its slot needs no more margin.
func (p *Permit) Arrived() {
	p.c.mu.Lock()
	defer p.c.mu.Unlock()
	p.prove()
}

// Report says how the provider answered. Call it as soon as that is known: at the
// first content of a stream, or at a failure. A refused request gives its slot
// back, cools the route for everyone and feeds the learned limit.
func (p *Permit) Report(outcome Outcome) {
	p.c.mu.Lock()
	defer p.c.mu.Unlock()
	if p.reported {
		return
	}
	p.reported = true
	p.prove()
	// After any other failure the provider may well have counted the request.
	if outcome.Class.Temporary() || outcome.Class == response.TooLarge || outcome.Class == response.Billing {
		p.refund()
		p.c.noteRefusal(p, &outcome)
	}
	p.c.queueReport(p, &outcome)
}

// Release says that the response has ended, which frees the request's concurrency
// slot. A positive tokens, the usage that the provider reported, replaces the estimate.
func (p *Permit) Release(tokens int) {
	p.c.mu.Lock()
	defer p.c.mu.Unlock()
	if tokens > 0 && !p.refunded && !p.ended {
		p.charge(tokenCount(tokens))
	}
	p.end()
}

// Cancel says that the request was never sent, and gives back all that it took.
// Once the request is known to have arrived, it is the same as Release(0).
func (p *Permit) Cancel() {
	p.c.mu.Lock()
	defer p.c.mu.Unlock()
	p.cancel()
}

func (p *Permit) cancel() {
	if !p.proven && !p.ended {
		p.reported = true
		p.prove()
		p.refund()
	}
	p.end()
}

func (p *Permit) prove() {
	if !p.proven {
		p.proven = true
		change := p.c.correct(p.batch)
		change.proven++
		change.provenAt = time.Now()
	}
}

func (p *Permit) refund() {
	p.refunded = true
	p.charge(0)
	p.batch.requests--
	p.c.correct(p.batch).refunded++
	p.c.outbox.urgent = true
	p.c.nudge()
}

func (p *Permit) charge(tokens int64) {
	if tokens != p.tokens {
		p.batch.charged += tokens - p.tokens
		p.c.correct(p.batch).tokens += tokens - p.tokens
		p.tokens = tokens
	}
}

func (p *Permit) end() {
	if p.ended {
		return
	}
	p.ended = true
	if len(p.batch.slots) > 0 {
		p.c.holds.add(p.batch, -1)
		p.c.nudge()
	}
}
