package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/camel-coord/camel-coord/policy"
)

// errPolicyChanged ends a wait that the task's new settings no longer call for.
var errPolicyChanged = errors.New("the task's policy changed")

// task is one Harness session.
type task struct {
	stored
	parentID string
	// parent is kept after the Harness drops it, so that a subagent which outlives
	// its parent goes on with the last settings.
	parent *task
	// resolved caches the settings. Any task's change clears it.
	resolved *settings
	history
}

// settings is everything that bears on a task's policy at one moment.
type settings struct {
	// inherited is the defaults and, for a subagent, its ancestors' overrides.
	inherited   policy.Layers
	override    *policy.Patch
	pausedUntil time.Time
	// invalid says why the task is left to the Harness, if it is.
	invalid error
}

func (s *settings) layers() policy.Layers {
	if s.override == nil {
		return s.inherited
	}
	return append(slices.Clip(s.inherited), *s.override)
}

func (s *settings) paused() bool { return time.Now().Before(s.pausedUntil) }

// policy returns the zero policy for a task that is left to the Harness.
func (s *settings) policy(r route) policy.Policy {
	if s.invalid != nil || s.paused() {
		return policy.Policy{}
	}
	return s.layers().For(r.Provider, r.Model)
}

// watcher is a running wait, and the condition under which it goes on.
type watcher struct {
	task   string
	holds  func(*settings) bool
	cancel context.CancelCauseFunc
}

// tasks holds every session that the shim has announced. Any other id, such as
// that of a model call made outside a session, has the defaults.
type tasks struct {
	defaults policy.Patch

	mu       sync.Mutex
	byID     map[string]*task
	watchers map[*watcher]struct{}
}

func newTasks() *tasks {
	return &tasks{byID: map[string]*task{}, watchers: map[*watcher]struct{}{}}
}

type taskParams struct {
	Task    string            `json:"task"`
	Parent  string            `json:"parent"`
	Records map[string]string `json:"records"`
}

func (ts *tasks) update(params taskParams) {
	records := readStored(params.Records)
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t := ts.byID[params.Task]
	if t == nil {
		t = &task{}
		ts.byID[params.Task] = t
	}
	t.stored, t.parentID = records, params.Parent

	for _, other := range ts.byID {
		if parent := ts.byID[other.parentID]; parent != nil && !parent.descendsFrom(other) {
			other.parent = parent
		}
		other.resolved = nil
	}
	for w := range ts.watchers {
		ts.check(w)
	}
}

func (t *task) descendsFrom(ancestor *task) bool {
	return t != nil && (t == ancestor || t.parent.descendsFrom(ancestor))
}

func (ts *tasks) forget(params taskParams) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	delete(ts.byID, params.Task)
}

func (ts *tasks) settings(id string) *settings {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.resolve(ts.byID[id])
}

func (ts *tasks) resolve(t *task) *settings {
	if t == nil {
		return &settings{inherited: policy.Layers{ts.defaults}}
	}
	if t.resolved != nil {
		return t.resolved
	}
	parent := ts.resolve(t.parent)
	s := &settings{inherited: parent.layers(), override: t.override, pausedUntil: t.pausedUntil, invalid: parent.invalid}
	if parent.pausedUntil.After(s.pausedUntil) {
		s.pausedUntil = parent.pausedUntil
	}
	err := t.unreadable
	if t.override != nil {
		err = s.layers().Validate() // the defaults may have changed since it was stored
	}
	if err != nil {
		s.invalid = fmt.Errorf("the stored override is invalid: %w", err)
	}
	t.resolved = s
	return s
}

// while returns a context that ends, with errPolicyChanged as its cause, as soon
// as holds is false of the task's settings.
func (ts *tasks) while(ctx context.Context, id string, holds func(*settings) bool) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watcher{id, holds, cancel}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.watchers[w] = struct{}{}
	ts.check(w)
	return ctx, func() {
		cancel(nil)
		ts.mu.Lock()
		defer ts.mu.Unlock()
		delete(ts.watchers, w)
	}
}

func (ts *tasks) check(w *watcher) {
	if !w.holds(ts.resolve(ts.byID[w.task])) {
		w.cancel(errPolicyChanged)
	}
}

// remember edits the history of a task, if it is known.
func (ts *tasks) remember(id string, edit func(*history)) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t := ts.byID[id]; t != nil {
		edit(&t.history)
	}
}

// recall returns a copy of a task's history.
func (ts *tasks) recall(id string) (h history) {
	ts.remember(id, func(current *history) {
		h = *current
		h.routes = slices.Clone(h.routes)
	})
	return h
}
