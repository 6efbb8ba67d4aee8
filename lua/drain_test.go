package lua_test

import (
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/lua"
	"github.com/camel-coord/camel-coord/policy"
)

func perMinute(limit int64) *lua.Pace { return throttle(limit, 60_000, policy.ScopeRoute) }

func TestWindows(t *testing.T) {
	scenarios(t, map[string]func(*testing.T, *rig){
		"denied just before the named time and admitted at it": func(t *testing.T, r *rig) {
			r.try(asking(2, perMinute(2)))
			r.advance(1234)
			r.advance(r.try(asking(1, perMinute(2))).ReadyMs - 1)
			for range 5 { // and asking in vain is not counted
				if answer := r.try(asking(1, perMinute(2))); answer.Granted != 0 || answer.ReadyMs != 1 {
					t.Fatalf("%+v", answer)
				}
			}
			r.advance(1)
			if granted := r.try(asking(3, perMinute(2))).Granted; granted != 2 {
				t.Errorf("granted %d", granted)
			}
		},
		"a short window never trims what a long one needs": func(t *testing.T, r *rig) {
			hourly := throttle(30, 3_600_000, policy.ScopeRoute)
			r.try(asking(1, hourly))
			for range 25 {
				r.advance(120_000)
				r.try(asking(1, throttle(1, 1000, policy.ScopeRoute)))
			}
			if granted := r.try(asking(10, hourly)).Granted; granted != 4 {
				t.Errorf("granted %d", granted)
			}
		},
		"an unpaced grant counts in every scope": func(t *testing.T, r *rig) {
			unpaced := asking(2, nil)
			unpaced.Tasks = []string{"mine", "other"}
			r.try(unpaced)
			for scope, limit := range map[policy.Scope]int64{
				policy.ScopeGlobal: 2, policy.ScopeProvider: 2, policy.ScopeRoute: 2, policy.ScopeTaskRoute: 1,
			} {
				ask := asking(1, throttle(limit, 60_000, scope))
				ask.Tasks = []string{"mine"}
				if answer := r.try(ask); answer.Granted != 0 || answer.Limit.Used != limit {
					t.Errorf("%s: %+v", scope, answer)
				}
			}
		},
		"a request that one limit refuses is charged to none": func(t *testing.T, r *rig) {
			r.declare(
				policy.Limit{Provider: "p", Requests: 9, ResetsDaily: "UTC"},
				policy.Limit{Provider: "p", Concurrent: 9},
				policy.Limit{Provider: "p", Pooled: true, Requests: 9, WindowMs: 60_000},
				policy.Limit{Provider: "p", Tokens: 10, WindowMs: 60_000})
			ask := asking(2, perMinute(9))
			ask.Tokens = []int64{1, 10}
			r.try(ask)
			report := r.inspect()
			for _, usage := range append(report.Limits, *report.Pace) {
				if usage.Used != 1 {
					t.Errorf("%+v", usage)
				}
			}
		},
	})
}

func TestDaysResetAtMidnightOnDaylightSavingDays(t *testing.T) {
	tests := map[string]func(*testing.T, *rig){}
	for _, day := range []struct{ zone, from, reset string }{
		{"America/Los_Angeles", "2026-03-08T08:00:00Z", "2026-03-09T07:00:00Z"}, // 23 hours
		{"America/Los_Angeles", "2026-11-01T07:00:00Z", "2026-11-02T08:00:00Z"}, // 25 hours
		{"America/Santiago", "2026-09-05T04:00:00Z", "2026-09-06T04:00:00Z"},    // no midnight
	} {
		tests[day.from] = func(t *testing.T, r *rig) {
			r.now, _ = time.Parse(time.RFC3339, day.from)
			reset, _ := time.Parse(time.RFC3339, day.reset)
			r.declare(policy.Limit{Provider: "p", Requests: 1, ResetsDaily: day.zone})
			first := r.try(asking(1, perMinute(9)))
			r.now = reset.Add(-time.Millisecond)
			early := r.try(asking(1, perMinute(9)))
			r.now = reset
			if next := r.try(asking(2, perMinute(9))); first.Granted != 1 || early.ReadyMs != 1 || next.Granted != 1 {
				t.Errorf("%+v\n%+v\n%+v", first, early, next)
			}
		}
	}
	scenarios(t, tests)
}

func TestLeases(t *testing.T) {
	scenarios(t, map[string]func(*testing.T, *rig){
		"a dead process holds the line for under two seconds": func(t *testing.T, r *rig) {
			r.try(asking(1, perMinute(1)))
			turn := r.ask("dead", asking(30, perMinute(1))).InMs
			r.advance(5)
			waited := int64(5)
			for answer := (lua.Answer{}); answer.Granted == 0 && waited < 200_000; waited += answer.InMs {
				ask := asking(1, perMinute(1))
				ask.Ages = []int64{waited - 5}
				answer = r.ask("alive", ask)
				r.advance(answer.InMs)
			}
			if late := waited - turn; late <= 0 || late > 2000 {
				t.Errorf("granted %d ms after the dead process's turn", late)
			}
		},
		"a dead holder's slot is reclaimed however busy the others are": func(t *testing.T, r *rig) {
			r.declare(policy.Limit{Provider: "p", Concurrent: 2})
			r.ask("dead", asking(1, perMinute(99)))
			meter := r.ask("alive", asking(1, perMinute(99))).Slots[0]
			for second := 1; second <= 15; second++ {
				r.advance(1000)
				r.call("alive", &lua.Call{Holds: []lua.Hold{{Route: route, Meter: meter, Count: 1}}})
				if used := r.inspect().Limits[0].Used; (second <= 10 && used != 2) || (second == 15 && used != 1) {
					t.Errorf("%d held after %d s", used, second)
				}
			}
		},
	})
}

