package integration

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/harnesstest"
	"github.com/camel-coord/camel-coord/internal/testenv"
)

// Settings for /camel set. The short window keeps the gate's spacing short too.
const (
	quickRetries = `{"throttle":{"enabled":true,"maxRequests":1000,"windowMs":600},
		"retry":{"enabled":true,"fallbackDelayMs":20,"initialDelayMs":20,"multiplier":1}}`
	oneAnHour = `{"throttle":{"enabled":true,"maxRequests":1,"windowMs":3600000}}`
)

// noTitles makes a session's requests countable: a title races with the first one.
var noTitles = harnesstest.Row{"id": "session-title-llm", "disabled": true}

// concurrently runs subtests that mostly wait, all at once whatever -parallel says.
func concurrently(t *testing.T, subtests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, subtest := range subtests {
		running.Go(func() { t.Run(name, subtest) })
	}
	running.Wait()
}

func onBothAdapters(t *testing.T, test func(*testing.T, harnesstest.Adapter)) {
	subtests := map[string]func(*testing.T){}
	for _, adapter := range harnesstest.Adapters {
		subtests[string(adapter)] = func(t *testing.T) { test(t, adapter) }
	}
	concurrently(t, subtests)
}

func serveOnLoopback(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// stage is a Redis and a provider that web Harnesses share. Booting one costs
// seconds, so many scenes play in each, kept apart by a model of their own.
type stage struct {
	options   harnesstest.Options
	redis     *testenv.Server
	providers sync.Map
	web       *harnesstest.Web
	// teammate is a second process, for the scenes that need one.
	teammate *harnesstest.Web
}

func newStage(t testing.TB, adapter harnesstest.Adapter, models ...string) *stage {
	st := &stage{redis: testenv.Redis(t)}
	st.options = harnesstest.Options{
		Adapter: adapter, Models: models, Plugin: true, Env: []string{"CAMEL_REDIS_URL=" + st.redis.URL},
		ProviderURL: serveOnLoopback(t, harnesstest.ByModel(func(model string) http.Handler {
			provider, _ := st.providers.LoadOrStore(model, fakeprovider.New(fakeprovider.Options{}))
			return provider.(http.Handler)
		})),
		// The Harness's own retry, quicker, but still declining only above 10 s.
		Retry: harnesstest.Row{"mode": "normal", "backoff": harnesstest.Row{"initialDelayMs": 5, "maxDelayMs": 10_000}},
		Patch: []harnesstest.Row{noTitles, harnesstest.Insert("probe", filepath.Join(testenv.Root(t), "integration", "testdata", "probe.mjs"))},
	}
	return st
}

func (st *stage) coordinator(t testing.TB) *coordinator.Coordinator {
	c, err := coordinator.New(st.redis.Client(t), coordinator.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// scene is one session, with its own model and provider.
type scene struct {
	*harnesstest.Session
	*stage
	t        testing.TB
	model    string
	provider *fakeprovider.Provider
}

type scenes map[string]func(*scene)

func (all scenes) models() []string { return slices.Collect(maps.Keys(all)) }

func (st *stage) scene(t testing.TB, model string) *scene {
	s := &scene{Session: st.web.NewSession(t, model), stage: st, t: t, model: model}
	s.provide(fakeprovider.Options{})
	return s
}

func (st *stage) play(t *testing.T, all scenes) {
	subtests := map[string]func(*testing.T){}
	for model, play := range all {
		subtests[model] = func(t *testing.T) { play(st.scene(t, model)) }
	}
	concurrently(t, subtests)
}

func (s *scene) provide(options fakeprovider.Options) {
	s.provider = fakeprovider.New(options)
	s.providers.Store(s.model, s.provider)
}

// elsewhere returns a new session on the scene's route, in another process.
func (s *scene) elsewhere() *scene {
	other := *s
	other.Session = s.teammate.NewSession(s.t, s.model)
	return &other
}

func (s *scene) set(patch string) { s.Command("/camel set " + patch) }

func (s *scene) refuse(times int, retryAfter time.Duration) {
	s.provider.Enqueue(slices.Repeat([]*fakeprovider.Answer{fakeprovider.Refusal(fakeprovider.TooManyRequests, retryAfter)}, times)...)
}

// probe runs an action of testdata/probe.mjs, on the scene's route.
func (s *scene) probe(action string, args harnesstest.Row, result any) {
	s.t.Helper()
	text := s.Command(s.probeLine(action, args))
	if result != nil {
		if err := json.Unmarshal([]byte(text), result); err != nil {
			s.t.Fatalf("%s: %v", text, err)
		}
	}
}

func (s *scene) probeLine(action string, args harnesstest.Row) string {
	all := harnesstest.Row{"provider": s.options.Adapter.Provider(), "model": s.model}
	maps.Copy(all, args)
	data, _ := json.Marshal(all)
	return "/probe " + action + " " + string(data)
}

type camelStatus struct {
	TaskOverride json.RawMessage
	PausedUntil  int64
	Activity     struct {
		Kind       string
		DeadlineMs int64
	}
	Routes []coordinator.Route
	Store  struct{ State string }
}

func (s *scene) status() (status camelStatus) {
	s.t.Helper()
	_, data, _ := strings.Cut(s.Command("/camel status"), "\n")
	if err := json.Unmarshal([]byte(data), &status); err != nil {
		s.t.Fatalf("%s: %v", data, err)
	}
	return status
}

func isTakeover(e harnesstest.Event) bool { return strings.HasPrefix(e.Data.PolicyKey, "camel-coord") }
func isWaitNote(e harnesstest.Event) bool { return strings.HasPrefix(e.Data.Text, "Waiting") }

// startPacingWait leaves the session waiting for an hour, after one request. It returns the note.
func (s *scene) startPacingWait() string {
	s.t.Helper()
	s.set(oneAnHour)
	s.Run("take the only slot")
	s.Prompt("wait")
	return s.Await("command/done", 1, isWaitNote).Data.Text
}

// startRetryWait leaves the session in a takeover, once the Harness's own five retries are spent.
func (s *scene) startRetryWait(delay string) harnesstest.Event {
	s.t.Helper()
	s.set(quickRetries)
	s.set(`{"retry":{"fallbackDelayMs":` + delay + `}}`)
	s.refuse(6, 0)
	s.Prompt("wait")
	return s.Await("llm/retry", 1, isTakeover)
}

func (s *scene) wantCalls(want int) []fakeprovider.Call {
	s.t.Helper()
	calls := s.provider.Calls()
	if len(calls) != want {
		s.t.Fatalf("the provider got %d requests, want %d", len(calls), want)
	}
	return calls
}

func (s *scene) wantTakeovers(want int) []harnesstest.Event {
	s.t.Helper()
	events := s.Events("llm/retry", isTakeover)
	if len(events) != want {
		s.t.Fatalf("%d takeovers, want %d", len(events), want)
	}
	return events
}

func (s *scene) wantFailure(code, message string) {
	s.t.Helper()
	if reason := s.TurnEnd().Data.Reason; reason.Error.Code != code || !strings.Contains(reason.Error.Message, message) {
		s.t.Fatalf("the turn ended with %+v, want %s and %q", reason, code, message)
	}
}

func wantWords(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in %q", word, text)
		}
	}
}
