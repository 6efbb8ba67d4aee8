package integration

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/camel-coord/camel-coord/internal/harnesstest"
)

// The Harness refuses to open a session that holds anything it does not know.
func TestHarnessSessionsStaySound(t *testing.T) {
	onBothAdapters(t, func(t *testing.T, adapter harnesstest.Adapter) {
		st := newStage(t, adapter, "sound")
		st.web = harnesstest.StartWeb(t, st.options)
		st.options.Home = st.web.Home
		s := st.scene(t, "sound")
		restart := func() {
			st.web.Signal(os.Interrupt)
			st.web.Wait(t)
			if !st.options.Plugin {
				harnesstest.Camel(t, st.options.Home, "uninstall", "web")
			}
			st.web = harnesstest.StartWeb(t, st.options)
			s.Session = st.web.Session(t, s.ID)
		}

		s.startPacingWait()
		s.Command("/camel off")
		s.Completes()
		s.startRetryWait("20")
		s.Completes()
		for input := range strings.SplitSeq(
			"|status|explain|quotas|events|preset recover|preset bounded|preset adaptive|preset auto|pause|resume|off|reset", "|") {
			s.Command("/camel " + input)
		}
		s.Try("/camel nonsense")
		s.set(`{"throttle":{"enabled":true,"maxRequests":77}}`)
		s.Command("/camel pause 1h")
		want := s.status()
		wantWords(t, string(want.TaskOverride), "77")
		intact := func(when string, session *harnesstest.Session) {
			t.Helper()
			got := (&scene{Session: session, t: t}).status()
			if !bytes.Equal(got.TaskOverride, want.TaskOverride) || got.PausedUntil != want.PausedUntil || got.PausedUntil == 0 {
				t.Errorf("%s: override %s and pause %d, want %s and %d", when, got.TaskOverride, got.PausedUntil, want.TaskOverride, want.PausedUntil)
			}
		}
		s.Command("/compact")
		intact("after compaction", s.Session)

		restart()
		intact("after resuming", s.Session)
		fork := s.Fork()
		intact("in a fork", fork)
		fork.Run("go on in the fork")
		s.Run("go on")
		for _, call := range s.provider.Calls() {
			if bytes.Contains(call.Body, []byte("camel/co")) || bytes.Contains(call.Body, []byte("/camel ")) {
				t.Fatal("a command reached the model")
			}
		}

		st.options.Plugin = false
		restart()
		if text, ok := s.Try("/camel status"); ok {
			t.Errorf("the plugin is still there: %s", text)
		}
		s.Run("go on without the plugin")
		s.Fork().Run("and in a new fork")
		st.web.Session(t, fork.ID).Run("and in the old one")
	})
}
