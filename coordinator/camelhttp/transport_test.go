package camelhttp

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

var (
	success = events(contentEvent + usageEvent)
	refusal = answer(http.StatusTooManyRequests, rateError, "Retry-After", "7")
)

func TestOnlyModelCallsArePaced(t *testing.T) {
	simulate(t, []step{success}, func(r *rig) {
		r.policy = policy.Throttled(1, time.Minute)
		r.post(r.Context(), chatBody)
		if took := r.post(r.Context(), `{"purpose":"batch"}`).took; took != 0 {
			r.Errorf("a request without a model waited %s", took)
		}
		if took := r.post(r.Context(), chatBody).took; took < time.Minute || took > 61*time.Second {
			r.Errorf("the second model call waited %s, want a minute", took)
		}
	})
}

func TestRefusalsAreRetriedWithTheSameBody(t *testing.T) {
	echo := func(req *http.Request) (*http.Response, error) { return respond(http.StatusOK, req.Body), nil }
	for name, c := range map[string]struct {
		first step
		wait  time.Duration
	}{
		"stated wait":       {refusal, 7 * time.Second},
		"wait of zero":      {answer(http.StatusTooManyRequests, rateError, "Retry-After", "0"), time.Second},
		"no stated wait":    {answer(http.StatusTooManyRequests, ""), time.Minute},
		"error in a 200":    {answer(http.StatusOK, "\n\n"+rateError), time.Minute},
		"error in a stream": {events(": PROCESSING\n\ndata: " + rateError + "\n\n"), time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, []step{c.first, echo}, func(r *rig) {
				got := r.post(WithCaller(r.Context(), Caller{Member: "ci", Task: "job"}), chatBody)
				if got.body != chatBody || r.sent.Load() != 2 || got.took < c.wait || got.took > c.wait+3*time.Second {
					r.Errorf("%+v after %d attempts, want a wait of %s", got, r.sent.Load(), c.wait)
				}
				if members := r.route().Members; members["ci"] != 1 {
					r.Errorf("use by member is %v, want only the accepted attempt", members)
				}
				recorded, err := r.Coordinator.Events(r.Context(), coordinator.EventQuery{Task: "job"})
				for _, kind := range []coordinator.EventKind{coordinator.EventRefused, coordinator.EventRetryScheduled, coordinator.EventRetryStarted} {
					if !slices.ContainsFunc(recorded, func(e coordinator.Event) bool { return e.Kind == kind && e.Member == "ci" }) {
						r.Errorf("no %s in %+v (%v)", kind, recorded, err)
					}
				}
			})
		})
	}
}

func TestWhatWaitingCannotCureReturnsAtOnce(t *testing.T) {
	for name, want := range map[string]result{
		"no credit":    {status: 429, body: `{"error":{"message":"You have no credit.","code":"insufficient_quota"}}`},
		"too large":    {status: 413, body: `{"error":{"message":"Request too large on tokens per minute (TPM): Limit 6000, Requested 9000"}}`},
		"bad key":      {status: 401, body: `{"error":{"message":"Incorrect API key"}}`},
		"long failure": {status: 500, body: longText},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, []step{answer(want.status, want.body)}, func(r *rig) {
				if got := r.post(r.Context(), chatBody); got != want || r.sent.Load() != 1 {
					r.Errorf("status %d and %d bytes after %s and %d attempts", got.status, len(got.body), got.took, r.sent.Load())
				}
			})
		})
	}
}

func TestTheLastRefusalIsReturnedWhenRetriesEnd(t *testing.T) {
	for name, c := range map[string]struct {
		retry    func(*policy.Retry)
		deadline time.Duration
		attempts int32
	}{
		"retry off":   {func(r *policy.Retry) { r.Enabled = false }, time.Hour, 1},
		"other codes": {func(r *policy.Retry) { r.Codes = []string{"SERVER"} }, time.Hour, 1},
		"bounded":     {func(r *policy.Retry) { r.Mode, r.MaxRetries = policy.Bounded, 2 }, time.Hour, 3},
		"deadline":    {func(*policy.Retry) {}, 10 * time.Second, 2},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, []step{refusal}, func(r *rig) {
				c.retry(&r.policy.Retry)
				ctx, cancel := context.WithTimeout(r.Context(), c.deadline)
				defer cancel()
				if got := r.post(ctx, chatBody); got.status != 429 || got.body != rateError || r.sent.Load() != c.attempts {
					r.Errorf("%+v after %d attempts, want %d", got, r.sent.Load(), c.attempts)
				}
				if r.route().CooldownMs == 0 {
					r.Error("the fleet was not told")
				}
			})
		})
	}
}

