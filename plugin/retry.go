package plugin

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

// A takeover is three calls, because the shim has a part to play between them:
// triage, then the Harness's own retry; plan, then llm/retry; backoff, then
// llm/retry-started.

// policyKey keeps our retries apart from the Harness's, which numbers them per key.
const policyKey = "camel-coord:v1"

// The Harness's failure codes that matter here.
const (
	codeRateLimit = "RATE_LIMIT"
	codeOverflow  = "CONTEXT_WINDOW_EXCEEDED"
)

// failedCall is a task's request that failed.
type failedCall struct {
	Task string `json:"task"`
	route
	answer
}

// diagnosis is a failedCall as the task's policy sees it.
type diagnosis struct {
	retry   policy.Retry
	verdict response.Verdict
	// codes are those under which retry.codes may list the failure, the truest first.
	// There are none for a "rate limit" that waiting cannot cure.
	codes []string
}

func (p *plugin) diagnose(f *failedCall) diagnosis {
	d := diagnosis{retry: p.tasks.settings(f.Task).policy(f.route).Retry}
	if f.Failure == nil || !d.retry.Enabled {
		return diagnosis{}
	}
	d.verdict = f.verdict(f.Provider)
	hopeless := d.verdict.Class == response.Billing || d.verdict.Class == response.TooLarge
	switch {
	case d.verdict.Class.Temporary():
		d.codes = []string{codeRateLimit, f.Failure.Code}
	case !hopeless || f.Failure.Code != codeRateLimit:
		d.codes = []string{f.Failure.Code}
	}
	return d
}

func allows(retry policy.Retry, codes []string, attempt int) bool {
	return slices.ContainsFunc(codes, func(code string) bool { return retry.Allows(code, attempt) })
}

type triageReply struct {
	HarnessFirst bool `json:"harnessFirst"`
}

// triage returns nil for a failure that stays on the Harness's path. The Harness
// goes first with ours too, unless its wrong code would make it do harm.
func (p *plugin) triage(_ context.Context, f failedCall) *triageReply {
	p.triaged.Store(true)
	switch d := p.diagnose(&f); {
	case d.retry.Enabled && len(d.codes) == 0:
		return &triageReply{HarnessFirst: false} // it would retry what cannot succeed
	case !allows(d.retry, d.codes, 1):
		return nil
	default: // it would compact the conversation over a limit on tokens per minute
		return &triageReply{HarnessFirst: !d.verdict.Class.Temporary() || f.Failure.Code != codeOverflow}
	}
}

// retryEvent is our part of an llm/retry event. The shim adds the Harness's own fields.
type retryEvent struct {
	RetryID    string `json:"retryId"`
	Retry      int    `json:"retry"`
	PolicyKey  string `json:"policyKey"`
	Mode       string `json:"mode"`
	MaxRetries int    `json:"maxRetries,omitempty"`
	DelayMs    int64  `json:"delayMs"`
}

// backoff is one retry's wait. The shim holds it, so that a new child can resume it.
type backoff struct {
	Task string `json:"task"`
	route
	Codes   []string  `json:"codes"`
	Attempt int       `json:"attempt"`
	Until   time.Time `json:"until"`
	Resent  bool      `json:"resent,omitempty"`
}

type planParams struct {
	failedCall
	LogReadable bool `json:"logReadable"`
	// Previous is our last llm/retry of this step, as the log has it.
	Previous retryEvent `json:"previous"`
}

type planReply struct {
	Event   retryEvent `json:"event"`
	Backoff backoff    `json:"backoff"`
}

// plan returns nil if the original failure is to stand.
func (p *plugin) plan(_ context.Context, params planParams) *planReply {
	d := p.diagnose(&params.failedCall)
	if !allows(d.retry, d.codes, 1) || !params.Failure.loggable() {
		return nil
	}
	if !params.LogReadable {
		p.console.sayOnce("This Harness does not show its session log, so retries cannot be taken over. Pacing goes on.")
		return nil
	}
	wait := backoff{Task: params.Task, route: params.route, Codes: d.codes, Attempt: params.Previous.Retry + 1}
	if !allows(d.retry, d.codes, wait.Attempt) {
		p.exhausted(&wait)
		return nil
	}

	delay := d.retry.Delay(wait.Attempt, d.verdict.Wait, d.verdict.HasWait)
	wait.Until = time.Now().Add(delay)
	event := retryEvent{RetryID: params.Previous.RetryID, Retry: wait.Attempt, PolicyKey: policyKey, Mode: "always", DelayMs: delay.Milliseconds()}
	if event.RetryID == "" {
		event.RetryID = "camel-" + rand.Text()
	}
	if d.retry.Mode == policy.Bounded {
		event.Mode, event.MaxRetries = "normal", d.retry.MaxRetries
	}
	return &planReply{event, wait}
}

