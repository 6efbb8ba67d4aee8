package plugin_test

import (
	"encoding/json"
	"maps"
	"testing"
	"time"
)

var refusal = object{"code": "RATE_LIMIT", "message": "Rate limit reached for requests.", "status": 429}

type plan struct {
	Event struct {
		RetryID, Mode     string
		Retry, MaxRetries int
		DelayMs           int64
	}
	Backoff json.RawMessage
}

func failed(failure, extra object) object {
	params := object{"task": "task", "provider": "p", "model": "m", "failure": failure, "logReadable": true}
	maps.Copy(params, extra)
	return params
}

func (s *shim) plan(failure, extra object) (p *plan) {
	s.call("plan", failed(failure, extra), &p)
	return p
}

func TestWhoHandlesAFailure(t *testing.T) {
	const harness, takeover, onlyUs, nobody = "the Harness", "the Harness, then us", "only us", "nobody"
	for _, c := range []struct{ codes, code, message, want string }{
		{"RATE_LIMIT", "RATE_LIMIT", `429: {"message":"Slow down."}`, takeover},
		{"RATE_LIMIT", "QUOTA", `429: {"message":"Quota exceeded for requests per minute."}`, takeover},
		{"RATE_LIMIT", "CONTEXT_WINDOW_EXCEEDED", `429: {"message":"Too many tokens, please wait."}`, onlyUs},
		{"RATE_LIMIT", "CONTEXT_WINDOW_EXCEEDED", `400: {"message":"The maximum context length is 8192 tokens."}`, harness},
		{"RATE_LIMIT", "RATE_LIMIT", `429: {"message":"Insufficient balance. Please recharge."}`, nobody},
		{"RATE_LIMIT", "QUOTA", `402: {"message":"Insufficient balance."}`, harness},
		{"RATE_LIMIT", "SERVER", `500: {"message":"It broke."}`, harness},
		{"SERVER", "SERVER", `500: {"message":"It broke."}`, takeover},
		{"SERVER", "RATE_LIMIT", `429: {"message":"Slow down."}`, harness},
	} {
		simulate(t, `{"retry":{"enabled":true,"codes":["`+c.codes+`"]}}`, func(s *shim) {
			failure := object{"code": c.code, "message": c.message}
			var triage *struct{ HarnessFirst bool }
			s.call("triage", failed(failure, nil), &triage)
			got := harness
			if triage != nil {
				got = map[[2]bool]string{{true, true}: takeover, {false, true}: onlyUs, {false, false}: nobody}[[2]bool{triage.HarnessFirst, s.plan(failure, nil) != nil}]
			}
			if got != c.want {
				s.Errorf("%s %s under %s goes to %q, want %q", c.code, c.message, c.codes, got, c.want)
			}
		})
	}
}

func TestTheDelayComesFromTheBestSource(t *testing.T) {
	withDelay := maps.Clone(refusal)
	withDelay["providerRetryAfterMs"] = 7000
	simulate(t, "recover", func(s *shim) {
		for name, c := range map[string]struct {
			failure, extra object
			want           int64
		}{
			"nothing":        {refusal, nil, 60_000},
			"a second retry": {refusal, object{"previous": object{"retry": 1}}, 120_000},
			"the Harness":    {withDelay, nil, 7000},
			"a header":       {refusal, object{"exchange": object{"status": 429, "headers": []string{"RETRY-AFTER", "12"}}}, 12_000},
			"the body":       {refusal, object{"exchange": object{"status": 429, "body": `[{"error":{"message":"Please retry in 9s."}}]`}}, 9000},
			"a year":         {refusal, object{"exchange": object{"status": 429, "headers": []string{"retry-after", "31536000"}}}, 1<<31 - 1},
		} {
			if got := s.plan(c.failure, c.extra).Event.DelayMs; got != c.want {
				s.Errorf("from %s: %d ms, want %d", name, got, c.want)
			}
		}
	})
}

func TestRetriesAreNumberedFromTheLog(t *testing.T) {
	simulate(t, "bounded", func(s *shim) {
		if a, b := s.plan(refusal, nil).Event, s.plan(refusal, nil).Event; a.Retry != 1 || a.RetryID == b.RetryID {
			s.Errorf("two chains start with %+v and %+v", a, b)
		}
		fifth := s.plan(refusal, object{"previous": object{"retryId": "chain", "retry": 4}}).Event
		if fifth.RetryID != "chain" || fifth.Retry != 5 || fifth.Mode != "normal" || fifth.MaxRetries != 5 {
			s.Errorf("the fifth is %+v", fifth)
		}
		if sixth := s.plan(refusal, object{"previous": object{"retryId": "chain", "retry": 5}}); sixth != nil {
			s.Errorf("the sixth is %+v", sixth)
		}
		s.wantWords(s.camel("status"), `"kind": "exhausted"`)
	})
}

func TestAFailureThatTheLogWouldRejectIsNotTakenOver(t *testing.T) {
	simulate(t, "recover", func(s *shim) {
		if p := s.plan(object{"code": "RATE_LIMIT", "message": "", "status": 429}, nil); p != nil {
			s.Errorf("planned %+v", p.Event)
		}
	})
}

func TestAChangeRechecksARetryWait(t *testing.T) {
	for command, want := range map[string]string{
		`set {"retry":{"initialDelayMs":1}}`:              "retry-scheduled",
		"preset bounded":                                  "retry-scheduled",
		`set {"retry":{"mode":"bounded","maxRetries":1}}`: "exhausted",
		`set {"retry":{"codes":["SERVER"]}}`:              "cancelled",
		"off":                                             "cancelled",
		"pause":                                           "cancelled",
	} {
		simulate(t, "recover", func(s *shim) {
			second := s.plan(refusal, object{"previous": object{"retry": 1}})
			var retry bool
			ended := s.background(func() { s.call("backoff", second.Backoff, &retry) })
			time.Sleep(10 * time.Second)
			s.wantWords(s.camel("explain"), "Waiting 1m50s before retry 2 on p/m")
			s.camel(command)
			s.wantWords(s.camel("status"), `"kind": "`+want)

			goesOn := want == "retry-scheduled"
			if at := ended(); retry != goesOn || at != map[bool]time.Duration{true: 2 * time.Minute, false: 10 * time.Second}[goesOn] {
				s.Errorf("%s: the wait ended at %v with %v", command, at, retry)
			}
		})
	}
}

func TestANewChildKeepsTheDeadline(t *testing.T) {
	simulate(t, "recover", func(s *shim) {
		var wait object
		s.must(json.Unmarshal(s.plan(refusal, nil).Backoff, &wait))
		time.Sleep(25 * time.Second)
		s.stop()
		s.startChild()
		wait["resent"] = true
		var retry bool
		s.call("backoff", wait, &retry)
		if stderr, _ := s.said(); !retry || time.Since(s.start) != time.Minute || stderr != "" {
			s.Errorf("ended at %v with %v, saying %q", time.Since(s.start), retry, stderr)
		}
	})
}
