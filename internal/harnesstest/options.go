// Package harnesstest runs the real DeepSeek Harness for tests and benchmarks,
// with or without the plugin, against a provider on loopback.
package harnesstest

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/camel-coord/camel-coord/internal/testenv"
)

// Adapter is one of the Harness's two ways to call a provider.
type Adapter string

// The adapters.
const (
	DeepSeek Adapter = "deepseek"
	PiAI     Adapter = "pi-ai"
)

// Adapters lists both.
var Adapters = []Adapter{DeepSeek, PiAI}

// Provider is the name under which the adapter's routes appear.
func (a Adapter) Provider() string {
	if a == PiAI {
		return "mock"
	}
	return "deepseek-official"
}

// Model is the model that sessions use unless they select another.
const Model = "m1"

// Row is one entry of a Harness patch, or any other JSON object.
type Row = map[string]any

// Options describes a Harness process. Only ProviderURL is required.
type Options struct {
	// ProviderURL is the loopback server that speaks /chat/completions.
	ProviderURL string
	// Adapter is DeepSeek if empty.
	Adapter Adapter
	// Models are those that sessions may select, besides [Model].
	Models []string
	// Plugin installs camel-coord, and Config is the JSON of its row's config.
	Plugin bool
	Config string
	// Env is added to a clean environment. Processes share a quota if they are given
	// the same CAMEL_REDIS_URL or CAMEL_STATE_DIR; otherwise each has its own store.
	Env []string
	// Retry is the retryPolicy of the Harness's own retry. If nil, its five tries are 10 ms apart.
	Retry Row
	// Patch holds further rows.
	Patch []Row
	// Home is the DSH_HOME of an earlier process, for reopening its sessions. If empty, a new one is made.
	Home string
}

// Insert returns the patch row that loads a plugin, from a package or a file.
func Insert(id, name string) Row { return Row{"insert": []Row{{"id": id, "name": name}}} }

//go:embed observer.js
var observer []byte

// writePatch also mounts the retry invariant, which no shipped profile does.
func (o Options) writePatch(t testing.TB) string {
	dir := t.TempDir()
	observerFile, patchFile := filepath.Join(dir, "observer.mjs"), filepath.Join(dir, "patch.yml")
	rows := []Row{
		o.adapterRow(),
		{"id": "agent-default-model", "config": Row{"provider": o.Adapter.Provider(), "model": Model}},
		Insert("invariants", "@deepseek-ai/dsh-invariants"),
		Insert("retry-invariant", "@deepseek-ai/dsh-llm-retry/invariant"),
		Insert("observer", observerFile),
	}
	if o.Config != "" {
		rows = append(rows, Row{"id": "camel", "config": json.RawMessage(o.Config)})
	}
	patch, err := json.Marshal(append(rows, o.Patch...))
	must(t, err)
	must(t, os.WriteFile(observerFile, observer, 0o600))
	must(t, os.WriteFile(patchFile, patch, 0o600))
	return patchFile
}

func (o Options) adapterRow() Row {
	var models []Row
	for _, id := range append([]string{Model}, o.Models...) {
		models = append(models, Row{"id": id, "contextWindow": 1_000_000, "maxTokens": 4096})
	}
	config := Row{"models": models, "retryPolicy": o.Retry}
	if o.Retry == nil {
		config["retryPolicy"] = Row{"mode": "normal", "backoff": Row{"initialDelayMs": 10, "maxDelayMs": 10}}
	}
	if o.Adapter != PiAI {
		return Row{"id": "llm-deepseek", "config": config}
	}
	config["api"], config["apiKeyEnv"], config["baseURL"] = "openai-completions", "DEEPSEEK_API_KEY", o.ProviderURL+"/v1"
	return Row{"id": "llm-pi-ai", "config": Row{"providers": Row{o.Adapter.Provider(): config}}}
}

// APIKey is the key that every process sends, for tests that look for leaks.
const APIKey = "sk-test-never-stored"

// Env returns an environment in which the Harness and camel-coord touch nothing outside home.
func Env(home string) []string {
	return []string{"PATH=" + testenv.Path(), "HOME=" + home, "DSH_HOME=" + home, "DSH_TELEMETRY_DISABLED=1"}
}

func (o Options) env(t testing.TB, home string) []string {
	env := append(Env(home), "DEEPSEEK_API_KEY="+APIKey, "DEEPSEEK_BASE_URL="+o.ProviderURL, "DEEPSEEK_SEARCH_BASE_URL="+o.ProviderURL)
	if o.Plugin {
		env = append(env, "CAMEL_STATE_DIR="+testenv.StateDir(t))
	}
	return append(env, o.Env...)
}

// ByModel serves each request with the handler of its model, so that sessions
// which share a process can each have a provider of their own.
func ByModel(handler func(model string) http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Model string }
		body, err := io.ReadAll(r.Body)
		if err = cmp.Or(err, json.Unmarshal(body, &request)); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		handler(request.Model).ServeHTTP(w, r)
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
