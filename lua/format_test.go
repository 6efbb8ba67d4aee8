package lua_test

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/lua"
	"github.com/camel-coord/camel-coord/policy"
)

// load writes keys as a release of format 1 left them. The file never changes: a
// later format gets a file of its own, and must still pass this test.
func (r *rig) load(t *testing.T, file string) {
	var dump struct {
		Now     int64
		Strings map[string]json.RawMessage
		Lists   map[string][]string
		Routes  map[string]float64
	}
	text, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(text, &dump) != nil {
		t.Fatalf("reading %s: %v", file, err)
	}
	r.now = time.UnixMilli(dump.Now)
	prefix := "camel:v1:{" + r.account + "}:"
	for key, value := range dump.Strings {
		r.client.Set(t.Context(), prefix+key, string(value), 0)
	}
	for key, entries := range dump.Lists {
		r.client.RPush(t.Context(), prefix+key, entries)
	}
	for scope, expires := range dump.Routes {
		r.client.ZAdd(t.Context(), prefix+"routes", redis.Z{Member: scope, Score: expires})
	}
}

func TestFormat1Opens(t *testing.T) {
	scenarios(t, map[string]func(*testing.T, *rig){"whole": func(t *testing.T, r *rig) {
		r.load(t, "testdata/format1.json")
		if limits, err := r.store.Limits(t.Context()); err != nil || !reflect.DeepEqual(limits, everyKind) {
			t.Errorf("limits are %+v (%v)", limits, err)
		}
		all, err := r.store.InspectAll(t.Context())
		want := []lua.Report{{
			Route: route, Hosts: []string{"host"}, Members: map[string]int{"member": 3},
			Pace:    &lua.Usage{Source: "learned", Unit: policy.Requests, Limit: 3, Used: 3, WindowMs: 60_000, Scope: policy.ScopeRoute},
			Learned: []lua.Learned{{Strategy: policy.AIMD, WindowMs: 60_000, Requests: 3}},
			Limits: []lua.Usage{
				{Source: "declared", Unit: policy.Requests, Limit: 1000, Used: 3, ResetsDaily: "UTC", ResetsAt: 1777939200000},
				{Source: "declared", Unit: policy.Concurrent, Limit: 99, Used: 3},
				{Source: "declared", Unit: policy.Requests, Limit: 99, Used: 3, WindowMs: 60_000, Pool: "m*"},
				{Source: "stated", Unit: policy.Tokens, Limit: 9, WindowMs: 1000, Pool: "*"},
			},
			Waiters:    []lua.Waiter{{Member: "member", Task: "t", Requests: 2}},
			CooldownMs: 30_000, CooldownClass: "rate", GateMs: 1000,
		}}
		if err != nil || !reflect.DeepEqual(all.Routes, want) {
			t.Errorf("routes are %+v (%v)", all.Routes, err)
		}
		r.advance(60_000)
		ask := asking(1, perMinute(3))
		if answer := r.try(ask); answer.ReadyMs != 1000 {
			t.Errorf("%+v", answer)
		}
	}})
}
