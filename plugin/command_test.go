package plugin_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/plugin"
)

func TestACommandLeadsWithASummaryAndEndsWithItsRecord(t *testing.T) {
	simulate(t, `{"adaptive":{"routes":[{"provider":"p","model":"m","enabled":true}]}}`, func(s *shim) {
		for _, c := range [][3]string{
			{`set {"retry":{"enabled":true}}`, "Updated: pacing on the listed routes and unlimited retries.", `camel/config {"version":1,"override":{"retry":{"enabled":true}},"source":"command"}`},
			{`set {"throttle":{"enabled":true}}`, "Updated: pacing to 20 per 1m and unlimited retries.", `"override":{"throttle":{"enabled":true},"retry":{"enabled":true}}`},
			{"preset bounded", "Preset bounded: no pacing and up to 5 retries.", `"maxRetries":5`},
			{"preset auto", "Preset auto: pacing to a learned limit (measured) and unlimited retries.", `"strategy":"measured"`},
			{"off", "Off: no pacing and no retries.", `"enabled":false`},
			{"reset", "Override dropped: pacing on the listed routes and no retries.", `"override":null`},
			{"pause", "Paused for 10m", `camel/control {"version":1,"pausedUntil":946685400000}`},
			{"resume", "Resumed", `camel/control {"version":1,"pausedUntil":null}`},
		} {
			summary, record, _ := strings.Cut(s.camel(c[0]), "\n")
			s.wantWords(summary, c[1])
			s.wantWords(record, c[2])
		}
	})
}

func TestAChangeWaitsForTheLog(t *testing.T) {
	simulate(t, "{}", func(s *shim) {
		s.call("command", object{"task": "task", "verb": "preset", "argument": "auto", "logged": true}, new(object))
		s.wantWords(s.camel("explain"), "Off")
	})
}

func TestBadCommandsGetAShortError(t *testing.T) {
	simulate(t, "{}", func(s *shim) {
		for input, want := range map[string]string{
			"set":                                 "not valid JSON",
			"set []":                              "object",
			`set {"throttle":{"\u001b[2J":1}}`:    "throttle.",
			`set {"adaptive":{"minRequests":99}}`: "adaptive.minRequests",
			"preset best":                         "recover, bounded, adaptive, auto",
			"pause 10":                            "such as 30s",
			"pause -1s":                           "positive",
			"pause 99999999999999h":               "positive",
			"off now":                             "usage",
			strings.Repeat("x", 100_000):          "usage",
		} {
			if text, ok := s.try("task", input); ok || len(text) > 300 || !strings.Contains(text, want) || strings.Contains(text, "\x1b") {
				s.Errorf("%.50s gave %q, want an error with %q", input, text, want)
			}
		}
	})
}

func TestAMessageAboveTheLimitFailsAlone(t *testing.T) {
	simulate(t, "{}", func(s *shim) {
		_, err := s.client.Call(s.Context(), "command", object{"verb": "set", "argument": strings.Repeat("x", plugin.MaxMessageBytes)})
		if err == nil || !strings.Contains(err.Error(), "at most 2 MiB") {
			s.Errorf("the error is %v", err)
		}
		s.camel("status")
	})
}

func TestAPauseEnds(t *testing.T) {
	simulate(t, oneAMinute, func(s *shim) {
		s.camel("pause 30s")
		s.wantWords(s.camel("explain"), "Paused until")
		if s.admit(nil) != 0 {
			s.Error("a paused task was paced")
		}
		time.Sleep(30 * time.Second)
		if s.admit(nil) == 0 {
			s.Error("the pause did not end")
		}
	})
}

func TestAnInvalidStoredOverrideLeavesTheTaskToTheHarness(t *testing.T) {
	for record, why := range map[string]string{
		`camel/config {"version":2,"override":{"new":true}}`:                 "version 2",
		`camel/config {"version":1,"override":{"retry":{"enabled":"yes"}}}`:  "retry.enabled",
		`camel/config {"version":1,"override":{"retry":{"mode":"bounded"}}}`: "retry.maxRetries",
		`cut short`: "missing",
	} {
		for _, cure := range []string{"reset", "off"} {
			simulate(t, oneAMinute, func(s *shim) {
				s.records["task"]["camel/config"] = "Updated.\n" + record
				s.announce("task", "")
				var status struct{ Error string }
				_, data, _ := strings.Cut(s.camel("status"), "\n")
				s.must(json.Unmarshal([]byte(data), &status))
				s.wantWords(status.Error, why)
				if s.admit(nil) != 0 {
					s.Errorf("%s: the task was paced", record)
				}
				s.camel(cure)
				s.wantWords(s.camel("explain"), map[string]string{"reset": "On,", "off": "Off"}[cure])
			})
		}
	}
}
