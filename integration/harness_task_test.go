package integration

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/harnesstest"
)

func TestHarnessTasks(t *testing.T) {
	onBothAdapters(t, func(t *testing.T, adapter harnesstest.Adapter) {
		all := maps.Clone(waitScenes)
		maps.Copy(all, settingScenes)
		maps.Copy(all, limitScenes)
		st := newStage(t, adapter, append(all.models(), "subagent", "long-log", "child-pacing", "child-retry", "disposal-pacing", "disposal-retry")...)
		st.web = harnesstest.StartWeb(t, st.options)
		declareLimits(t, st)
		st.play(t, all)

		// These affect the whole process, so they take turns.
		t.Run("subagent", func(t *testing.T) { subagentFollowsItsParent(st.scene(t, "subagent")) })
		t.Run("long log", func(t *testing.T) { longLogCostsNoMore(st.scene(t, "long-log")) })
		t.Run("no secret is stored", func(t *testing.T) { wantNoSecrets(t, st) })
		t.Run("child killed", func(t *testing.T) { waitsSurviveTheChild(st.scene(t, "child-pacing"), st.scene(t, "child-retry")) })
		t.Run("disposal", func(t *testing.T) { disposalEndsWaits(st.scene(t, "disposal-pacing"), st.scene(t, "disposal-retry")) })
	})
}

var waitScenes = scenes{
	"cancel-pacing": func(s *scene) {
		note := s.startPacingWait()
		wantWords(s.t, note, "until", "/cancel-pacing", "0 ahead", "1 request")
		s.web.AwaitStderr(s.t, "camel-coord: "+note)
		wantWords(s.t, s.Command("/camel explain"), "Waiting", "until")
		s.cancels(1)
	},
	"cancel-retry": func(s *scene) {
		s.startRetryWait("300000")
		s.cancels(6)
	},
	"off-pacing":   endsPacing("/camel off"),
	"pause-pacing": endsPacing("/camel pause"),
	"off-retry":    endsRetry("/camel off"),
	"pause-retry":  endsRetry("/camel pause 1h"),

	"compaction-is-paced": func(s *scene) {
		s.set(`{"throttle":{"enabled":true,"maxRequests":1,"windowMs":4000}}`)
		s.Run("leave something to compact")
		wantWords(s.t, s.Command("/compact"), "Compacted")
		if calls := s.wantCalls(2); calls[1].At.Sub(calls[0].At) < 4*time.Second {
			s.t.Errorf("compaction came %v after the step", calls[1].At.Sub(calls[0].At))
		}
	},
}

func (s *scene) cancels(callsSoFar int) {
	s.Cancel()
	if reason := s.TurnEnd().Data.Reason; reason.Kind != "aborted" {
		s.t.Errorf("the turn ended with %+v", reason)
	}
	s.eventually("the cancellation to show", func() bool { return s.status().Activity.Kind == "cancelled" })
	s.wantCalls(callsSoFar)
}

func endsPacing(command string) func(*scene) {
	return func(s *scene) {
		s.startPacingWait()
		s.Command(command)
		s.Completes()
		s.wantCalls(2)
	}
}

func endsRetry(command string) func(*scene) {
	return func(s *scene) {
		s.startRetryWait("300000")
		s.Command(command)
		s.wantFailure("RATE_LIMIT", "Rate limit reached")
		s.wantCalls(6)
	}
}

var settingScenes = scenes{
	"bad-input": func(s *scene) {
		s.set(oneAnHour)
		before := s.status().TaskOverride
		for argument, want := range map[string]string{
			`{"throttle":`:                             "not valid JSON",
			`{"throttle":{"maxRequest":5}}`:            "throttle.maxRequest",
			`{"retry":{"mode":"bounded"}}`:             "retry.maxRetries",
			`{"` + strings.Repeat("k", 1<<20) + `":1}`: "at most 256 KiB",
			strings.Repeat("x", 3<<20):                 "at most 2 MiB",
		} {
			if text, ok := s.Try("/camel set " + argument); ok || len(text) > 200 || !strings.Contains(text, want) {
				s.t.Errorf("%.40s gave %.300q, want a short error with %q", argument, text, want)
			}
		}
		if after := s.status().TaskOverride; !bytes.Equal(before, after) {
			s.t.Errorf("the override became %s", after)
		}
	},

	"api": func(s *scene) {
		s.probe("api", harnesstest.Row{"method": "setTaskConfig", "patch": json.RawMessage(oneAnHour)}, nil)
		s.Await("command/done", 1, func(e harnesstest.Event) bool { return strings.HasSuffix(e.Data.Text, `"source":"api"}`) })
		s.Run("take the only slot")
		// Were the change not followed at once, this would leave a note of an hour's wait.
		s.probe("unawaited", harnesstest.Row{"method": "disableForTask"}, nil)
		s.probe("unawaited", harnesstest.Row{"method": "setTaskConfig", "patch": json.RawMessage(quickRetries)}, nil)
		s.wantCalls(3)
		s.eventually("the last call to be counted", func() bool { return strings.Contains(s.Command("/camel explain"), "of 1000 requests") })
		if notes := s.Events("command/done", isWaitNote); len(notes) > 0 {
			s.t.Errorf("a request waited: %s", notes[0].Data.Text)
		}

		text, ok := s.Try(s.probeLine("api", harnesstest.Row{"method": "setTaskConfig", "patch": harnesstest.Row{"retry": 1}}))
		if ok || !strings.Contains(text, "retry") {
			s.t.Errorf("a bad patch gave %q", text)
		}
		s.probe("api", harnesstest.Row{"method": "resetTaskConfig"}, nil)
		if override := string(s.status().TaskOverride); override != "null" {
			s.t.Errorf("after a reset the override is %s", override)
		}
	},

	"changes-at-once": func(s *scene) {
		patches := map[string]func(*testing.T){}
		for _, key := range []string{"fallbackDelayMs", "initialDelayMs", "maxLocalDelayMs", "maxRetries", "multiplier"} {
			patches[key] = func(t *testing.T) { s.web.Session(t, s.ID).Command(`/camel set {"retry":{"` + key + `":7}}`) }
		}
		concurrently(s.t.(*testing.T), patches)
		if override := s.status().TaskOverride; bytes.Count(override, []byte("7")) != len(patches) {
			s.t.Errorf("a change was lost: %s", override)
		}
	},
}

