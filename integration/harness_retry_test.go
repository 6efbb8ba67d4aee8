package integration

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/harnesstest"
)

func TestHarnessRetries(t *testing.T) {
	onBothAdapters(t, func(t *testing.T, adapter harnesstest.Adapter) {
		st := newStage(t, adapter, append(retryScenes.models(), "outage")...)
		st.web, st.teammate = harnesstest.StartWeb(t, st.options), harnesstest.StartWeb(t, st.options)
		st.play(t, retryScenes)
		t.Run("outage", func(t *testing.T) { outageIsShown(st.scene(t, "outage")) })
	})
}

var retryScenes = scenes{
	"eight-refusals": func(s *scene) {
		s.set(quickRetries)
		s.refuse(8, 0)
		s.Run("go")
		s.wantCalls(9)
		for i, event := range s.wantTakeovers(3) {
			if event.Data.Retry != i+1 || event.Data.Mode != "always" {
				s.t.Errorf("takeover %d is %+v", i+1, event.Data)
			}
		}
		if started := s.Events("llm/retry-started", nil); len(started) != 8 {
			s.t.Errorf("%d retries started, want 8", len(started))
		}
		s.web.AwaitStderr(s.t, "before retry 3 on "+s.options.Adapter.Provider()+"/eight-refusals")
		wantWords(s.t, s.Command("/camel events"), "refused", "delegated", "retry-scheduled")
	},

	// The Harness declines it on one adapter, and never learns of it on the other.
	"retry-after-above-10s": func(s *scene) {
		s.Command("/camel preset recover")
		s.refuse(1, 10500*time.Millisecond)
		s.Run("go")
		calls := s.wantCalls(2)
		if gap := calls[1].At.Sub(calls[0].At); gap < 10500*time.Millisecond || gap > 50*time.Second {
			s.t.Errorf("the retry came after %v, want the stated 10.5s and not the fallback of 60s", gap)
		}
	},

	"bounded": func(s *scene) {
		s.set(quickRetries)
		s.set(`{"retry":{"mode":"bounded","maxRetries":2}}`)
		s.refuse(20, 0)
		s.Prompt("go")
		s.wantFailure("RATE_LIMIT", "Rate limit reached")
		s.wantCalls(1 + 5 + 2)
		if last := s.wantTakeovers(2)[1].Data; last.Mode != "normal" || last.MaxRetries != 2 {
			s.t.Errorf("the last takeover is %+v", last)
		}
		if kind := s.status().Activity.Kind; kind != "exhausted" {
			s.t.Errorf("the activity is %q", kind)
		}
	},

	"server-error": func(s *scene) {
		s.set(quickRetries)
		s.provider.Enqueue(slices.Repeat([]*fakeprovider.Answer{{Status: 500, Body: `{"error":{"message":"it broke"}}`}}, 20)...)
		s.Prompt("go")
		s.wantFailure("SERVER", "it broke")
		s.wantCalls(1 + 5)
		s.wantTakeovers(0)
	},

	"called-quota": waitedOut(fakeprovider.Answer{Status: 429, Body: `{"error":{"message":"Quota exceeded for requests per minute."}}`}),
	"called-auth": waitedOut(fakeprovider.Answer{
		Status: 429, Body: `{"error":{"message":"Rate limit reached on tokens per minute (TPM): Limit 9000000, Used 8999900, Requested 401."}}`,
	}),
	"called-overflow": waitedOut(fakeprovider.Answer{Status: 429, Body: `{"error":{"message":"Too many tokens, please wait before trying again."}}`}),
	"error-inside-200": waitedOut(fakeprovider.Answer{
		Status: 200, Header: http.Header{"Content-Type": {"text/event-stream"}},
		Body: "data: {\"error\":{\"code\":429,\"message\":\"Rate limit exceeded\"}}\n\ndata: [DONE]\n\n",
	}),

	// Both adapters lose this body, so the delay can only have come from the wire.
	"gzipped-array-body": func(s *scene) {
		var body bytes.Buffer
		zipper := gzip.NewWriter(&body)
		_, _ = zipper.Write([]byte(`[{"error":{"code":429,"message":"Too many requests. Please retry in 3s.","status":"RESOURCE_EXHAUSTED"}}]`))
		_ = zipper.Close()
		s.set(quickRetries)
		s.provider.Enqueue(&fakeprovider.Answer{Status: 429, Header: http.Header{"Content-Encoding": {"gzip"}}, Body: body.String()})
		s.Run("go")
		if calls := s.wantCalls(2); calls[1].At.Sub(calls[0].At) < 3*time.Second {
			s.t.Errorf("the retry came after %v, want 3s", calls[1].At.Sub(calls[0].At))
		}
	},

	"no-credit": failsAtOnce(`{"error":{"code":"1113","message":"账户余额不足"}}`),
	"too-large": failsAtOnce(`{"error":{"message":"Request too big on tokens per minute (TPM): Limit 6000, Requested 9000."}}`),

	"change-keeps-the-deadline": func(s *scene) {
		scheduled := s.startRetryWait("4000")
		s.set(`{"retry":{"fallbackDelayMs":1,"mode":"bounded","maxRetries":3}}`)
		s.Completes()
		s.wantTakeovers(1)
		if waited := s.wantCalls(7)[6].At.UnixMilli() - s.provider.Calls()[5].At.UnixMilli(); waited < 4000 || scheduled.Data.DelayMs != 4000 {
			s.t.Errorf("waited %d ms of %v", waited, scheduled.Data.DelayMs)
		}
	},

	"event-cannot-be-logged": func(s *scene) {
		s.set(quickRetries)
		s.probe("refuseEvent", harnesstest.Row{"type": "llm/retry"}, nil)
		s.provider.Enqueue(&fakeprovider.Answer{Status: 429, Body: `{"error":{"message":"Quota exceeded for requests per minute."}}`})
		s.Prompt("go")
		s.wantFailure("QUOTA", "per minute")
		s.wantCalls(1)
		s.web.AwaitStderr(s.t, "could not be logged: Error: refused by the probe")
	},

	"invariant-is-mounted": func(s *scene) {
		text, _ := s.Try(s.probeLine("appendStrayRetry", nil))
		wantWords(s.t, text, "invariant violated")
	},

	"cooldown-is-shared": func(s *scene) {
		other := s.elsewhere()
		other.Command("/camel preset recover")
		s.Command("/camel preset recover")
		s.refuse(1, 5*time.Second)
		s.Prompt("be refused")
		s.awaitCooldown()
		var finishes []string
		other.probe("calls", harnesstest.Row{"count": 50}, &finishes)
		s.Completes()

		calls := s.wantCalls(52)
		if gap := calls[1].At.Sub(calls[0].At); gap < 5*time.Second {
			s.t.Errorf("a request came %v after the refusal", gap)
		}
		// The gate starts a second apart, and halves with each success.
		if spread := calls[10].At.Sub(calls[1].At); spread < 400*time.Millisecond {
			s.t.Errorf("the first ten waiters came back within %v", spread)
		}
		if slices.ContainsFunc(finishes, func(kind string) bool { return kind != "stop" }) {
			s.t.Errorf("the waiters finished with %q", finishes)
		}
	},

	"twenty-days": func(s *scene) {
		other := s.elsewhere()
		other.set(`{"throttle":{"enabled":true},"retry":{"maxLocalDelayMs":500}}`)
		s.Command("/camel preset recover")
		s.refuse(1, 20*24*time.Hour)
		s.Prompt("be refused")
		s.awaitCooldown()
		other.Run("go on")
		s.Cancel()
		s.TurnEnd()
	},
}

