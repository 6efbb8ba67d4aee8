package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/safetext"
	"github.com/camel-coord/camel-coord/internal/table"
	"github.com/camel-coord/camel-coord/policy"
)

const (
	// storeTimeout bounds a command's reads, so that it answers during an outage too.
	storeTimeout = 2 * time.Second
	eventsShown  = 30
)

// inspection is the state of one task.
type inspection struct {
	*settings
	activity *activity
	routes   []coordinator.Route
	store    coordinator.Health
}

// inspect reaches the store only for routes on which the task has been paced.
func (p *plugin) inspect(ctx context.Context, task string) *inspection {
	history := p.tasks.recall(task)
	in := &inspection{settings: p.tasks.settings(task), activity: history.activity, routes: []coordinator.Route{}}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	for _, r := range history.routes {
		if p.coord.Health().State == "outage" {
			break
		}
		if state, err := p.coord.Route(ctx, r.Provider, r.Model); err == nil {
			in.routes = append(in.routes, state)
		}
	}
	in.store = p.coord.Health()
	return in
}

// sentence says what is happening, why, and until when.
func (in *inspection) sentence() string {
	var text string
	switch {
	case in.invalid != nil:
		text = fmt.Sprintf("Left to the Harness because %v; /camel reset drops it", in.invalid)
	case in.paused():
		text = fmt.Sprintf("Paused until %s; /camel resume ends the pause", clock(in.pausedUntil))
	case !in.layers().Enabled():
		text = "Off: no policy is enabled; /camel preset auto turns one on"
	case in.activity != nil && in.activity.Waiting:
		text = strings.TrimSuffix(in.activity.sentence(), ".")
	default:
		text = "On, with " + describePolicy(in.layers()) + in.lastRoute()
	}
	if in.store.State != "ok" {
		text += fmt.Sprintf("; store %s since %s (%s)", in.store.State, clock(in.store.Since), in.store.Cause)
	}
	return safetext.Line(text + ".")
}

// lastRoute says what the task's next request would meet.
func (in *inspection) lastRoute() string {
	if len(in.routes) == 0 {
		return ""
	}
	r := in.routes[0]
	name := route{r.Provider, r.Model}
	switch {
	case r.CooldownMs > 0:
		return fmt.Sprintf("; %s is cooling down until %s", name, clock(time.Now().Add(time.Duration(r.CooldownMs)*time.Millisecond)))
	case r.Binding != nil:
		return fmt.Sprintf("; %s has used %d of %s", name, r.Binding.Used, describeLimit(*r.Binding))
	}
	return ""
}

type storeStatus struct {
	Name  string    `json:"name"`
	State string    `json:"state"`
	Cause string    `json:"cause,omitempty"`
	Since time.Time `json:"since,omitzero"`
}

func (p *plugin) status(ctx context.Context, task string) (string, error) {
	in := p.inspect(ctx, task)
	status := struct {
		TaskOverride *policy.Patch       `json:"taskOverride"`
		Effective    *policy.Patch       `json:"effective"`
		PausedUntil  *int64              `json:"pausedUntil"`
		Activity     *activity           `json:"activity"`
		Routes       []coordinator.Route `json:"routes"`
		Store        storeStatus         `json:"store"`
		Error        string              `json:"error,omitempty"`
	}{
		TaskOverride: in.override, Activity: in.activity, Routes: in.routes,
		Store: storeStatus{in.store.Store, in.store.State, in.store.Cause, in.store.Since},
	}
	if in.invalid != nil {
		status.Error = in.invalid.Error()
	} else {
		status.Effective = new(in.layers().Effective())
	}
	if in.paused() {
		status.PausedUntil = new(in.pausedUntil.UnixMilli())
	}
	data, err := json.MarshalIndent(status, "", "  ")
	return in.sentence() + "\n" + string(data), err
}

func (p *plugin) quotas(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	quotas, err := p.coord.Quotas(ctx)
	if err != nil {
		return "", fmt.Errorf("cannot read the quotas: %w", err)
	}
	var text strings.Builder
	err = table.Quotas(&text, quotas)
	return strings.TrimSpace(text.String()), err
}

func (p *plugin) events(ctx context.Context, task string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	events, err := p.coord.Events(ctx, coordinator.EventQuery{Task: task, Max: eventsShown})
	if err != nil {
		return "", fmt.Errorf("cannot read the events: %w", err)
	}
	lines := []string{fmt.Sprintf("This task's last events, oldest first: %d.", len(events))}
	for _, e := range events {
		lines = append(lines, table.Event(e))
	}
	return strings.Join(lines, "\n"), nil
}
