package response

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/policy"
)

func FuzzRead(f *testing.F) {
	for _, e := range slices.Concat(generalExamples, providerExamples, failureTextExamples, successExamples) {
		f.Add(e.provider, e.status, e.headers, e.body)
	}
	f.Fuzz(func(t *testing.T, provider string, status int, headers, body string) {
		v := Read(example{provider: provider, status: status, headers: headers, body: body}.response())
		if v.Class == "" || v.Class == OK && status/100 != 2 {
			t.Errorf("class %q for status %d", v.Class, status)
		}
		if v.HasWait && !v.Class.Temporary() || v.Wait < 0 || v.Wait > policy.MaxDelay || v.Wait%time.Millisecond != 0 {
			t.Errorf("unusable wait in %+v", v)
		}
		for _, l := range v.Limits {
			if l.Limit <= 0 || l.Limit >= 1<<53 || l.Window < time.Second || l.Window > day || l.Unit == "" {
				t.Errorf("unusable limit %+v", l)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	const usual = "content-type: text/event-stream; date: Tue, 12 Jan 2027 12:00:00 GMT; server: x; vary: Origin; x-request-id: 1"
	chunk := `data: {"choices":[{"delta":{"content":"an error"}}]}` + "\n\n"
	for _, e := range []example{
		{name: "success", provider: "local", status: 200, headers: usual, body: chunk},
		{name: "success with limits", provider: "groq", status: 200, headers: usual + "; " + groqHeaders, body: chunk},
		{name: "long stream", status: 200, body: strings.Repeat(chunk, 2000)},
		{name: "refusal", status: 429, body: googleQuota(googleDay)},
		{name: "long refusal", status: 429, body: strings.Repeat("limit of 1 per ", 10_000)},
		{name: "deep refusal", status: 429, body: strings.Repeat(`{"error":`, 5000) + "1" + strings.Repeat("}", 5000)},
	} {
		r := e.response()
		b.Run(e.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Read(r)
			}
		})
	}
}
