package page

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

type account struct {
	quotas coordinator.Quotas
	events []coordinator.Event
	err    error
}

func (a account) Quotas(context.Context) (coordinator.Quotas, error) { return a.quotas, a.err }

func (a account) Events(context.Context, coordinator.EventQuery) ([]coordinator.Event, error) {
	return a.events, nil
}

func render(t testing.TB, a account, target string) (int, string) {
	t.Helper()
	a.quotas.At = now
	w := httptest.NewRecorder()
	Handler(a).ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, target, nil))
	return w.Code, w.Body.String()
}

func event(ago time.Duration, kind coordinator.EventKind, previous, limit int64) coordinator.Event {
	return coordinator.Event{At: now.Add(-ago), Kind: kind, Provider: "p", Model: "m", Previous: previous, Limit: limit}
}

func TestChartDrawsTheLearnedLimitAndRefusals(t *testing.T) {
	events := []coordinator.Event{
		event(45*time.Second, coordinator.EventPacing, 0, 0),
		event(30*time.Second, coordinator.EventRefused, 0, 0),
		event(30*time.Second, coordinator.EventRefused, 0, 0),
		event(30*time.Second, coordinator.EventQuota, 40, 10),
		event(20*time.Second, coordinator.EventQuota, 0, 0), // a stated limit
	}
	route := coordinator.Route{Learned: []coordinator.LearnedLimit{{Requests: 20, AgeMs: 15_000}}}
	want := chart{
		Line: "M60 0H120V33H180V22H240", Area: "M60 0H120V33H180V22H240V44H60Z", Marks: "M122 44v-11",
		Now: 20, Peak: 40, Refusals: 2,
	}
	if got := newAxis(now, events).chart(route, events); got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestChartLeavesOutWhatIsOlderThanADay(t *testing.T) {
	events := []coordinator.Event{
		event(72*time.Hour, coordinator.EventRefused, 0, 0),
		event(72*time.Hour, coordinator.EventQuota, 90, 10),
		event(10*time.Minute, coordinator.EventPacing, 0, 0),
	}
	axis := newAxis(now, events)
	if got := axis.chart(coordinator.Route{}, events); axis.span != 15*time.Minute || got.Line != "M0 0H240" || got.Peak != 10 || got.Refusals != 0 {
		t.Errorf("over %s: %+v", axis.span, got)
	}
}

func TestHeldRoutesComeFirstAndThePageIsBounded(t *testing.T) {
	var a account
	for i := range 10_000 {
		a.quotas.Routes = append(a.quotas.Routes, coordinator.Route{Provider: "p", Model: fmt.Sprint("m", i)})
	}
	pace := &coordinator.Usage{Source: coordinator.Learned, Unit: policy.Requests, Limit: 20, Used: 5, WindowMs: 60_000}
	a.quotas.Routes = append(a.quotas.Routes, coordinator.Route{
		Provider: "z", Model: "held", Pace: pace, Binding: pace, Members: map[string]int{"ci": 4, "dev": 1},
		Waiting: 3, Waiters: []coordinator.Waiter{{Member: "dev", Requests: 3, WaitedMs: 12_000}},
	})
	_, html := render(t, a, "/")
	rows := strings.Split(html, "<article")
	if len(rows) != 1+maxRoutes || !strings.Contains(html, "and 9501 more") {
		t.Fatalf("%d routes are shown", len(rows)-1)
	}
	for i, wants := range [][]string{{"<dd>10001</dd>", "3 requests", "12s", `width="80%"`}, {"held", "3 waiting", `width="25%"`}} {
		for _, want := range wants {
			if !strings.Contains(rows[i], want) {
				t.Errorf("no %s in:\n%s", want, rows[i])
			}
		}
	}
}

func TestEveryNameStaysText(t *testing.T) {
	const name = "<x-evil a=\"\x1b[2J\u202e\">"
	limit := coordinator.Usage{Limit: 1, Pool: name, ResetsDaily: name}
	_, html := render(t, account{quotas: coordinator.Quotas{
		Store: name, Account: name, Warnings: []string{name},
		Routes: []coordinator.Route{{
			Provider: name, Model: name, Limits: []coordinator.Usage{limit}, Binding: &limit,
			Members: map[string]int{name: 1}, Waiters: []coordinator.Waiter{{Member: name, Task: name}},
		}},
	}}, "/")
	if strings.Contains(html, "<x-evil") || strings.ContainsAny(html, "\x1b\u202e") || !strings.Contains(html, `&lt;x-evil a=&#34;\x1b[2J\u202e`) {
		t.Errorf("a name got through as markup:\n%s", html)
	}
}

func TestAFailingStoreIsNamedAndThePageKeepsReloading(t *testing.T) {
	status, html := render(t, account{err: errors.New("connection refused")}, "/")
	if status != http.StatusServiceUnavailable || !strings.Contains(html, "connection refused") || !strings.Contains(html, `"refresh"`) {
		t.Errorf("status %d:\n%s", status, html)
	}
	if _, html := render(t, account{}, "/?paused"); strings.Contains(html, `"refresh"`) {
		t.Error("a paused page reloads")
	}
}
