package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/internal/safetext"
	"github.com/camel-coord/camel-coord/internal/table"
	"github.com/camel-coord/camel-coord/policy"
)

const (
	usage        = "status | explain | preset NAME | set JSON | off | reset | pause [10m] | resume | quotas | events"
	defaultPause = 10 * time.Minute
)

type commandParams struct {
	Task     string `json:"task"`
	Verb     string `json:"verb"`
	Argument string `json:"argument"`
	// API marks a call of ctx.camel.
	API bool `json:"api"`
	// Logged is false on a host that has no command service to log the result.
	Logged bool `json:"logged"`
}

type commandReply struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
	// IfUnlogged is set for a change that holds even if the Harness does not log
	// it. It is the warning for that case.
	IfUnlogged string `json:"ifUnlogged,omitempty"`
}

// command answers /camel. It changes nothing itself: a change takes effect when
// the shim finds its text in the session log and sends it back as a record.
func (p *plugin) command(ctx context.Context, params commandParams) commandReply {
	text, err := p.run(ctx, &params)
	if err != nil {
		return commandReply{Kind: "error", Text: expandable(fmt.Sprintf("%.300s", safetext.Line(err.Error())))}
	}
	reply := commandReply{Kind: "success", Text: expandable(text)}
	if record := recordOfVerb[params.Verb]; record == controlRecord || record == configRecord && !params.Logged {
		reply.IfUnlogged = consoleLine(fmt.Sprintf("/camel %s could not be saved in the session, so it holds only while the task stays open.", params.Verb))
	}
	return reply
}

func (p *plugin) run(ctx context.Context, params *commandParams) (string, error) {
	s := p.tasks.settings(params.Task)
	if params.Argument != "" && !slices.Contains([]string{"set", "preset", "pause"}, params.Verb) {
		return "", errors.New("usage: /camel " + usage)
	}
	switch params.Verb {
	case "", "status":
		return p.status(ctx, params.Task)
	case "explain":
		return p.inspect(ctx, params.Task).sentence(), nil
	case "quotas":
		return p.quotas(ctx)
	case "events":
		return p.events(ctx, params.Task)
	case "set":
		patch, err := policy.ParsePatch([]byte(params.Argument))
		if err != nil {
			return "", fmt.Errorf("nothing changed: %w", err)
		}
		return params.merge(s, patch, "Updated")
	case "preset":
		patch, ok := policy.Preset(params.Argument)
		if !ok {
			return "", errors.New("the presets are " + strings.Join(policy.PresetNames(), ", "))
		}
		return params.merge(s, patch, "Preset "+params.Argument)
	case "off":
		return params.off(s)
	case "reset":
		return params.store(s, nil, "Override dropped")
	case "pause":
		return pause(params.Argument)
	case "resume":
		return withRecord("Resumed: "+describePolicy(s.layers())+".", controlRecord, control{Version: recordVersion})
	}
	return "", errors.New("usage: /camel " + usage)
}

func (c *commandParams) merge(s *settings, patch policy.Patch, what string) (string, error) {
	if s.override != nil {
		patch = s.override.Merge(patch)
	}
	return c.store(s, &patch, what)
}

// off keeps the task's other settings for later, unless they are what is wrong.
func (c *commandParams) off(s *settings) (string, error) {
	if text, err := c.merge(s, policy.Off(), "Off"); err == nil {
		return text, nil
	}
	return c.store(s, new(policy.Off()), "Off")
}

func (c *commandParams) store(s *settings, override *policy.Patch, what string) (string, error) {
	next := settings{inherited: s.inherited, override: override}
	if err := next.layers().Validate(); err != nil {
		return "", fmt.Errorf("nothing changed: %w", err)
	}
	summary := what + ": " + describePolicy(next.layers())
	if s.paused() {
		summary += "; paused until " + clock(s.pausedUntil)
	}
	record := config{Version: recordVersion, Override: override, Source: "command"}
	if c.API {
		record.Source = "api"
	}
	return withRecord(summary+".", configRecord, record)
}

func pause(argument string) (string, error) {
	length := defaultPause
	if argument != "" {
		var err error
		if length, err = time.ParseDuration(argument); err != nil || length < time.Millisecond {
			return "", errors.New("a pause is a positive number with ms, s, m or h, such as 30s")
		}
	}
	until := time.Now().Add(length)
	summary := fmt.Sprintf("Paused for %s, until %s: this task is left to the Harness.", table.Duration(length), clock(until))
	return withRecord(summary, controlRecord, control{Version: recordVersion, PausedUntil: new(until.UnixMilli())})
}

// describePolicy says in a few words what the layers do on a route that none of them names.
func describePolicy(layers policy.Layers) string {
	if !layers.Enabled() {
		return "no pacing and no retries"
	}
	p := layers.For("", "")
	pacing, retries := "no pacing", "no retries"
	switch {
	case p.Adaptive.Enabled:
		pacing = fmt.Sprintf("pacing to a learned limit (%s)", p.Adaptive.Strategy)
	case p.Throttle.Enabled:
		pacing = fmt.Sprintf("pacing to %d per %s", p.Throttle.MaxRequests, table.Duration(p.Throttle.Window))
	case pacesNamedRoutes(layers):
		pacing = "pacing on the listed routes"
	}
	if p.Retry.Enabled && p.Retry.Mode == policy.Bounded {
		retries = fmt.Sprintf("up to %d retries", p.Retry.MaxRetries)
	} else if p.Retry.Enabled {
		retries = "unlimited retries"
	}
	return pacing + " and " + retries
}

// pacesNamedRoutes reports whether, retries aside, anything is on.
func pacesNamedRoutes(layers policy.Layers) bool {
	noRetry, _ := policy.ParsePatch([]byte(`{"retry":{"enabled":false}}`))
	return append(slices.Clip(layers), noRetry).Enabled()
}
