package lua_test

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"pgregory.net/rapid"

	"github.com/camel-coord/camel-coord/internal/testenv"
	"github.com/camel-coord/camel-coord/lua"
	"github.com/camel-coord/camel-coord/policy"
)

func TestMain(m *testing.M) {
	// Set before the flags are parsed, so that the command line can ask for more.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "25")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// sent is one batch in the plain model: a list that is scanned whole at every check.
type sent struct {
	route            lua.Route
	task             string
	granted, due     int64
	requests, tokens int64
	unproven         int64
	receipt          json.RawMessage
}

type model []*sent

// used sums the batches that still count. They leave in order.
func (m model) used(now, window int64, covers func(*sent) bool) (requests, tokens int64) {
	counting := false
	for _, s := range m {
		if covers(s) {
			if counting = counting || s.due+window > now; counting {
				requests, tokens = requests+s.requests, tokens+s.tokens
			}
		}
	}
	return requests, tokens
}

const (
	tokenLimit  = 1000
	tokenWindow = 7000
)

func (m model) room(now int64, ask lua.Ask) int {
	requests, _ := m.used(now, ask.Pace.WindowMs, func(s *sent) bool {
		switch ask.Pace.Scope {
		case policy.ScopeGlobal:
			return true
		case policy.ScopeProvider:
			return s.route.Provider == ask.Provider
		case policy.ScopeTaskRoute:
			return s.route == ask.Route && s.task == ask.Tasks[0]
		default:
			return s.route == ask.Route
		}
	})
	_, tokens := m.used(now, tokenWindow, func(s *sent) bool { return s.route == ask.Route })
	n := 0
	for n < ask.Count && requests < ask.Pace.Limit && (ask.Provider != "a" || tokens+ask.Tokens[n] <= tokenLimit) {
		requests, tokens, n = requests+1, tokens+ask.Tokens[n], n+1
	}
	return n
}

func drawAsk(t *rapid.T) lua.Ask {
	scope := rapid.SampledFrom([]policy.Scope{
		policy.ScopeGlobal, policy.ScopeProvider, policy.ScopeRoute, policy.ScopeTaskRoute,
	}).Draw(t, "scope")
	// One limit per window and scope, so that no policy is the stricter of two.
	window := rapid.SampledFrom([]int64{50, 2000, 10_000, 60_000}).Draw(t, "window")
	ask := asking(rapid.IntRange(1, 4).Draw(t, "count"), throttle(3+window/10_000, window, scope))
	ask.Route = rapid.SampledFrom([]lua.Route{
		{Provider: "a", Model: "b:c"}, {Provider: "a:b", Model: "c"}, {Provider: "a", Model: "模型"},
	}).Draw(t, "route")
	if scope == policy.ScopeTaskRoute {
		task := rapid.SampledFrom([]string{"one", "two"}).Draw(t, "task")
		for range ask.Count {
			ask.Tasks = append(ask.Tasks, task)
		}
	}
	ask.Tokens = rapid.SliceOfN(rapid.Int64Range(1, 500), ask.Count, ask.Count).Draw(t, "tokens")
	return ask
}

func TestAdmissionMatchesAPlainModel(t *testing.T) {
	t.Parallel()
	testenv.EachStore(t, func(t *testing.T, client redis.UniversalClient) {
		rapid.Check(t, func(t *rapid.T) {
			r := newRig(t, client)
			r.declare(policy.Limit{Provider: "a", Tokens: tokenLimit, WindowMs: tokenWindow})
			var m model
			t.Repeat(map[string]func(*rapid.T){
				"wait": func(t *rapid.T) {
					r.advance(rapid.SampledFrom([]int64{1, 49, 950, 1000, 2000, 6000, 61_000}).Draw(t, "ms"))
				},
				"ask": func(t *rapid.T) {
					ask, now := drawAsk(t), r.now.UnixMilli()
					answer := r.try(ask)
					// A policy that others have outrun is admitted by the rule for stricter tasks.
					r.client.Del(t.Context(), queuesOf(r)...)
					if want := m.room(now, ask); answer.Granted != want {
						t.Fatalf("granted %d, want %d", answer.Granted, want)
					}
					if n := int64(answer.Granted); n > 0 {
						s := &sent{route: ask.Route, granted: now, due: now + 1000, requests: n, unproven: n, receipt: answer.Receipt}
						for _, tokens := range ask.Tokens[:n] {
							s.tokens += tokens
						}
						if ask.Tasks != nil {
							s.task = ask.Tasks[0]
						}
						m = append(m, s)
					}
				},
				"settle": func(t *rapid.T) {
					if len(m) == 0 {
						t.Skip()
					}
					s := m[len(m)-1-rapid.IntRange(0, min(len(m), 4)-1).Draw(t, "back")]
					change := lua.Settlement{Route: s.route, Receipt: s.receipt, Granted: s.granted}
					change.Proven = rapid.IntRange(0, int(s.unproven)).Draw(t, "proven")
					change.Refunded = rapid.IntRange(0, change.Proven).Draw(t, "refunded")
					change.Tokens = rapid.Int64Range(-s.tokens, 100).Draw(t, "tokens")
					r.call("client", &lua.Call{Settlements: []lua.Settlement{change}})
					s.requests, s.tokens = s.requests-int64(change.Refunded), s.tokens+change.Tokens
					if s.unproven -= int64(change.Proven); s.unproven == 0 && change.Proven > 0 {
						s.due = min(s.due, r.now.UnixMilli()+1)
					}
				},
			})
		})
	})
}

func queuesOf(r *rig) []string {
	queues := []string{"none"}
	for _, key := range r.keys() {
		if strings.Contains(key, "}:queue:") {
			queues = append(queues, key)
		}
	}
	return queues
}

func TestPatternsMatchAsARegexpWould(t *testing.T) {
	t.Parallel()
	testenv.EachStore(t, func(t *testing.T, client redis.UniversalClient) {
		rapid.Check(t, func(t *rapid.T) {
			r := newRig(t, client)
			pattern := rapid.StringMatching(`[ab%.*]{0,2}\*?[ab*]{1,3}`).Draw(t, "pattern")
			r.declare(policy.Limit{Provider: "p", Model: pattern, Concurrent: 9})
			oracle := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
			filled := strings.ReplaceAll(pattern, "*", rapid.StringMatching(`[ab/]{0,2}`).Draw(t, "filling"))
			for _, name := range append(rapid.SliceOfN(rapid.StringMatching(`[ab%.]{0,5}`), 5, 5).Draw(t, "models"), filled) {
				ask := asking(1, nil)
				ask.Model = name
				if got := len(r.try(ask).Slots) > 0; got != oracle.MatchString(name) {
					t.Fatalf("%q on %q: %v", pattern, name, got)
				}
			}
		})
	})
}
