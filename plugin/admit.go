package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/creachadair/jrpc2"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

// imageTokens stands for an image until the reported usage replaces the estimate.
const imageTokens = 1000

type admitParams struct {
	Task string `json:"task"`
	route
	Purpose   string `json:"purpose"`
	TextBytes int    `json:"textBytes"`
	Images    int    `json:"images"`
	MaxTokens int    `json:"maxTokens"`
	// Since is when the shim first asked, in Unix milliseconds.
	Since int64 `json:"since"`
	// Resent marks a call that an earlier child was serving when it died.
	Resent bool `json:"resent"`
}

func (a *admitParams) priority() coordinator.Priority {
	switch a.Purpose {
	case "":
		return coordinator.Normal
	case "session-title":
		return coordinator.Background
	}
	return coordinator.Fragile
}

// callParams names a model call by the id of the admit that let it through.
type callParams struct {
	Call json.Number `json:"call"`
}

// admit returns when a model call may go. It returns nil for a call that is left to the Harness.
func (p *plugin) admit(ctx context.Context, params admitParams) (*callParams, error) {
	wait := &visibleWait{plugin: p, params: &params, start: time.Now()}
	permit, err := p.acquire(ctx, &params, wait.update)
	wait.end(permit != nil)
	if permit == nil {
		if err != nil && ctx.Err() == nil {
			p.console.sayOnce(fmt.Sprintf("Requests to %.100s go unpaced: %v.", params.route, err))
		}
		return nil, nil
	}
	call := json.Number(jrpc2.InboundRequest(ctx).ID())
	if !p.permits.add(ctx, call, heldPermit{permit, params.Provider}) {
		return nil, nil
	}
	return &callParams{call}, nil
}

// acquire waits under the task's policy, and starts again from the same place in
// line if that changes. It returns no permit and no error once the policy is off.
func (p *plugin) acquire(ctx context.Context, params *admitParams, onWait func(coordinator.Wait)) (*coordinator.Permit, error) {
	for {
		current := p.tasks.settings(params.Task).policy(params.route)
		if !current.Enabled() {
			return nil, nil
		}
		p.tasks.remember(params.Task, func(h *history) { h.used(params.route) })
		unchanged, stop := p.tasks.while(ctx, params.Task, func(s *settings) bool {
			return reflect.DeepEqual(s.policy(params.route), current)
		})
		permit, err := p.coord.Acquire(unchanged, coordinator.Request{
			Provider: params.Provider, Model: params.Model, Task: params.Task, Policy: current,
			Tokens: policy.EstimateTokens(params.TextBytes) + params.Images*imageTokens, MaxTokens: params.MaxTokens,
			Priority: params.priority(), Since: time.UnixMilli(params.Since),
			OnWait:  onWait,
			OnQuota: func(event coordinator.Event) { go p.note(params.Task, quotaSentence(event)) },
		})
		stop()
		if err == nil || !errors.Is(context.Cause(unchanged), errPolicyChanged) {
			return permit, err
		}
	}
}
