package coordinator

import (
	"time"

	"github.com/camel-coord/camel-coord/lua"
	"github.com/camel-coord/camel-coord/policy"
)

// maxOffer is how many of a line's requests one call asks for.
const maxOffer = 256

// line is this process's waiters with equal terms on one route, oldest first.
type line struct {
	id    int64
	route *route
	terms

	first, last *waiter
	length      int
	// unheard is how many of them have not been told what they wait for.
	unheard int

	// timer runs until due, the time that the store named at its own time told.
	timer *time.Timer
	due   time.Time
	told  int64
	// outlook is that of the first waiter.
	outlook outlook

	passedGate bool
	gateOpens  time.Time
}

func (l *line) insert(w *waiter) {
	w.line = l
	w.previous = l.last
	for w.previous != nil && w.previous.since.After(w.since) {
		w.previous = w.previous.previous
	}
	if w.previous == nil {
		w.next, l.first = l.first, w
	} else {
		w.next, w.previous.next = w.previous.next, w
	}
	if w.next == nil {
		l.last = w
	} else {
		w.next.previous = w
	}
	l.length++
	l.unheard++
}

func (l *line) remove(w *waiter) {
	if w.previous == nil {
		l.first = w.next
	} else {
		w.previous.next = w.next
	}
	if w.next == nil {
		l.last = w.previous
	} else {
		w.next.previous = w.previous
	}
	w.previous, w.next = nil, nil
	l.length--
	if w.outlook.Reason == "" {
		l.unheard--
	}
}

// pacing returns the line's own limit, or nil.
func (l *line) pacing() *lua.Pace {
	if l.pace.WindowMs == 0 {
		return nil
	}
	return &l.pace
}

// ask describes the line to the store, and returns the waiters that it speaks for.
func (l *line) ask(now time.Time) (lua.Ask, []*waiter) {
	n := min(l.length, maxOffer)
	ask := lua.Ask{
		Route: l.route.name, Line: l.id, Member: l.member, Pace: l.pacing(),
		Priority: int(l.priority), IgnoresStated: l.ignoresStated,
		Count: n, More: l.length - n,
		Passed: l.passedGate, GateIn: ceilMs(l.gateOpens.Sub(now)),
	}
	if l.patience != unlimitedPatience {
		ask.Patience = &l.patience
	}
	waiters := make([]*waiter, n)
	for i, w := 0, l.first; i < n; i, w = i+1, w.next {
		waiters[i] = w
		setSparse(&ask.Ages, n, i, now.Sub(w.since).Milliseconds())
		setSparse(&ask.Tokens, n, i, w.tokens)
		setSparse(&ask.MaxTokens, n, i, w.maxTokens)
		setSparse(&ask.Tasks, n, i, w.task)
	}
	return ask, waiters
}

// setSparse sets an item of a list that is made only once one is not zero.
func setSparse[T comparable](list *[]T, length, index int, value T) {
	var zero T
	if value == zero {
		return
	}
	if *list == nil {
		*list = make([]T, length)
	}
	(*list)[index] = value
}

// announce tells the waiters what the line now waits for. Those far back hear of it
// only if they have heard nothing yet, so that a long line costs no more per call.
func (l *line) announce(o outlook) {
	l.outlook = o
	for position, w := 0, l.first; w != nil && position < maxOffer; position, w = position+1, w.next {
		l.inform(w, position)
	}
	for position, w := l.length-1, l.last; w != nil && l.unheard > 0; position, w = position-1, w.previous {
		if w.outlook.Reason == "" {
			l.inform(w, position)
		}
	}
}

func (l *line) inform(w *waiter, position int) {
	o := l.outlook
	if o.Reason == "" {
		return
	}
	if w.outlook.Reason == "" {
		l.unheard--
	}
	o.Ahead += position
	if o.Limit != nil && o.Limit.Unit == policy.Requests {
		o.For += fromMs(o.Limit.WindowMs) * time.Duration(int64(position)/o.Limit.Limit)
	}
	o.firm = o.firm && (position == 0 || o.Reason == ReasonCooldown)
	w.outlook = o
	w.wake()
}

// schedule makes the line ask again after d.
func (c *Coordinator) schedule(l *line, d time.Duration) {
	l.due = time.Now().Add(d)
	if l.timer != nil {
		l.timer.Reset(d)
		return
	}
	l.timer = time.AfterFunc(d, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.markDirty(l.route)
	})
}

// unqueue notes that the line holds no place in the store, and drops it if empty.
func (c *Coordinator) unqueue(l *line) {
	delete(c.queued, l.id)
	l.outlook = outlook{}
	if l.timer != nil {
		l.timer.Stop()
	}
	if l.length == 0 && l.route.lines[l.terms] == l {
		delete(l.route.lines, l.terms)
		l.route.newest = nil
	}
}
