package policy

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func patch(t testing.TB, spec string) Patch {
	t.Helper()
	p, err := ParseSpec(spec)
	if err != nil {
		t.Fatalf("ParseSpec(%s): %v", spec, err)
	}
	return p
}

func jsonOf(t testing.TB, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func wantError(t *testing.T, input string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.100s: got error %v, want %q", input, err, want)
	} else if len(err.Error()) > 300 {
		t.Errorf("%.100s: the error is %d bytes long", input, len(err.Error()))
	}
}

func routeList(n int) string {
	routes := make([]string, n)
	for i := range routes {
		routes[i] = fmt.Sprintf(`{"provider":"p","model":"m%d"}`, i)
	}
	return `{"adaptive":{"routes":[` + strings.Join(routes, ",") + `]}}`
}

func TestParsePatchRejects(t *testing.T) {
	const route = `{"provider":"p","model":"m"`
	for _, c := range [][2]string{
		{``, "not valid JSON"},
		{`{"retry":{}} x`, "not valid JSON"},
		{`null`, "must be an object, not null"},
		{`[]`, "must be an object, not a list"},
		{`{"Throttle":{}}`, "Throttle: unknown key; use throttle, retry, adaptive"},
		{`{"throttle":{"max":1}}`, "throttle.max: unknown key"},
		{`{"throttle":{"a\u001b[2J":1}}`, `throttle.a\x1b[2J: unknown key`},
		{`{"throttle":null}`, "throttle: must be an object"},
		{`{"throttle":{"enabled":"true"}}`, `throttle.enabled: must be true or false, not the text "true"`},
		{`{"throttle":{"maxRequests":null}}`, "throttle.maxRequests: must be a positive whole number, not null"},
		{`{"throttle":{"maxRequests":0}}`, "throttle.maxRequests: must be a positive"},
		{`{"throttle":{"maxRequests":1.5}}`, "throttle.maxRequests: must be a positive whole number, not 1.5"},
		{`{"throttle":{"maxRequests":9007199254740992}}`, "throttle.maxRequests: must be at most 9007199254740991"},
		{`{"throttle":{"windowMs":0}}`, "throttle.windowMs: must be a positive"},
		{`{"throttle":{"windowMs":"60s"}}`, "throttle.windowMs: must be a positive number of milliseconds"},
		{`{"throttle":{"scope":"model"}}`, "throttle.scope: must be one of [global provider route task-route]"},
		{`{"retry":{"codes":"RATE_LIMIT"}}`, "retry.codes: must be a list"},
		{`{"retry":{"codes":[]}}`, "retry.codes: must hold 1 to"},
		{`{"retry":{"codes":[" "]}}`, "retry.codes: each code must not be blank"},
		{`{"retry":{"codes":[429]}}`, "retry.codes: each code must be text"},
		{`{"retry":{"codes":["A","B","A"]}}`, `retry.codes: repeats "A"`},
		{`{"retry":{"mode":"always"}}`, "retry.mode: must be one of"},
		{`{"retry":{"maxRetries":0}}`, "retry.maxRetries: must be a positive"},
		{`{"retry":{"fallbackDelayMs":2147483648}}`, "retry.fallbackDelayMs: must be at most 2147483647"},
		{`{"retry":{"initialDelayMs":-1}}`, "retry.initialDelayMs: must be a positive"},
		{`{"retry":{"maxLocalDelayMs":1e300}}`, "retry.maxLocalDelayMs: must be at most"},
		{`{"retry":{"multiplier":0.99}}`, "retry.multiplier: must be at least 1"},
		{`{"adaptive":{"safetyRatio":0}}`, "adaptive.safetyRatio: must be above 0 and at most 1"},
		{`{"adaptive":{"decreaseRatio":1.01}}`, "adaptive.decreaseRatio: must be above 0"},
		{`{"adaptive":{"strategy":"guess"}}`, "adaptive.strategy: must be one of"},
		{`{"adaptive":{"routes":{}}}`, "adaptive.routes: must be a list"},
		{`{"adaptive":{"routes":[1]}}`, "adaptive.routes[0]: must be an object"},
		{`{"adaptive":{"routes":[{"provider":"p"}]}}`, "adaptive.routes[0].model: is required"},
		{`{"adaptive":{"routes":[{"provider":" ","model":"m"}]}}`, "adaptive.routes[0].provider: must not be blank"},
		{`{"adaptive":{"routes":[` + route + `,"routes":[]}]}}`, "adaptive.routes[0].routes: unknown key"},
		{`{"adaptive":{"routes":[` + route + `,"minRequests":-1}]}}`, "adaptive.routes[0].minRequests: must be"},
		{`{"adaptive":{"routes":[` + route + `},` + route + `}]}}`, "adaptive.routes[1]: repeats"},
		{routeList(MaxRoutes + 1), "adaptive.routes: has 1001 entries"},
		{`{"` + strings.Repeat("k", 1<<20) + `":1}`, "at most 256 KiB"},
		{`{"` + strings.Repeat("k", 1<<16) + `":1}`, "unknown key"},
		{`{"retry":{"multiplier":1` + strings.Repeat("0", 1<<16) + `}}`, "not valid JSON"},
		{`{"retry":` + strings.Repeat("[", 1<<17), "exceeded max depth"},
	} {
		p, err := ParsePatch([]byte(c[0]))
		wantError(t, c[0], err, c[1])
		if !p.IsZero() {
			t.Errorf("%.100s: a refused patch still sets something", c[0])
		}
	}
}