func subagentFollowsItsParent(s *scene) {
	// A subagent uses the model that was the default when its parent was made, which the scene has just set.
	s.Session = s.web.NewSession(s.t, s.model)
	s.provider.Enqueue(toolCallAnswer("subagent", `{"description":"help","prompt":"help me","run_in_background":false}`))
	s.set(oneAnHour)
	s.Prompt("delegate")
	s.web.Await(s.t, "the subagent to wait", func(o harnesstest.Output) bool {
		return slices.ContainsFunc(o.Events, func(e harnesstest.Event) bool {
			return isWaitNote(e) && strings.Contains(e.Data.Text, s.model) && e.Session != s.ID
		})
	})
	s.Command("/camel off")
	s.Completes()
	s.wantCalls(3)
}

func toolCallAnswer(tool, arguments string) *fakeprovider.Answer {
	const chunk = `data: {"choices":[{"index":0,"finish_reason":"tool_calls","delta":{"role":"assistant",` +
		`"tool_calls":[{"index":0,"id":"call_1","type":"function","function":{"name":%q,"arguments":%q}}]}}]}` + "\n\ndata: [DONE]\n\n"
	return &fakeprovider.Answer{Status: 200, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: fmt.Sprintf(chunk, tool, arguments)}
}

func longLogCostsNoMore(s *scene) {
	s.set(generousThrottle)
	s.Run("start")
	var short, long struct{ LogReads, BytesSent int }
	s.probe("pad", harnesstest.Row{"events": 100}, nil)
	s.probe("cost", nil, &short)
	s.probe("pad", harnesstest.Row{"events": 100_000}, nil)
	s.probe("cost", nil, &long)
	if short.BytesSent == 0 || long.BytesSent > short.BytesSent+1 || long.LogReads > 0 { // the call's id may gain a digit
		s.t.Errorf("a request cost %+v with 100 events and %+v with 100,000", short, long)
	}
}

func wantNoSecrets(t *testing.T, st *stage) {
	client, ctx := st.redis.Client(t), context.Background()
	client.ConfigSet(ctx, "rdbcompression", "no")
	var stored strings.Builder
	for _, key := range client.Keys(ctx, "*").Val() {
		stored.WriteString(key + client.Dump(ctx, key).Val())
	}
	wantWords(t, stored.String(), "cancel-pacing")
	for _, secret := range []string{harnesstest.APIKey, "take the only slot", "Rate limit reached"} {
		if strings.Contains(stored.String()+st.web.Output().Stderr, secret) {
			t.Errorf("%q is in the store or on stderr", secret)
		}
	}
}

func (s *scene) child() *os.Process {
	var pid int
	s.probe("childPid", nil, &pid)
	child, err := os.FindProcess(pid)
	if err != nil {
		s.t.Fatal(err)
	}
	return child
}

func waitsSurviveTheChild(pacing, retrying *scene) {
	pacing.startPacingWait()
	retrying.startRetryWait("2000")
	if err := pacing.child().Kill(); err != nil {
		pacing.t.Fatal(err)
	}
	retrying.Completes()
	retrying.wantTakeovers(1)
	if calls := retrying.wantCalls(7); calls[6].At.Sub(calls[5].At) < 2*time.Second {
		retrying.t.Errorf("the retry came after %v", calls[6].At.Sub(calls[5].At))
	}

	pacing.eventually("the wait to go on", func() bool { return strings.HasPrefix(pacing.Command("/camel explain"), "Waiting") })
	pacing.wantCalls(1)
	pacing.Command("/camel off")
	pacing.Completes()
}

// Without the plugin a task is the Harness's again: its request goes, and its failure stands.
func disposalEndsWaits(pacing, retrying *scene) {
	pacing.startPacingWait()
	retrying.startRetryWait("300000")
	child := pacing.child()
	pacing.probe("dispose", nil, nil)
	pacing.Completes()
	retrying.wantFailure("RATE_LIMIT", "Rate limit reached")
	if child.Signal(syscall.Signal(0)) == nil {
		pacing.t.Error("the child is still running")
	}
}