// awaitCooldown returns once the store has the refusal of the scene's request.
func (s *scene) awaitCooldown() {
	s.t.Helper()
	c := s.coordinator(s.t)
	s.eventually("a cooldown", func() bool {
		route, err := c.Route(s.t.Context(), s.options.Adapter.Provider(), s.model)
		return err == nil && route.CooldownMs > 0
	})
}

// eventually is for state in the store, which no event announces.
func (s *scene) eventually(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// waitedOut outlasts the Harness's own retries with a limit that an adapter gives the wrong code.
func waitedOut(answer fakeprovider.Answer) func(*scene) {
	return func(s *scene) {
		s.Run("leave something to compact")
		s.set(quickRetries)
		s.provider.Enqueue(slices.Repeat([]*fakeprovider.Answer{&answer}, 6)...)
		s.Run("go")
		s.wantCalls(1 + 7)
		if len(s.Events("compaction/start", nil)) > 0 {
			s.t.Error("a rate limit made the Harness compact the conversation")
		}
	}
}

func failsAtOnce(body string) func(*scene) {
	return func(s *scene) {
		s.set(quickRetries)
		s.provider.Enqueue(&fakeprovider.Answer{Status: 429, Body: body})
		s.Prompt("go")
		_, message, _ := strings.Cut(strings.TrimSuffix(body, `"}}`), `"message":"`)
		s.wantFailure("RATE_LIMIT", message)
		s.wantCalls(1)
	}
}

func outageIsShown(s *scene) {
	s.set(generousThrottle)
	s.Run("before")
	s.redis.Kill()
	s.Run("during")
	s.web.AwaitStderr(s.t, s.redis.Addr)
	if state := s.status().Store.State; state != "outage" {
		s.t.Errorf("the store's state is %q", state)
	}
	wantWords(s.t, s.Command("/camel explain"), "outage")
	s.redis.Restart(s.t)
	s.eventually("recovery", func() bool { return s.status().Store.State != "outage" })
}