// busy makes calls that between them write every kind of key.
func (r *rig) busy() {
	pace := &lua.Pace{
		Scope: policy.ScopeRoute, Limit: 3, WindowMs: 60_000, Strategy: policy.AIMD, Min: 1, Max: 9, Ratio: 1, TTLMs: 600_000,
	}
	ask := asking(5, pace)
	ask.Tasks = []string{"t", "t", "t", "t", "t"}
	call := &lua.Call{Asks: []lua.Ask{ask}, Commits: []lua.Commit{{Route: route, Pace: pace, Limit: 3, State: "{}"}}}
	reply := r.call("client", call)
	if answer := reply.Answers[0]; answer.Granted > 0 {
		r.call("client", &lua.Call{
			Settlements: []lua.Settlement{{Route: route, Receipt: answer.Receipt, Granted: reply.Now, Proven: 1}},
			Outcomes: []lua.Outcome{{
				Route: route, Class: "ok", Count: 1, Granted: reply.Now, Pace: pace, Learn: true, Host: "host",
				Stated: []lua.Stated{{Unit: policy.Tokens, Limit: 9, WindowMs: 1000, Pool: "*"}},
			}},
			Events: []string{"{}"},
		})
	}
}

var everyKind = []policy.Limit{
	{Provider: "p", Requests: 1000, ResetsDaily: "UTC"},
	{Provider: "p", Concurrent: 99},
	{Provider: "p", Model: "m*", Pooled: true, Requests: 99, WindowMs: 60_000},
}

func TestKeys(t *testing.T) {
	scenarios(t, map[string]func(*testing.T, *rig){
		"a call that is sent again is charged once": func(t *testing.T, r *rig) {
			call := &lua.Call{Asks: []lua.Ask{asking(2, perMinute(9))}}
			first := r.call("client", call)
			r.advance(100)
			again, err := r.store.Drain(t.Context(), call)
			if err != nil || again.Now != first.Now || again.Answers[0].Granted != 2 || r.inspect().Pace.Used != 2 {
				t.Errorf("%+v, %v", again, err)
			}
		},
		"every key but the declared limits expires": func(t *testing.T, r *rig) {
			r.declare(everyKind...)
			r.busy()
			for _, key := range r.keys() {
				if expires := r.client.PTTL(t.Context(), key).Val() > 0; expires == strings.HasSuffix(key, "}:limits") {
					t.Errorf("%s expires: %v", key, expires)
				}
			}
		},
		"the whole limit comes back after any one key is deleted": func(t *testing.T, r *rig) {
			r.declare(everyKind...)
			r.busy()
			keys := r.keys()
			if len(keys) < 20 {
				t.Fatalf("only %v", keys)
			}
			for _, key := range keys {
				r.client.Del(t.Context(), key)
				r.busy()
				for range 2 {
					r.advance(61_000)
					r.busy()
				}
				if report := r.inspect(); report.Pace.Used != 3 || report.Members["member"] != 3 {
					t.Errorf("after deleting %s: %+v, %v", key, report.Pace, report.Members)
				}
			}
		},
		"a log keeps no more than it needs": func(t *testing.T, r *rig) {
			for range 200 {
				r.advance(2000)
				r.try(asking(1, perMinute(99)))
			}
			for _, key := range r.keys() {
				if n := r.client.LLen(t.Context(), key).Val(); n > 35 {
					t.Errorf("%s has %d entries", key, n)
				}
			}
		},
	})
}

func TestLearnedState(t *testing.T) {
	pace := func(strategy policy.Strategy, maximum int64) *lua.Pace {
		return &lua.Pace{
			Scope: policy.ScopeRoute, Limit: 10, WindowMs: 60_000,
			Strategy: strategy, Min: 1, Max: maximum, Ratio: 0.85, TTLMs: 600_000,
		}
	}
	commit := func(r *rig, version int64, limit int) lua.Committed {
		c := lua.Commit{Route: route, Pace: pace(policy.AIMD, 99), Version: version, Limit: limit, State: "state"}
		return r.call("client", &lua.Call{Commits: []lua.Commit{c}}).Commits[0]
	}
	admitted := func(r *rig, pace *lua.Pace) int64 {
		r.try(asking(0, pace))
		return r.inspect().Pace.Limit
	}
	scenarios(t, map[string]func(*testing.T, *rig){
		"only a commit on the current version is stored": func(t *testing.T, r *rig) {
			won, lost := commit(r, 0, 40), commit(r, 0, 50)
			if !won.Stored || lost.Stored || lost.Versioned != won.Versioned || !commit(r, lost.Version, 60).Stored {
				t.Errorf("%+v, %+v", won, lost)
			}
		},
		"bounds clamp a task's own view, per strategy, until the state expires": func(t *testing.T, r *rig) {
			commit(r, 0, 40)
			got := [4]int64{admitted(r, pace(policy.AIMD, 20)), admitted(r, pace(policy.AIMD, 99)), admitted(r, pace(policy.Measured, 99))}
			r.advance(600_000)
			if got[3] = admitted(r, pace(policy.AIMD, 99)); got != [4]int64{17, 34, 8, 8} {
				t.Errorf("admitted %v", got)
			}
		},
	})
}
