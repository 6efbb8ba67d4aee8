package plugin_test

import (
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/policy"
)

const oneAMinute = `{"throttle":{"enabled":true,"maxRequests":1}}`

func TestNothingEnabledTouchesNoStore(t *testing.T) {
	simulate(t, "{}", func(s *shim) {
		if call := s.admit(nil); call != 0 {
			s.Errorf("call %d is watched", call)
		}
		s.camel("status")
		s.wantWords(s.camel("explain"), "Off")
		if stderr, _ := s.said(); s.dials > 0 || stderr != "" {
			s.Errorf("%d connections, and on stderr %q", s.dials, stderr)
		}
	})
}

func TestALongWaitIsNotedOnce(t *testing.T) {
	simulate(t, oneAMinute, func(s *shim) {
		s.request(nil)
		ended := s.background(func() { s.request(nil) })
		time.Sleep(20 * time.Second)
		s.wantWords(s.camel("explain"), "Waiting 4", "p/m", "0 ahead", "1 request per 1m")
		s.wantTime(ended(), time.Minute)
		if stderr, notes := s.said(); len(notes) != 1 || stderr != "camel-coord: "+notes[0] {
			s.Errorf("notes %q, stderr %q", notes, stderr)
		}
		s.wantWords(s.camel("explain"), "On,", "has used 1 of 1 request")
		s.wantWords(s.camel("events"), "pacing")
		s.wantWords(s.camel("quotas"), "p/m")
	})
}

func TestShortWaitsAndTitlesLeaveNoNote(t *testing.T) {
	simulate(t, `{"throttle":{"enabled":true,"maxRequests":1,"windowMs":900}}`, func(s *shim) {
		s.request(nil)
		s.request(nil)
		s.camel(`set {"throttle":{"windowMs":10000}}`)
		s.request(object{"purpose": "session-title"})
		if _, notes := s.said(); len(notes) > 0 || time.Since(s.start) < 10*time.Second {
			s.Errorf("after %v the notes are %q", time.Since(s.start), notes)
		}
	})
}

func TestAWaitOfUnknownLengthIsNotedAfterTwoSeconds(t *testing.T) {
	simulate(t, `{"throttle":{"enabled":true}}`, func(s *shim) {
		s.must(s.coord.SetLimits(s.Context(), []policy.Limit{{Provider: "p", Concurrent: 1}}))
		first := s.admit(nil)
		s.notify("answered", object{"call": first})
		ended := s.background(func() { s.request(nil) })
		for _, want := range []int{0, 1} {
			time.Sleep(1500 * time.Millisecond)
			if _, notes := s.said(); len(notes) != want {
				s.Errorf("at %v the notes are %q", time.Since(s.start), notes)
			}
		}
		s.wantWords(s.camel("explain"), "1 open request")
		s.notify("ended", object{"call": first})
		s.wantTime(ended(), 3*time.Second)
	})
}

func TestAChangeRechecksAPacingWait(t *testing.T) {
	for command, want := range map[string]time.Duration{
		"off":                                 10 * time.Second,
		"pause":                               10 * time.Second,
		`set {"throttle":{"maxRequests":2}}`:  10 * time.Second,
		`set {"throttle":{"windowMs":30000}}`: 30 * time.Second,
		`set {"retry":{"enabled":true}}`:      time.Minute,
	} {
		simulate(t, oneAMinute, func(s *shim) {
			s.request(nil)
			ended := s.background(func() { s.request(nil) })
			time.Sleep(10 * time.Second)
			s.camel(command)
			s.wantTime(ended(), want)
			if _, notes := s.said(); len(notes) != 1 {
				s.Errorf("%s: the notes are %q", command, notes)
			}
		})
	}
}

func TestACancelThatCrossesItsGrantGivesTheSlotBack(t *testing.T) {
	simulate(t, oneAMinute, func(s *shim) {
		s.notify("cancel", object{"call": s.admit(nil)})
		s.request(nil)
		s.wantTime(time.Since(s.start), 0)
	})
}

func TestTokensAreEstimatedAndThenSettled(t *testing.T) {
	simulate(t, `{"throttle":{"enabled":true}}`, func(s *shim) {
		s.must(s.coord.SetLimits(s.Context(), []policy.Limit{{Provider: "p", Tokens: 10_000, WindowMs: 60_000}}))
		call := s.admit(object{"textBytes": 12_000, "images": 1})
		s.wantWords(s.camel("explain"), "used 5000 of 10000 tokens") // a quarter more than 3000 + 1000
		s.notify("ended", object{"call": call, "usage": object{"inputTokens": 1000, "cacheReadTokens": 200, "outputTokens": 30, "reasoningTokens": 4}})
		time.Sleep(time.Second)
		s.wantWords(s.camel("explain"), "used 1230 of 10000 tokens")
	})
}

func TestAQuotaChangeIsNoted(t *testing.T) {
	simulate(t, "adaptive", func(s *shim) {
		s.notify("answered", object{"call": s.admit(nil), "failure": refusal})
		time.Sleep(time.Second)
		if _, notes := s.said(); len(notes) != 1 || !strings.Contains(notes[0], "p/m") || !strings.Contains(notes[0], " 7") {
			s.Errorf("the notes are %q", notes)
		}
	})
}

func TestARequestThatCannotBePacedGoesWithOneWarning(t *testing.T) {
	simulate(t, oneAMinute, func(s *shim) {
		for range 3 {
			s.request(object{"model": "\x1b[2J" + strings.Repeat("m", 5000)})
		}
		if stderr, _ := s.said(); strings.Count(stderr, "unpaced") != 1 || strings.Contains(stderr, "\x1b") || len(stderr) > 500 {
			s.Errorf("stderr is %q", stderr)
		}
	})
}

func TestSubagentsFollowTheirParent(t *testing.T) {
	simulate(t, "{}", func(s *shim) {
		s.announce("child", "task")
		s.announce("grandchild", "child")
		s.camel("set " + oneAMinute)
		s.request(nil)
		ended := s.background(func() { s.request(object{"task": "grandchild"}) })
		time.Sleep(10 * time.Second)
		s.camel("pause 5s")
		s.wantTime(ended(), 10*time.Second)

		time.Sleep(5 * time.Second)
		s.notify("forget", object{"task": "task"})
		s.announce("another", "")
		s.request(object{"task": "child"})
		s.wantTime(time.Since(s.start), time.Minute)
	})
}
