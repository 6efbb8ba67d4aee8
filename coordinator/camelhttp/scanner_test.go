package camelhttp

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/camel-coord/camel-coord/adaptive/response"
)

const (
	roleEvent    = `data: {"choices":[{"delta":{"role":"assistant","content":""}}],"usage":null}` + "\n\n"
	contentEvent = `data: {"choices":[{"delta":{"content":"Hi"}}],"usage":null}` + "\n\n"
	usageEvent   = `data: {"choices":[],"usage":{"prompt_tokens":30,"completion_tokens":12,"total_tokens":42}}` + "\n\ndata: [DONE]\n\n"
	rateError    = `{"error":{"code":429,"message":"Rate limit exceeded"}}`
	messageStart = "event: message_start\n" + `data: {"type":"message_start","message":{"usage":{"input_tokens":20,"cache_creation_input_tokens":10,"cache_read_input_tokens":900,"output_tokens":1}}}` + "\n\n"
)

var longText = strings.Repeat("long text ", 50_000)

var answers = map[string]struct {
	stream bool
	body   string
	class  response.Class
	tokens int
}{
	"openai stream": {true, roleEvent + contentEvent + usageEvent, response.OK, 42},
	"crlf stream":   {true, strings.ReplaceAll(contentEvent+usageEvent, "\n", "\r\n"), response.OK, 42},
	"no usage":      {true, contentEvent, response.OK, 0},
	"groq stream":   {true, contentEvent + `data: {"choices":[],"x_groq":{"usage":{"total_tokens":42}}}`, response.OK, 42},
	"anthropic stream": {true, messageStart + `data: {"type":"content_block_delta"}` + "\n\n" +
		`data: {"type":"message_delta","usage":{"output_tokens":12}}` + "\n\n", response.OK, 42},
	"long last event": {true, `data: {"type":"response.completed","response":{"error":null,"output":"` + longText +
		`","usage":{"input_tokens":30,"output_tokens":12}}}` + "\n\n", response.OK, 42},
	"document":      {false, `{"choices":[{"message":{"content":"Hi"}}], "usage" : {"total_tokens":42}}`, response.OK, 42},
	"long document": {false, `{"data":"` + longText + `","usage":{"prompt_tokens":42}}`, response.OK, 42},
	"gemini array":  {false, `[{"usageMetadata":{"totalTokenCount":31}},` + "\r\n" + `{"usageMetadata":{"totalTokenCount":42}}]`, response.OK, 42},
	"the model quotes an error and a usage": {
		false, `{"choices":[{"message":{"content":"{\"error\":{\"code\":429},\"usage\":{\"total_tokens\":9}}"}}]}`, response.OK, 0,
	},
	"error document":       {false, "\n \n" + rateError, response.Rate, 0},
	"error event":          {true, ": PROCESSING\n\ndata: " + rateError + "\n\n", response.Rate, 0},
	"error after the role": {true, roleEvent + "data: " + rateError + "\n\n", response.Rate, 0},
	"bare error in stream": {true, rateError + "\n", response.Rate, 0},
	"error after content":  {true, contentEvent + "data: " + rateError + "\n\n", response.OK, 0},
	"overload after message_start": {true, messageStart + "event: error\n" +
		`data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}` + "\n\n", response.Overload, 31},
}

// scan feeds body in pieces of the given size, and returns the classes reported.
func scan(t *testing.T, stream bool, body string, piece int, complete bool) (*scanner, []response.Class) {
	head := response.Response{Status: http.StatusOK, Header: http.Header{}}
	if stream {
		head.Header.Set("Content-Type", "text/event-stream; charset=utf-8")
	}
	var reported []response.Class
	s := newScanner(head, func(v response.Verdict) { reported = append(reported, v.Class) })
	for data := range slices.Chunk([]byte(body), piece) {
		if s.write(data); len(s.record) >= 2*response.MaxBody {
			t.Fatalf("the scanner keeps %d bytes", len(s.record))
		}
	}
	s.end(complete)
	return s, reported
}

func TestScannerReadsOutcomeAndUsageHoweverTheBytesArrive(t *testing.T) {
	for name, c := range answers {
		for _, piece := range []int{1, 7, 4096, 1 << 20} {
			s, reported := scan(t, c.stream, c.body, piece, true)
			if !slices.Equal(reported, []response.Class{c.class}) || s.usage.tokens() != c.tokens {
				t.Errorf("%s in pieces of %d: %v and %d tokens, want %s and %d", name, piece, reported, s.usage.tokens(), c.class, c.tokens)
			}
		}
	}
}

func TestAnAnswerCutOffBeforeItsContentIsNoSuccess(t *testing.T) {
	if _, reported := scan(t, true, roleEvent, 4096, false); len(reported) != 0 {
		t.Errorf("a stream of only a preamble was reported as %v", reported)
	}
	if _, reported := scan(t, false, rateError[:20], 4096, false); len(reported) != 0 {
		t.Errorf("half an error was reported as %v", reported)
	}
	if s, reported := scan(t, false, answers["document"].body, 4096, false); len(reported) != 1 || s.usage.tokens() != 42 {
		t.Errorf("a document closed at its last brace gave %v and %d tokens", reported, s.usage.tokens())
	}
}

func FuzzScanner(f *testing.F) {
	for _, c := range answers {
		if len(c.body) < 1000 {
			f.Add(c.stream, c.body, uint8(3))
		}
	}
	f.Fuzz(func(t *testing.T, stream bool, body string, piece uint8) {
		whole, wholeReports := scan(t, stream, body, len(body)+1, true)
		split, splitReports := scan(t, stream, body, int(piece)+1, true)
		if len(wholeReports) != 1 || !slices.Equal(wholeReports, splitReports) || whole.usage != split.usage || whole.usage.tokens() < 0 {
			t.Errorf("whole: %v, %+v; in pieces: %v, %+v", wholeReports, whole.usage, splitReports, split.usage)
		}
	})
}
