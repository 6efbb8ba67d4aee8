package lua_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/internal/testenv"
	"github.com/camel-coord/camel-coord/lua"
	"github.com/camel-coord/camel-coord/policy"
)

var route = lua.Route{Provider: "p", Model: "m"}

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// rig drives the scripts of a fresh account with a simulated clock.
type rig struct {
	t       fataler
	client  redis.UniversalClient
	store   *lua.Store
	account string
	now     time.Time
	calls   int64
}

var accounts atomic.Int64

func newRig(t fataler, client redis.UniversalClient) *rig {
	r := &rig{t: t, client: client, account: fmt.Sprint("a", accounts.Add(1)), now: time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)}
	r.store = lua.Open(client, r.account, func() time.Time { return r.now })
	return r
}

// scenarios runs each test on every kind of store.
func scenarios(t *testing.T, tests map[string]func(*testing.T, *rig)) {
	t.Parallel()
	testenv.EachStore(t, func(t *testing.T, client redis.UniversalClient) {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) { test(t, newRig(t, client)) })
		}
	})
}

func (r *rig) advance(ms int64) { r.now = r.now.Add(time.Duration(ms) * time.Millisecond) }

func (r *rig) call(client string, call *lua.Call) *lua.Reply {
	r.t.Helper()
	r.calls++
	call.Client, call.Sequence = client, r.calls
	reply, err := r.store.Drain(context.Background(), call)
	if err != nil {
		r.t.Fatalf("%v", err)
	}
	if len(reply.Zones) > 0 {
		return r.call(client, call)
	}
	return reply
}

func throttle(limit, windowMs int64, scope policy.Scope) *lua.Pace {
	return &lua.Pace{Scope: scope, Limit: limit, WindowMs: windowMs}
}

func asking(count int, pace *lua.Pace) lua.Ask {
	return lua.Ask{Route: route, Line: 1, Member: "member", Count: count, Pace: pace, Snapshot: true}
}

// ask leaves what is not granted in line.
func (r *rig) ask(client string, ask lua.Ask) lua.Answer {
	r.t.Helper()
	return r.call(client, &lua.Call{Asks: []lua.Ask{ask}}).Answers[0]
}

// try asks, and leaves the line again.
func (r *rig) try(ask lua.Ask) lua.Answer {
	r.t.Helper()
	answer := r.ask("client", ask)
	if answer.Reason != "" {
		ask.Count = 0
		r.ask("client", ask)
	}
	return answer
}

func (r *rig) declare(limits ...policy.Limit) {
	r.t.Helper()
	if err := r.store.Declare(context.Background(), limits); err != nil {
		r.t.Fatalf("%v", err)
	}
}

func (r *rig) inspect() lua.Report {
	r.t.Helper()
	inspection, err := r.store.Inspect(context.Background(), route)
	if err != nil {
		r.t.Fatalf("%v", err)
	}
	return inspection.Routes[0]
}

func (r *rig) keys() []string {
	r.t.Helper()
	keys, err := r.client.Keys(context.Background(), "camel:v1:{"+r.account+"}:*").Result()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
	return keys
}
