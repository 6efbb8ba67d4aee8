package coordinator

import (
	"encoding/json"
	"time"

	"github.com/camel-coord/camel-coord/adaptive"
	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/lua"
	"github.com/camel-coord/camel-coord/policy"
)

type learnerKey struct {
	route    lua.Route
	strategy policy.Strategy
	windowMs int64
}

// learner turns a route's observations into one compare-and-set. If another process
// wins it, the observations are applied again to the state that won.
type learner struct {
	key     learnerKey
	stored  lua.Versioned
	lessons []lesson
	// commit is the result of the lessons, and notices are due once it is stored.
	commit  *lua.Commit
	notices []notice
}

type lesson struct {
	adaptive.Observation
	permit *Permit
}

// notice is a quota event, and the callback of the request that caused it.
type notice struct {
	event   Event
	deliver func(Event)
}

// learn takes in a reply's outcomes and commits, and returns the callbacks to make.
func (c *Coordinator) learn(r *round, reply *lua.Reply) []notice {
	var notices []notice
	for i, l := range r.commits {
		l.stored, l.commit = reply.Commits[i].Versioned, nil
		if reply.Commits[i].Stored {
			notices = append(notices, l.notices...)
			l.lessons = nil
			c.refreshSnapshot(l.key.route)
		}
	}
	for i, rep := range r.reports {
		outcome, observed := &r.call.Outcomes[i], &reply.Outcomes[i]
		for _, index := range observed.News {
			stated := outcome.Stated[index]
			usage := Usage{Source: Stated, Unit: stated.Unit, Limit: stated.Limit, WindowMs: stated.WindowMs, Pool: stated.Pool}
			notices = append(notices, rep.permit.notice(Event{Detail: usage.String()}))
		}
		if outcome.Temporary || len(observed.News) > 0 {
			c.refreshSnapshot(outcome.Route)
		}
		if outcome.Learn {
			c.observe(rep, observed, reply.Now)
		}
	}
	for key, l := range c.learners {
		if l.conclude(); l.commit == nil {
			delete(c.learners, key)
		}
	}
	callbacks := notices[:0]
	for _, n := range notices {
		c.record(n.event)
		if n.deliver != nil {
			callbacks = append(callbacks, n)
		}
	}
	return callbacks
}

func (c *Coordinator) refreshSnapshot(name lua.Route) {
	if r := c.routes[name]; r != nil {
		r.snapshotDue = time.Time{}
	}
}

func (c *Coordinator) observe(rep *report, observed *lua.Observed, storeNow int64) {
	key := learnerKey{rep.Route, rep.Pace.Strategy, rep.Pace.WindowMs}
	l := c.learners[key]
	if l == nil {
		l = &learner{key: key}
		c.learners[key] = l
	}
	o := adaptive.Observation{
		Now: storeNow, GrantedAt: rep.Granted,
		InWindow: observed.InWindow, Admitted: observed.Admitted, Waiting: observed.Waiting, Known: observed.Known,
	}
	if rep.Class == string(response.OK) {
		o.Successes = rep.Count
	} else {
		o.Refused, o.HasWait = true, rep.WaitMs != nil
	}
	l.stored = observed.Versioned
	l.lessons = append(l.lessons, lesson{o, rep.permit})
	c.telemetry.admitted(rep.Route, observed.Admitted)
}

// conclude applies the lessons to the stored state, and sets commit if that changes it.
func (l *learner) conclude() {
	var before adaptive.State
	if l.stored.State != "" && json.Unmarshal([]byte(l.stored.State), &before) != nil {
		before = adaptive.State{} // unreadable state is learned again
	}
	state := before
	l.commit, l.notices = nil, nil
	for _, lesson := range l.lessons {
		next, note := adaptive.Next(state, lesson.Observation, *lesson.permit.learning)
		if note != "" {
			event := Event{Limit: int64(next.Limit), Previous: int64(state.Limit), Detail: note}
			l.notices = append(l.notices, lesson.permit.notice(event))
		}
		state = next
	}
	if state == before {
		return
	}
	text, _ := json.Marshal(state) // plain numbers cannot fail
	l.commit = &lua.Commit{
		Route: l.key.route, Pace: l.lessons[0].permit.line.pacing(), Version: l.stored.Version,
		Limit: state.Limit, Known: state.Known, State: string(text),
	}
}

func (p *Permit) notice(e Event) notice {
	e.Kind = EventQuota
	return notice{p.event(e), p.onQuota}
}

func (c *Coordinator) hasCommits() bool { return len(c.learners) > 0 }

func (c *Coordinator) takeCommits() (learners []*learner, commits []lua.Commit) {
	for _, l := range c.learners {
		learners, commits = append(learners, l), append(commits, *l.commit)
	}
	return learners, commits
}
