package classify

import (
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/camel-coord/camel-coord/adaptive/response"
)

const saved = "HTTP/2 429 \nretry-after: 7\ntransfer-encoding: chunked\n\n{\"error\":\"limited to 9 requests per minute\"}\n"

func printed(t *testing.T, format func(io.Writer, response.Verdict) error, input string) string {
	t.Helper()
	r, err := Parse(strings.NewReader(input))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := format(&out, response.Read(r)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEveryWayToSaveAResponseReadsAlike(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(saved)
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"class":"rate","waitMs":7000,"limits":[{"unit":"requests","limit":9,"windowMs":60000}]}` + "\n"
	for name, input := range map[string]string{
		"LF":        saved,
		"CRLF":      strings.ReplaceAll(saved, "\n", "\r\n"),
		"BOM":       "\ufeff" + saved,
		"UTF-16":    utf16,
		"indented":  "\n  " + strings.ReplaceAll(saved, "\n", " \n  "),
		"HTTP/1.1":  strings.Replace(saved, "2 429 ", "1.1 429 Too Many Requests", 1),
		"preambles": "HTTP/1.1 200 Connection established\r\nvia: x\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n" + saved,
		"long body": saved + strings.Repeat("x", 2*maxInput),
	} {
		if got := printed(t, JSON, input); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestJSONSpellsOutWhatIsMissing(t *testing.T) {
	if got := printed(t, JSON, "HTTP/2 200"); got != `{"class":"ok","waitMs":null,"limits":[]}`+"\n" {
		t.Error(got)
	}
}

func TestText(t *testing.T) {
	const want = "class  rate: a short limit; wait and try again\nwait   7s\nlimit  9 requests per 1m\n"
	if got := printed(t, Text, saved); got != want {
		t.Error(got)
	}
}

func TestBadInputNamesTheCause(t *testing.T) {
	for input, want := range map[string]string{
		" \n":                          "empty",
		`{"error":"x"}`:                "status line",
		"HTTP/2 lots":                  "status line",
		"\x1b[2J":                      `"\x1b[2J"`,
		"HTTP/2 429\n{\"error\":true}": "empty line before the body",
		"HTTP/2 429\na: " + strings.Repeat("b", maxInput): "1 MiB",
	} {
		if _, err := Parse(strings.NewReader(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q in it", input, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(saved)
	f.Add("HTTP/1.1 100 Continue\r\n\r\n" + saved)
	f.Fuzz(func(t *testing.T, input string) {
		if r, err := Parse(strings.NewReader(input)); err == nil && (r.Status < 100 || r.Status > 599) {
			t.Errorf("accepted status %d", r.Status)
		}
	})
}
