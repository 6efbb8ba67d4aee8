// Package camelhttp lets any Go HTTP client share an account's quota. Its
// [Transport] waits for a slot before each model call, tells the fleet how the
// provider answered, and tries again after a refusal that waiting can cure.
package camelhttp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

// rateLimit is the entry of [policy.Retry.Codes] that covers temporary refusals.
const rateLimit = "RATE_LIMIT"

// ErrNotAdmitted wraps the error of a request that the coordinator did not let out.
var ErrNotAdmitted = errors.New("not admitted")

// Transport is an [http.RoundTripper] that paces model calls: POST requests that
// name a model in OpenAI's, Anthropic's or Gemini's way. Others pass unpaced.
//
// A POST's body is held in memory, so that it can be sent again. A response is
// streamed, and keeps its slot until it is read to its end or closed, or the
// request's context ends.
type Transport struct {
	Coordinator *coordinator.Coordinator
	// Provider is the name that teammates use for it. Empty means the request's host.
	Provider string
	// Policy returns a route's policy, as [policy.Layers.For] does. Nil means [policy.Auto].
	Policy func(provider, model string) policy.Policy
	// Base sends the requests. Nil means [http.DefaultTransport].
	Base http.RoundTripper
}

// Caller says on whose behalf a request is made. See [coordinator.Request].
type Caller struct {
	Member, Task string
}

type callerKey struct{}

// WithCaller returns a context whose requests are made on behalf of caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// RoundTrip implements [http.RoundTripper]. A refusal that is not retried is
// returned as the provider sent it.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodPost || req.Body == nil {
		return t.base().RoundTrip(req)
	}
	body, err := readBody(req)
	if err != nil {
		return nil, fmt.Errorf("read the request's body: %w", err)
	}
	ask := t.describe(req, body)
	if ask.Model == "" || !ask.Policy.Enabled() {
		return t.base().RoundTrip(withBody(req, body))
	}
	for attempt := 1; ; attempt++ {
		resp, answer, err := t.send(withBody(req, body), ask)
		if err != nil {
			return nil, err
		}
		retry := ask.Policy.Retry
		if resp.StatusCode >= http.StatusMultipleChoices || retry.Allows(rateLimit, attempt) {
			answer.holdOpening()
		}
		verdict := answer.verdict()
		delay, again := t.planRetry(req.Context(), ask, verdict, attempt)
		if !again {
			return resp, nil
		}
		_ = resp.Body.Close()
		if err := t.backOff(req.Context(), ask, verdict, delay); err != nil {
			return nil, err
		}
	}
}

func (t *Transport) base() http.RoundTripper { return cmp.Or(t.Base, http.DefaultTransport) }

func (t *Transport) describe(req *http.Request, body string) coordinator.Request {
	call := parseCall(req.URL.Path, req.Header, body)
	caller, _ := req.Context().Value(callerKey{}).(Caller)
	ask := coordinator.Request{
		Provider: cmp.Or(t.Provider, req.URL.Hostname()), Model: call.model,
		Member: caller.Member, Task: caller.Task,
		Tokens: call.tokens, MaxTokens: call.maxTokens,
		Policy: policy.Auto(),
	}
	if t.Policy != nil {
		ask.Policy = t.Policy(ask.Provider, ask.Model)
	}
	return ask
}

// send makes one attempt. The body that it returns owns the permit.
func (t *Transport) send(req *http.Request, ask coordinator.Request) (*http.Response, *watchedBody, error) {
	// Base then negotiates an encoding that it decodes, and the usage is readable.
	req.Header.Del("Accept-Encoding")
	permit, err := t.Coordinator.Acquire(req.Context(), ask)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrNotAdmitted, err)
	}
	resp, err := t.base().RoundTrip(req)
	if err != nil {
		if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
			permit.Cancel()
		} else {
			permit.Release(0) // the provider may have counted it
		}
		return nil, nil, err
	}
	permit.Arrived()
	answer := watch(req.Context(), resp.Body, permit, response.Response{
		Provider: ask.Provider, Host: req.URL.Hostname(),
		Status: resp.StatusCode, Header: resp.Header.Clone(), At: time.Now(),
	})
	resp.Body = answer
	return resp, answer, nil
}

// planRetry says whether retry number attempt follows, and after how long.
func (t *Transport) planRetry(ctx context.Context, ask coordinator.Request, verdict response.Verdict, attempt int) (time.Duration, bool) {
	retry := ask.Policy.Retry
	if !verdict.Class.Temporary() || !retry.Allows(rateLimit, 1) {
		return 0, false
	}
	delay := retry.Delay(attempt, verdict.Wait, verdict.HasWait)
	deadline, limited := ctx.Deadline()
	if !retry.Allows(rateLimit, attempt) || limited && time.Until(deadline) <= delay {
		t.record(coordinator.EventExhausted, ask, verdict, 0)
		return 0, false
	}
	return delay, true
}

func (t *Transport) backOff(ctx context.Context, ask coordinator.Request, verdict response.Verdict, delay time.Duration) error {
	t.record(coordinator.EventRetryScheduled, ask, verdict, delay)
	if err := t.Coordinator.Backoff(ctx, ask, delay); err != nil {
		return fmt.Errorf("%w: %w", ErrNotAdmitted, err)
	}
	t.record(coordinator.EventRetryStarted, ask, verdict, 0)
	return nil
}

func (t *Transport) record(kind coordinator.EventKind, ask coordinator.Request, verdict response.Verdict, wait time.Duration) {
	t.Coordinator.Record(coordinator.Event{
		Kind: kind, Member: ask.Member, Task: ask.Task, Provider: ask.Provider, Model: ask.Model,
		WaitMs: wait.Milliseconds(), Detail: string(verdict.Class),
	})
}

func readBody(req *http.Request) (string, error) {
	defer req.Body.Close()
	var body strings.Builder
	body.Grow(int(max(req.ContentLength, 0)))
	_, err := io.Copy(&body, req.Body)
	return body.String(), err
}

// withBody copies req, which a RoundTripper may not change.
func withBody(req *http.Request, body string) *http.Request {
	out := req.Clone(req.Context())
	out.ContentLength, out.TransferEncoding = int64(len(body)), nil
	out.GetBody = func() (io.ReadCloser, error) {
		if body == "" {
			return http.NoBody, nil
		}
		return io.NopCloser(strings.NewReader(body)), nil
	}
	out.Body, _ = out.GetBody()
	return out
}
