package response

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// noon is four in the morning in Los Angeles, and eight at night in Beijing.
var noon = time.Date(2027, time.January, 12, 12, 0, 0, 0, time.UTC)

type example struct {
	name, provider, host string
	status               int
	headers              string // "name: value" pairs between semicolons
	body                 string
	want                 string // as summary prints it
}

func (e example) response() Response {
	header := http.Header{}
	for pair := range strings.SplitSeq(e.headers, "; ") {
		if name, value, ok := strings.Cut(pair, ": "); ok {
			header.Set(name, value)
		}
	}
	return Response{Provider: e.provider, Host: e.host, Status: e.status, Header: header, Body: []byte(e.body), At: noon}
}

func summary(v Verdict) string {
	parts := []string{string(v.Class)}
	if v.AboutTokens {
		parts = append(parts, "tokens")
	}
	if v.Pool != "" {
		parts = append(parts, "pool="+v.Pool)
	}
	if v.HasWait {
		parts = append(parts, "wait="+v.Wait.String())
	}
	for _, l := range v.Limits {
		parts = append(parts, fmt.Sprintf("[%d %s/%s%s]", l.Limit, l.Unit, l.Window, strings.TrimRight(" "+l.Pool, " ")))
	}
	return strings.Join(parts, " ")
}

func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			r := e.response()
			if got := summary(Read(r)); got != e.want {
				t.Errorf("got  %s\nwant %s", got, e.want)
			}
			for name := range r.Header {
				if !KeepsHeader(name) {
					r.Header.Del(name)
				}
			}
			if got := summary(Read(r)); got != e.want {
				t.Errorf("with only the headers that KeepsHeader names: got %s", got)
			}
		})
	}
}

func message(text string) string { return fmt.Sprintf(`{"error":{"message":%q}}`, text) }

func TestGeneralRules(t *testing.T)  { check(t, generalExamples) }
func TestProviders(t *testing.T)     { check(t, providerExamples) }
func TestFailureTexts(t *testing.T)  { check(t, failureTextExamples) }
func TestInsideSuccess(t *testing.T) { check(t, successExamples) }

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]string{
		"12":                            "rate wait=12s",
		" 0 ":                           "rate wait=0s",
		"1.0001":                        "rate wait=1.001s",
		"1m30s":                         "rate wait=1m30s",
		"Tue, 12 Jan 2027 12:00:25 GMT": "rate wait=25s",
		"1799755230":                    "rate wait=30s",
		"1799755230500":                 "rate wait=30.5s",
		"1728000":                       "daily wait=480h0m0s",
		"999999999":                     "daily wait=596h31m23.647s",
		strings.Repeat("9", 400):        "daily wait=596h31m23.647s",
		"Tue, 12 Jan 2027 11:00:00 GMT": "rate",
		"1500000000":                    "rate",
		"-1":                            "rate",
		"NaN":                           "rate",
		"1e9":                           "rate",
		"soon":                          "rate",
	} {
		if got := summary(Read(example{status: 429, headers: "retry-after: " + value}.response())); got != want {
			t.Errorf("Retry-After %.40q: got %s, want %s", value, got, want)
		}
	}
}

func TestReadIgnoresWhatLiesPastMaxBody(t *testing.T) {
	event := "data: " + message("Overloaded") + "\n"
	for padding, want := range map[int]Class{MaxBody - len(event): Overload, MaxBody: OK} {
		if got := Read(Response{Status: 200, Body: []byte(strings.Repeat("\n", padding) + event)}).Class; got != want {
			t.Errorf("after %d bytes: got %s, want %s", padding, got, want)
		}
	}
}

func TestReadLeavesTheCallersHeadersAlone(t *testing.T) {
	r := example{status: 429, body: `{"error":{"metadata":{"headers":{"Retry-After":"9"}}}}`}.response()
	if v := Read(r); v.Wait != 9*time.Second || len(r.Header) != 0 {
		t.Errorf("wait %s, headers %v", v.Wait, r.Header)
	}
}