// loggable reports whether the Harness's rules for llm/retry accept the failure.
func (f *failure) loggable() bool {
	return f.Message != "" && f.Code != "" && (f.Status == 0 || f.Status >= 100 && f.Status <= 599)
}

// backoff waits, and reports whether the retry is still wanted.
func (p *plugin) backoff(ctx context.Context, wait backoff) bool {
	scheduled := wait.activity(coordinator.EventRetryScheduled)
	scheduled.Waiting, scheduled.Reason, scheduled.DeadlineMs = true, coordinator.ReasonRetry, wait.Until.UnixMilli()
	if wait.Resent {
		p.setActivity(wait.Task, scheduled)
	} else {
		p.record(wait.Task, scheduled)
		p.console.say(scheduled.sentence())
	}

	eligible, stop := p.tasks.while(ctx, wait.Task, func(s *settings) bool {
		return allows(s.policy(wait.route).Retry, wait.Codes, wait.Attempt)
	})
	defer stop()
	request := coordinator.Request{Provider: wait.Provider, Model: wait.Model, Task: wait.Task}
	if p.coord.Backoff(eligible, request, time.Until(wait.Until)) == nil && eligible.Err() == nil {
		return true
	}
	if ctx.Err() == nil && allows(p.tasks.settings(wait.Task).policy(wait.route).Retry, wait.Codes, 1) {
		p.exhausted(&wait)
	} else {
		p.record(wait.Task, wait.activity(coordinator.EventCancelled))
	}
	return false
}

func (b *backoff) activity(kind coordinator.EventKind) *activity {
	return &activity{Kind: kind, route: b.route, Attempt: b.Attempt, ReasonCode: b.Codes[0]}
}

// record shows a step of a takeover in /camel status and in the account's events.
func (p *plugin) record(task string, a *activity) {
	p.setActivity(task, a)
	event := coordinator.Event{Kind: a.Kind, Task: task, Provider: a.Provider, Model: a.Model, Detail: a.ReasonCode}
	if a.Attempt > 0 {
		event.Detail = fmt.Sprintf("retry %d after %s", a.Attempt, a.ReasonCode)
	}
	if a.Waiting {
		event.WaitMs = max(0, a.DeadlineMs-time.Now().UnixMilli())
	}
	p.coord.Record(event)
}

func (p *plugin) exhausted(wait *backoff) {
	p.record(wait.Task, wait.activity(coordinator.EventExhausted))
	p.console.say(fmt.Sprintf("Giving up on %s: retry %d would exceed retry.maxRetries.", wait.route, wait.Attempt))
}

func (p *plugin) retried(wait backoff) {
	p.record(wait.Task, wait.activity(coordinator.EventRetryStarted))
}

func (p *plugin) delegated(f failedCall) {
	p.record(f.Task, &activity{Kind: coordinator.EventDelegated, route: f.route, ReasonCode: f.Failure.Code})
}

type abandonedParams struct {
	backoff
	Cause string `json:"cause"`
}

func (p *plugin) abandoned(params abandonedParams) {
	p.record(params.Task, params.activity(coordinator.EventCancelled))
	p.console.say(fmt.Sprintf("Not retrying %s, because the retry could not be logged: %.200s", params.route, params.Cause))
}

// unheard handles a failure that the Harness never offered to the shim.
func (p *plugin) unheard(f failedCall) {
	if d := p.diagnose(&f); !p.triaged.Load() && allows(d.retry, d.codes, 1) {
		p.console.sayOnce("This Harness does not pass failed requests to plugins, so retries cannot be taken over. Pacing goes on.")
	}
}
