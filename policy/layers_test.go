package policy

import (
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

const everyKey = `{
	"throttle": {"enabled": true, "maxRequests": 7, "windowMs": 1500, "scope": "task-route"},
	"retry": {"enabled": true, "codes": ["QUOTA"], "mode": "bounded", "maxRetries": 4, "respectRetryAfter": false,
		"fallbackDelayMs": 100, "initialDelayMs": 200, "multiplier": 1.5, "maxLocalDelayMs": 2147483647},
	"adaptive": {"enabled": true, "strategy": "measured", "initialRequests": 3, "minRequests": 2, "maxRequests": 4e1,
		"windowMs": 2000.0, "safetyRatio": 0.5, "decreaseRatio": 0.25, "increaseAfterWindows": 6, "stateTtlMs": 9000}}`

func layers(t testing.TB, specs ...string) Layers {
	t.Helper()
	var l Layers
	for _, spec := range specs {
		l = append(l, patch(t, spec))
	}
	return l
}

func TestEveryKeyReachesItsField(t *testing.T) {
	const ms = time.Millisecond
	want := Policy{
		Throttle{true, 7, 1500 * ms, ScopeTaskRoute},
		Retry{true, []string{"QUOTA"}, Bounded, 4, false, 100 * ms, 200 * ms, 1.5, MaxDelay},
		Adaptive{true, Measured, 3, 2, 40, 2000 * ms, 0.5, 0.25, 6, 9000 * ms},
	}
	if got := layers(t, everyKey).For("p", "m"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestBuiltInValues(t *testing.T) {
	const want = `{"throttle":{"enabled":false,"maxRequests":20,"scope":"route","windowMs":60000},` +
		`"retry":{"codes":["RATE_LIMIT"],"enabled":false,"fallbackDelayMs":60000,"initialDelayMs":60000,` +
		`"maxLocalDelayMs":300000,"mode":"unlimited","multiplier":2,"respectRetryAfter":true},` +
		`"adaptive":{"decreaseRatio":0.7,"enabled":false,"increaseAfterWindows":3,"initialRequests":10,"maxRequests":20,` +
		`"minRequests":1,"routes":[],"safetyRatio":0.85,"stateTtlMs":86400000,"strategy":"aimd","windowMs":60000}}`
	if got := jsonOf(t, Layers{}.Effective()); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if got := layers(t, "auto").For("p", "m"); !reflect.DeepEqual(got, Auto()) {
		t.Errorf("the preset auto gives %+v", got)
	}
}

func TestAdaptiveOnARoute(t *testing.T) {
	section := func(keys string) string { return `{"adaptive":{` + keys + `}}` }
	routes := func(keys string) string { return `"routes":[{"provider":"p","model":"m",` + keys + `}]` }
	plugin := section(`"maxRequests":11,` + routes(`"maxRequests":12`))
	for name, c := range map[string]struct {
		layers []string
		want   string // strategy, min, initial, max, safety ratio
	}{
		"plugin route over plugin section": {[]string{plugin}, "aimd 1 10 12 0.85"},
		"task section over plugin route":   {[]string{plugin, section(`"maxRequests":13`)}, "aimd 1 10 13 0.85"},
		"task route over task section":     {[]string{plugin, section(`"maxRequests":13,` + routes(`"maxRequests":14`))}, "aimd 1 10 14 0.85"},
		"an empty task list hides nothing": {[]string{plugin, section(`"routes":[]`)}, "aimd 1 10 12 0.85"},
		"unset start is lowered":           {[]string{section(`"maxRequests":4`)}, "aimd 1 4 4 0.85"},
		"unset start is raised":            {[]string{section(routes(`"minRequests":15`))}, "aimd 15 15 20 0.85"},
		"clamping does not stick":          {[]string{section(`"maxRequests":4`), section(`"maxRequests":30`)}, "aimd 1 10 30 0.85"},
		"measured on one route":            {[]string{section(routes(`"strategy":"measured"`))}, "measured 1 10 100000 1"},
		"measured keeps what was set":      {[]string{section(`"maxRequests":20,"safetyRatio":0.85`), "auto"}, "measured 1 10 20 0.85"},
		"adaptive undoes auto":             {[]string{"auto", "adaptive"}, "aimd 1 10 20 0.85"},
	} {
		l := layers(t, c.layers...)
		a := l.For("p", "m").Adaptive
		got := fmt.Sprintf("%s %d %d %d %g", a.Strategy, a.MinRequests, a.InitialRequests, a.MaxRequests, a.SafetyRatio)
		if err := l.Validate(); got != c.want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestPresetsOutrankWhatIsAlreadyOn(t *testing.T) {
	on := patch(t, `{"throttle":{"enabled":true},"retry":{"enabled":true,"mode":"bounded","maxRetries":1},
		"adaptive":{"routes":[{"provider":"p","model":"m","enabled":true}]}}`)
	for spec, want := range map[string]string{
		"off":      "adaptive=false retries=0",
		"recover":  "adaptive=false retries=9",
		"bounded":  "adaptive=false retries=5",
		"adaptive": "adaptive=true retries=9",
		"auto":     "adaptive=true retries=9",
	} {
		p := Layers{on, on.Merge(patch(t, spec))}.For("p", "m")
		retries := 0
		for retries < 9 && p.Retry.Allows("RATE_LIMIT", retries+1) {
			retries++
		}
		if got := fmt.Sprintf("adaptive=%t retries=%d", p.Adaptive.Enabled, retries); got != want || p.Throttle.Enabled {
			t.Errorf("%s: got %s, throttle=%t; want %s", spec, got, p.Throttle.Enabled, want)
		}
	}
}

func TestValidate(t *testing.T) {
	const startAt8 = `{"adaptive":{"routes":[{"provider":"p","model":"m","enabled":true,"initialRequests":8}]}}`
	for want, specs := range map[string][]string{
		"retry.maxRetries: is required":                                {`{"retry":{"mode":"bounded"}}`},
		"adaptive.minRequests: 30 is above maxRequests, which is 20":   {`{"adaptive":{"minRequests":30}}`},
		"adaptive.initialRequests: 2 is below minRequests, which is 3": {`{"adaptive":{"initialRequests":2}}`, `{"adaptive":{"minRequests":3}}`},
		`adaptive.routes["p/m"].initialRequests: 8 is above`:           {startAt8, `{"adaptive":{"maxRequests":5}}`},
		`adaptive.routes["p/off"].minRequests`:                         {`{"adaptive":{"routes":[{"provider":"p","model":"off","minRequests":21}]}}`},
	} {
		wantError(t, fmt.Sprint(specs), layers(t, specs...).Validate(), want)
	}
	if err := layers(t, `{"retry":{"maxRetries":2}}`, `{"retry":{"mode":"bounded"}}`).Validate(); err != nil {
		t.Errorf("a lower layer's maxRetries was not seen: %v", err)
	}
}

func TestDurationsAreWholeMillisecondsAndNeverOverflow(t *testing.T) {
	for ms, want := range map[string]time.Duration{"1e-9": time.Millisecond, "1.5": 2 * time.Millisecond, "1e13": forever, "1e308": forever} {
		if got := layers(t, `{"throttle":{"windowMs":`+ms+`}}`).For("p", "m").Throttle.Window; got != want {
			t.Errorf("windowMs %s gives %v, want %v", ms, got, want)
		}
	}
}

var models = []string{"a", "b", "unnamed"}

func drawPatch(t *rapid.T) Patch {
	some := func(choices map[string][]any, keys ...string) object {
		values := object{}
		for _, key := range keys {
			if rapid.Bool().Draw(t, "has "+key) {
				values[key] = rapid.SampledFrom(choices[key]).Draw(t, key)
			}
		}
		return values
	}
	choices := map[string][]any{
		"enabled": {false, true}, "strategy": {"aimd", "measured"},
		"minRequests": {1, 2, 12}, "initialRequests": {5, 12}, "maxRequests": {5, 15, 40},
	}
	adaptive := func() object {
		return some(choices, "enabled", "strategy", "minRequests", "initialRequests", "maxRequests")
	}
	section, routes := adaptive(), []object{}
	for _, model := range models[:2] {
		if rapid.Bool().Draw(t, "has "+model) {
			routes = append(routes, merged(adaptive(), object{"provider": "p", "model": model}))
			section["routes"] = routes
		}
	}
	data, _ := json.Marshal(object{"throttle": some(choices, "enabled", "maxRequests"), "retry": some(choices, "enabled"), "adaptive": section})
	p, err := ParsePatch(data)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestFlattenAndEffectiveKeepTheMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := Layers(rapid.SliceOfN(rapid.Custom(drawPatch), 0, 3).Draw(t, "layers"))
		anyOn := false
		for _, model := range models {
			want := l.For("p", model)
			anyOn = anyOn || want.Enabled()
			for _, single := range []Patch{l.Flatten(), l.Effective()} {
				if got := (Layers{single}).For("p", model); !reflect.DeepEqual(got, want) {
					t.Fatalf("model %s: got %+v\nwant %+v", model, got, want)
				}
			}
			if a := want.Adaptive; a.Enabled && l.Validate() == nil && a.checkBounds() != nil {
				t.Fatalf("model %s: valid layers give %+v", model, a)
			}
		}
		if l.Enabled() != anyOn {
			t.Fatalf("Enabled() = %t", l.Enabled())
		}
	})
}

func TestOffAlwaysWorks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		defaults, override := drawPatch(t), drawPatch(t)
		after := Layers{defaults, override.Merge(Off())}
		if after.Enabled() {
			t.Fatal("something is still on")
		}
		if err := after.Validate(); err != nil && (Layers{defaults, override}).Validate() == nil {
			t.Fatalf("off was refused: %v", err)
		}
	})
}

func BenchmarkFor(b *testing.B) {
	l := layers(b, everyKey, routeList(100), "auto")
	for b.Loop() {
		l.For("p", "m99")
	}
}
