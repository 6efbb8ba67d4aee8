package plugin

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/safetext"
)

// noteAfter is the longest wait that leaves no line.
const noteAfter = 2 * time.Second

// note leaves one line on stderr and one in the task's session.
func (p *plugin) note(task, text string) {
	p.console.say(text)
	_ = p.server.Notify(context.Background(), "note", map[string]string{"task": task, "text": expandable(safetext.Line(text))})
}

// expandable lets the web UI show all of a long line. It cuts a card short, and
// opens only one that holds a newline.
func expandable(text string) string {
	const fits = 80
	if len(text) > fits && !strings.Contains(text, "\n") {
		return text + "\n"
	}
	return text
}

func quotaSentence(e coordinator.Event) string {
	name := route{e.Provider, e.Model}
	switch {
	case e.Limit == 0:
		return fmt.Sprintf("The quota of %s changed: %s.", name, e.Detail)
	case e.Previous == 0:
		return fmt.Sprintf("The limit of %s is now %d: %s.", name, e.Limit, e.Detail)
	}
	return fmt.Sprintf("The limit of %s went from %d to %d: %s.", name, e.Previous, e.Limit, e.Detail)
}

// visibleWait shows one request's wait in /camel, and notes it once if it is long.
type visibleWait struct {
	plugin *plugin
	params *admitParams
	start  time.Time

	mu     sync.Mutex
	latest *activity
	timer  *time.Timer
	noted  bool
}

func (w *visibleWait) update(wait coordinator.Wait) {
	if w.params.priority() == coordinator.Background {
		return // a late title holds nothing up, and must not hide the task's own wait
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.latest = waitActivity(w.params.route, wait)
	w.plugin.setActivity(w.params.Task, w.latest)

	// Note at once a wait that is known to be long; any other when it has become so.
	due := noteAfter - time.Since(w.start)
	if wait.For > due {
		due = 0
	}
	if w.timer != nil {
		w.timer.Reset(due)
	} else if !w.params.Resent {
		w.timer = time.AfterFunc(due, w.note)
	}
}

func (w *visibleWait) note() {
	w.mu.Lock()
	latest, noted := w.latest, w.noted
	w.noted = true
	w.mu.Unlock()
	if !noted {
		w.plugin.note(w.params.Task, latest.sentence())
	}
}

func (w *visibleWait) end(granted bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.noted = true
	if w.timer != nil {
		w.timer.Stop()
	}
	if w.latest == nil {
		return
	}
	over := &activity{Kind: coordinator.EventCancelled, route: w.params.route}
	if granted {
		over.Kind, over.Reason, over.Limit = w.latest.Kind, w.latest.Reason, w.latest.Limit
	}
	w.plugin.setActivity(w.params.Task, over)
}

func (p *plugin) setActivity(task string, a *activity) {
	p.tasks.remember(task, func(h *history) { h.activity = a })
}
