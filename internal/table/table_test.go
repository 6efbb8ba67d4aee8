package table

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

func sampleQuotas() coordinator.Quotas {
	now := time.Date(2027, 1, 2, 18, 48, 0, 0, time.UTC)
	daily := coordinator.Usage{
		Source: coordinator.Declared, Unit: policy.Requests, Limit: 1000, Used: 940,
		ResetsDaily: "UTC", ResetsAt: now.Add(312 * time.Minute), Pool: "*:free",
	}
	return coordinator.Quotas{
		Store: "redis://team:6379", Account: "default", At: now, Warnings: []string{"two names"},
		Routes: []coordinator.Route{{
			Provider: "or", Model: "q:free", Waiting: 3, IdleMs: 2400, CooldownMs: 4230, CooldownClass: "rate",
			Pace:    &coordinator.Usage{Source: coordinator.Learned, Unit: policy.Requests, Limit: 17, Used: 12, WindowMs: 60000},
			Learned: []coordinator.LearnedLimit{{Strategy: policy.AIMD, WindowMs: 60000, Requests: 20, AgeMs: 200_000}},
			Limits:  []coordinator.Usage{daily}, Binding: &daily,
		}, {
			Provider: "通义", Model: "\x1b[2J", GateMs: 1000,
			Learned: []coordinator.LearnedLimit{{Strategy: policy.Measured, WindowMs: 2000, Requests: 1}},
			Limits: []coordinator.Usage{
				{Source: coordinator.Declared, Unit: policy.Concurrent, Limit: 2, Used: 2},
				{Source: coordinator.Stated, Unit: policy.Tokens, Limit: 9000, WindowMs: 86_400_000, Unenforced: true},
			},
		}, {Provider: "bare"}},
	}
}

func TestQuotas(t *testing.T) {
	const want = `Account default, store redis://team:6379
Warning: two names

ROUTE            USED  LIMIT              SOURCE    WAITING  COOLDOWN   IDLE  NOTES
or/q:free        12    17 requests/1m     learned   3        4.2s rate  2s    admitted; learned 20 (aimd, 3m20s ago)
                 940   1000 requests/day  declared                            binds; pool *:free; 60 left, resets in 5h12m (00:00 UTC)
通义/\x1b[2J     2     2 open requests    declared  0        1 try/1s   0s
                 -     9000 tokens/24h    stated                              not counted: its reset rule is unknown
                       1 request/2s       learned                             learned 1 (measured, 0s ago)
bare/(no model)        none                         0        -          0s
`
	var out strings.Builder
	if err := Quotas(&out, sampleQuotas()); err != nil || out.String() != want {
		t.Errorf("got %v and\n%s", err, &out)
	}
}

func TestAnAdoptedLimitIsShownOnce(t *testing.T) {
	declared := coordinator.Usage{Source: coordinator.Declared, Unit: policy.Requests, Limit: 30, WindowMs: 60000}
	if rows := limitRows(coordinator.Route{Pace: &declared, Limits: []coordinator.Usage{declared}}, time.Time{}); len(rows) != 1 {
		t.Errorf("got %v", rows)
	}
}

func TestColourKeepsTheColumns(t *testing.T) {
	plain, coloured := &Page{}, &Page{colour: true}
	plain.Quotas(sampleQuotas())
	coloured.Quotas(sampleQuotas())
	strip := strings.NewReplacer("\x1b[0m", "", "\x1b[1m", "", "\x1b[31m", "", "\x1b[33m", "")
	if got := coloured.text.String(); got == plain.text.String() || strip.Replace(got) != plain.text.String() {
		t.Errorf("got %q", got)
	}
}

func TestEvent(t *testing.T) {
	got := Event(coordinator.Event{
		At: time.Date(2027, 1, 2, 3, 4, 5, 0, time.Local), Kind: coordinator.EventQuota, Provider: "p", Model: "m",
		Member: "a\nb", Task: "t", WaitMs: 1500, Previous: 20, Limit: 14, Detail: "cut",
	})
	if want := `2027-01-02 03:04:05  quota            p/m  member=a\nb  task=t  wait=1.5s  limit=20->14  cut`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestDuration(t *testing.T) {
	for ms, want := range map[int64]string{-5: "0s", 250: "250ms", 9960: "10s", 59_600: "1m", 610_000: "10m10s", 3_599_900: "1h", 4_200_000: "1h10m", 1_728_000_000: "20d"} {
		if got := Duration(millis(ms)); got != want {
			t.Errorf("%d ms: got %s, want %s", ms, got, want)
		}
	}
}

func TestAScreenfulFitsItsTerminal(t *testing.T) {
	got := screenful(strings.Repeat("row\n", 10), 5)
	if strings.Count(got, "\n") != 4 || !strings.Contains(got, "and 7 more lines") {
		t.Errorf("got %q", got)
	}
}

func BenchmarkQuotasOf1000Routes(b *testing.B) {
	q := sampleQuotas()
	for i := range 1000 {
		route := q.Routes[0]
		route.Model = fmt.Sprint("model-", i)
		q.Routes = append(q.Routes, route)
	}
	for b.Loop() {
		_ = Quotas(io.Discard, q)
	}
}