func TestAnErrorAfterTheFirstByteIsReportedButNotRetried(t *testing.T) {
	const failure = "data: " + rateError + "\n\n"
	for name, c := range map[string]struct {
		opening string
		held    time.Duration
	}{
		"preamble":   {roleEvent, 0},
		"keep-alive": {": PROCESSING\n\n", maxHold},
	} {
		t.Run(name, func(t *testing.T) {
			slow := live(func(w *io.PipeWriter) {
				_, _ = io.WriteString(w, c.opening)
				time.Sleep(10 * time.Second)
				_, _ = io.WriteString(w, failure)
			})
			simulate(t, []step{slow}, func(r *rig) {
				start := time.Now()
				resp, err := r.open(r.Context(), chatBody)
				if err != nil {
					r.Fatal(err)
				}
				defer resp.Body.Close()
				opening := make([]byte, len(c.opening))
				if _, err := io.ReadFull(resp.Body, opening); err != nil || time.Since(start) != c.held {
					r.Errorf("the opening came after %s, want %s (%v)", time.Since(start), c.held, err)
				}
				rest, _ := io.ReadAll(resp.Body)
				if got := string(opening) + string(rest); got != c.opening+failure || r.sent.Load() != 1 {
					r.Errorf("%q after %d attempts", got, r.sent.Load())
				}
				if r.route().GateMs == 0 {
					r.Error("the error passed as a success")
				}
			})
		})
	}
}

func TestTheSlotIsHeldUntilTheResponseEndsInAnyWay(t *testing.T) {
	type ending struct {
		resp     *http.Response
		upstream *io.PipeWriter
		cancel   func()
	}
	for name, end := range map[string]func(ending){
		"read to the end": func(e ending) { e.upstream.Close(); _, _ = io.ReadAll(e.resp.Body) },
		"broken":          func(e ending) { e.upstream.CloseWithError(io.ErrUnexpectedEOF); _, _ = io.ReadAll(e.resp.Body) },
		"closed":          func(e ending) { e.resp.Body.Close() },
		"abandoned":       func(e ending) { e.cancel() },
	} {
		t.Run(name, func(t *testing.T) {
			var upstream *io.PipeWriter
			open := func(*http.Request) (*http.Response, error) {
				body, w := io.Pipe()
				upstream = w
				return respond(http.StatusOK, body), nil
			}
			simulate(t, []step{open}, func(r *rig) {
				r.declare(policy.Limit{Concurrent: 1})
				ctx, cancel := context.WithCancel(r.Context())
				defer cancel()
				resp, err := r.open(ctx, chatBody)
				if err != nil {
					r.Fatal(err)
				}
				defer resp.Body.Close()
				before := r.route().Limits[0].Used
				end(ending{resp, upstream, cancel})
				if after := r.route().Limits[0].Used; before != 1 || after != 0 {
					r.Errorf("%d open before and %d after", before, after)
				}
			})
		})
	}
}

func TestOnlyARequestThatNeverLeftGetsItsSlotBack(t *testing.T) {
	for op, counted := range map[string]int64{"dial": 0, "read": 1} {
		failure := &net.OpError{Op: op, Err: io.ErrUnexpectedEOF}
		simulate(t, []step{func(*http.Request) (*http.Response, error) { return nil, failure }}, func(r *rig) {
			r.declare(policy.Limit{Concurrent: 1})
			_, err := r.open(r.Context(), chatBody) //nolint:bodyclose // there is no response
			if route := r.route(); !errors.Is(err, failure) || route.Pace.Used != counted || route.Limits[0].Used != 0 {
				r.Errorf("%s: %v, with %d counted and %d open", op, err, route.Pace.Used, route.Limits[0].Used)
			}
		})
	}
}

func TestTokensAreReservedAndThenSettled(t *testing.T) {
	simulate(t, []step{success}, func(r *rig) {
		r.declare(policy.Limit{Tokens: 10_000, WindowMs: 60_000, ReserveMaxTokens: true})
		r.policy.Retry.Enabled = false // or the short stream would be read ahead to its end
		resp, err := r.open(r.Context(), `{"model":"m","max_tokens":3000,"input":"`+strings.Repeat("word ", 800)+`"}`)
		if err != nil {
			r.Fatal(err)
		}
		reserved := r.route().Limits[0].Used
		_, _ = io.ReadAll(resp.Body)
		resp.Body.Close()
		if settled := r.route().Limits[0].Used; reserved < 4000 || reserved > 5100 || settled != 42 {
			r.Errorf("reserved %d and settled at %d", reserved, settled)
		}
	})
}

func TestACancelledWaitSendsNothing(t *testing.T) {
	simulate(t, []step{refusal}, func(r *rig) {
		ctx, cancel := context.WithCancel(r.Context())
		time.AfterFunc(time.Second, cancel)
		_, err := r.open(ctx, chatBody) //nolint:bodyclose // there is no response
		if !errors.Is(err, context.Canceled) || !errors.Is(err, ErrNotAdmitted) || r.sent.Load() != 1 {
			r.Errorf("%v after %d attempts", err, r.sent.Load())
		}
	})
}

func TestACompressedRefusalIsUnderstood(t *testing.T) {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if offered := req.Header.Get("Accept-Encoding"); offered != "gzip" {
			t.Errorf("the provider was offered %q, which cannot all be read", offered)
		}
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		_, _ = io.WriteString(zipped, rateError)
	}))
	defer provider.Close()
	r := newRig(t, nil)
	r.Base, r.policy.Retry.Enabled = nil, false
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, provider.URL, strings.NewReader(chatBody))
	req.Header.Set("Accept-Encoding", "gzip, br")
	resp, err := r.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	if verdict := resp.Body.(*watchedBody).verdict(); string(body) != rateError || !verdict.Class.Temporary() {
		t.Errorf("%q was read as %+v", body, verdict)
	}
	if req.Header.Get("Accept-Encoding") != "gzip, br" {
		t.Error("the caller's request was changed")
	}
}
