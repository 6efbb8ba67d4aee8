package camelhttp

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/camel-coord/camel-coord/adaptive/response"
)

// openingBytes is how far into a JSON document an error shows itself.
const openingBytes = len(`{"type": "error"`)

// scanner follows a response's bytes in bounded memory, to learn its outcome and
// its usage. It works on records: each server-sent event, or else the whole body.
type scanner struct {
	head     response.Response
	report   func(response.Verdict) // called at most once
	isStream bool

	record  []byte // of a long record, only its end
	midLine bool

	// opened is set once the response is known not to open with a refusal, or is judged.
	opened  bool
	verdict response.Verdict
	usage   usage
}

func newScanner(head response.Response, report func(response.Verdict)) *scanner {
	s := &scanner{head: head, report: report}
	s.isStream = s.succeeded() && strings.HasPrefix(strings.ToLower(head.Header.Get("Content-Type")), "text/event-stream")
	return s
}

func (s *scanner) succeeded() bool { return s.head.Status < http.StatusMultipleChoices }
func (s *scanner) judged() bool    { return s.verdict.Class != "" }

func (s *scanner) write(data []byte) {
	if !s.isStream {
		s.writeDocument(data)
		return
	}
	for line := range bytes.Lines(data) {
		s.keep(line)
		s.midLine = s.midLine || len(bytes.TrimRight(line, "\r\n")) > 0
		if line[len(line)-1] == '\n' {
			if !s.midLine {
				s.endEvent()
			}
			s.midLine = false
		}
	}
}

func (s *scanner) writeDocument(data []byte) {
	if len(s.record) == 0 {
		data = bytes.TrimLeft(data, " \t\r\n") // OpenRouter's keep-alives
	}
	s.keep(data)
	// A document can be a stream too: Gemini's array, or one object a line.
	if s.succeeded() && len(s.record) >= openingBytes && !bytes.Contains(s.record[:openingBytes], []byte(`"error"`)) {
		s.opened = true
	}
}

// keep adds to the record. One that outgrows what [response.Read] reads is judged
// by its start, and from then on only its end matters, for the usage.
func (s *scanner) keep(data []byte) {
	for len(data) > 0 {
		n := min(len(data), response.MaxBody)
		s.record, data = append(s.record, data[:n]...), data[n:]
		if len(s.record) >= response.MaxBody && !s.judged() {
			s.settle(s.read(s.record))
		}
		if len(s.record) >= 2*response.MaxBody {
			s.record = append(s.record[:0], s.record[len(s.record)-response.MaxBody:]...)
		}
	}
}

func (s *scanner) endEvent() {
	event := s.record
	s.record = s.record[:0]
	s.usage.read(event)
	if s.judged() {
		return
	}
	data := eventData(event)
	if len(data) == 0 {
		return
	}
	s.opened = true
	if verdict := s.read(event); verdict.Class != response.OK || !isPreamble(data) {
		s.settle(verdict)
	}
}

// end takes the last record. A success that was cut off before any content stays
// unjudged, since its error may have been on the way.
func (s *scanner) end(complete bool) {
	s.usage.read(s.record)
	if s.judged() {
		return
	}
	// A JSON decoder closes the body at the last brace, before it sees the end.
	verdict := s.read(s.record)
	if complete || verdict.Class != response.OK || gjson.ValidBytes(s.record) {
		s.settle(verdict)
	}
}

func (s *scanner) read(body []byte) response.Verdict {
	whole := s.head
	whole.Body = body
	return response.Read(whole)
}

func (s *scanner) settle(verdict response.Verdict) {
	s.verdict, s.opened = verdict, true
	s.report(verdict)
}

// eventData returns an event's first data line. Gemini can send an error as bare JSON.
func eventData(event []byte) []byte {
	for line := range bytes.Lines(event) {
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok || line[0] == '{' {
			return bytes.TrimSpace(data)
		}
	}
	return nil
}

// isPreamble recognises the events that come before any content, which a refusal can still follow.
func isPreamble(data []byte) bool {
	event := gjson.ParseBytes(data)
	switch event.Get("type").Str {
	case "message_start", "ping", "response.created", "response.queued", "response.in_progress":
		return true
	}
	delta := event.Get("choices.0.delta")
	empty := delta.IsObject() || event.Get("choices").Raw == "[]"
	delta.ForEach(func(key, value gjson.Result) bool {
		empty = empty && (key.Str == "role" || value.String() == "")
		return empty
	})
	return empty
}
