package fakeprovider

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Options configures a [Provider]. The zero value accepts everything.
type Options struct {
	Limits Limits
	// Steps is the number of requests that an agent's turn takes: all but the
	// last are answered with a call of the Harness's glob tool.
	Steps int
	// Hold keeps each accepted response open this long after its first chunk.
	Hold time.Duration
	// Script may answer a call in place of the judge, by returning non-nil. It
	// runs on the request's goroutine, and may block.
	Script func(Call) *Answer
}

// FinalText is the last text of every turn.
const FinalText = "All done."

// Answer is a scripted response, sent as it stands. The judge does not count it.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Provider serves OpenAI's chat completions, streamed or not, at any path that
// ends in /chat/completions.
type Provider struct {
	*Judge
	options Options

	mu      sync.Mutex
	queue   []*Answer
	calls   []Call
	changed chan struct{}
}

// New returns a provider, to be served with httptest.NewServer or the like.
func New(options Options) *Provider {
	return &Provider{Judge: NewJudge(options.Limits), options: options, changed: make(chan struct{})}
}

// Enqueue scripts the answers to the next calls. Title calls take none, since
// they race with a task's first step.
func (p *Provider) Enqueue(answers ...*Answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = append(p.queue, answers...)
}

// Calls returns every call that has been answered or has begun to be, in that order.
func (p *Provider) Calls() []Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

// Await blocks until done is true of the calls so far, or ctx ends.
func (p *Provider) Await(ctx context.Context, done func([]Call) bool) error {
	for {
		p.mu.Lock()
		calls, changed := slices.Clip(p.calls), p.changed
		p.mu.Unlock()
		if done(calls) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/chat/completions") {
		http.NotFound(w, r)
		return
	}
	call, err := readCall(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	answer := p.scripted(call)
	if answer == nil {
		arrival := p.Arrive(call.Tokens)
		if arrival.Accepted() {
			defer p.Leave()
			p.record(call, http.StatusOK)
			p.complete(r.Context(), w, call)
			return
		}
		answer = Refusal(arrival.Refused, arrival.RetryAfter)
	}
	p.record(call, answer.Status)
	w.Header().Set("Content-Type", "application/json")
	for name, values := range answer.Header {
		w.Header()[http.CanonicalHeaderKey(name)] = values
	}
	w.WriteHeader(answer.Status)
	_, _ = io.WriteString(w, answer.Body)
}

func (p *Provider) scripted(call Call) *Answer {
	if p.options.Script != nil {
		if answer := p.options.Script(call); answer != nil {
			return answer
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if call.Title || len(p.queue) == 0 {
		return nil
	}
	answer := p.queue[0]
	p.queue = p.queue[1:]
	return answer
}

func (p *Provider) record(call Call, status int) {
	call.Status = status
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = append(p.calls, call)
	close(p.changed)
	p.changed = make(chan struct{})
}