func TestParseSpecNamesThePresets(t *testing.T) {
	_, err := ParseSpec("fast")
	wantError(t, "fast", err, `"fast" is neither a JSON object nor one of recover, bounded, adaptive, auto, off`)
}

func TestMerge(t *testing.T) {
	const before = `{"throttle":{"enabled":true,"maxRequests":5},"retry":{"codes":["A","B"]},"adaptive":{"routes":[{"model":"m","provider":"p"}]}}`
	under := patch(t, before)
	for over, want := range map[string]string{
		`{}`: before,
		`{"throttle":{"maxRequests":9},"retry":{"codes":["C"]}}`: strings.NewReplacer("5", "9", `"A","B"`, `"C"`).Replace(before),
		`{"adaptive":{"routes":[{"provider":"q","model":"m"}]}}`: strings.Replace(before, `"p"`, `"q"`, 1),
		`{"adaptive":{"routes":[]}}`:                             strings.Replace(before, `{"model":"m","provider":"p"}`, "", 1),
	} {
		if got := jsonOf(t, under.Merge(patch(t, over))); got != want {
			t.Errorf("merging %s:\n got %s\nwant %s", over, got, want)
		}
	}
	if got := jsonOf(t, under); got != before {
		t.Errorf("Merge changed its receiver to %s", got)
	}
}

func FuzzParsePatch(f *testing.F) {
	f.Add(everyKey)
	f.Add(routeList(2))
	f.Add(`{"throttle":{"windowMs":1e308},"adaptive":{"windowMs":1e-9,"minRequests":30}}`)
	f.Fuzz(func(t *testing.T, data string) {
		p, err := ParsePatch([]byte(data))
		if err != nil {
			return
		}
		var again Patch
		if err := json.Unmarshal([]byte(jsonOf(t, p)), &again); err != nil {
			t.Fatal(err)
		}
		got := Layers{p}.For("p", "m")
		if !reflect.DeepEqual(got, Layers{again}.For("p", "m")) {
			t.Errorf("JSON changed the meaning of %s", data)
		}
		if min(got.Throttle.Window, got.Adaptive.Window, got.Adaptive.StateTTL, got.Retry.Delay(1000, 0, true)) <= 0 {
			t.Errorf("a duration is not positive in %+v", got)
		}
	})
}
