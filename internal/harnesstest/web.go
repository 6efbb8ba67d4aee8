package harnesstest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"testing"
)

// Web is a Harness that serves its web UI, and any number of sessions.
type Web struct {
	*Process
	URL     string
	adapter Adapter
}

var loopbackURL = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// StartWeb starts the web profile and waits until it listens.
func StartWeb(t testing.TB, opts Options) *Web {
	t.Helper()
	p := start(t, opts, "web", "--port", "0", "--no-open")
	output := p.Await(t, "its URL", func(o Output) bool { return loopbackURL.MatchString(o.Stdout) })
	return &Web{Process: p, URL: loopbackURL.FindString(output.Stdout), adapter: opts.Adapter}
}

// Call invokes a method of the UI's API, and decodes its value into result unless that is nil.
func (w *Web) Call(t testing.TB, method string, payload Row, result any) {
	t.Helper()
	body, err := json.Marshal(Row{"type": "client-request", "rpcId": rand.Text(), "method": method, "payload": payload})
	must(t, err)
	client := http.Client{Timeout: patience}
	response, err := client.Post(w.URL+"/api/"+method, "application/json", bytes.NewReader(body))
	must(t, err)
	defer response.Body.Close()
	var reply struct {
		Result struct {
			OK           bool
			Value, Error json.RawMessage
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || !reply.Result.OK {
		t.Fatalf("%s: %s %s %v", method, response.Status, reply.Result.Error, err)
	}
	if result != nil && reply.Result.Value != nil {
		must(t, json.Unmarshal(reply.Result.Value, result))
	}
}

// Session is one task of a [Web].
type Session struct {
	ID    string
	t     testing.TB
	web   *Web
	turns int
}

// NewSession creates a session that uses model.
func (w *Web) NewSession(t testing.TB, model string) *Session {
	t.Helper()
	var created struct{ SessionID string }
	w.Call(t, "session.create", Row{"cwd": w.cmd.Dir}, &created)
	s := w.Session(t, created.SessionID)
	w.Call(t, "session.selectModel", Row{"sessionId": s.ID, "provider": w.adapter.Provider(), "model": model}, nil)
	return s
}

// Session returns a handle on a session that exists, perhaps only on disk.
func (w *Web) Session(t testing.TB, id string) *Session { return &Session{ID: id, t: t, web: w} }

// Fork copies the session.
func (s *Session) Fork() *Session {
	s.t.Helper()
	var forked struct{ SessionID string }
	s.web.Call(s.t, "session.fork", Row{"sessionId": s.ID}, &forked)
	return s.web.Session(s.t, forked.SessionID)
}

// Prompt starts a turn, and does not wait for it.
func (s *Session) Prompt(text string) {
	s.t.Helper()
	s.turns++
	s.web.Call(s.t, "session.prompt", Row{"sessionId": s.ID, "mode": "queue", "content": []Row{{"type": "text", "text": text}}}, nil)
}

// TurnEnd waits for the end of the last turn that Prompt started.
func (s *Session) TurnEnd() Event {
	s.t.Helper()
	return s.Await("turn/end", s.turns, nil)
}

// Completes fails the test unless that turn ends well.
func (s *Session) Completes() {
	s.t.Helper()
	if reason := s.TurnEnd().Data.Reason; reason.Kind != "completed" {
		s.t.Fatalf("the turn ended with %+v", reason)
	}
}

// Run runs a whole turn, which must end well.
func (s *Session) Run(text string) {
	s.t.Helper()
	s.Prompt(text)
	s.Completes()
}

// Cancel presses the stop button.
func (s *Session) Cancel() {
	s.t.Helper()
	s.web.Call(s.t, "session.cancel", Row{"sessionId": s.ID}, nil)
}

// Try runs a slash command, and returns its text and whether it succeeded.
func (s *Session) Try(line string) (text string, ok bool) {
	s.t.Helper()
	var execution struct{ Result struct{ Kind, Text string } }
	s.web.Call(s.t, "commands/execute", Row{"args": Row{"agentId": s.ID, "line": line, "images": []Row{}}}, &execution)
	return execution.Result.Text, execution.Result.Kind == "success"
}

// Command runs a slash command, which must succeed.
func (s *Session) Command(line string) string {
	s.t.Helper()
	text, ok := s.Try(line)
	if !ok {
		s.t.Fatalf("%.100s failed: %s", line, text)
	}
	return text
}

// Events returns the session's events of one type so far, in this process. match may be nil.
func (s *Session) Events(eventType string, match func(Event) bool) []Event {
	return s.filter(s.web.Output(), eventType, match)
}

// Await waits for the nth such event, counted from 1.
func (s *Session) Await(eventType string, n int, match func(Event) bool) Event {
	s.t.Helper()
	output := s.web.Await(s.t, eventType, func(o Output) bool { return len(s.filter(o, eventType, match)) >= n })
	return s.filter(output, eventType, match)[n-1]
}

func (s *Session) filter(output Output, eventType string, match func(Event) bool) []Event {
	return slices.DeleteFunc(slices.Clone(output.Events), func(e Event) bool {
		return e.Session != s.ID || e.Type != eventType || match != nil && !match(e)
	})
}
