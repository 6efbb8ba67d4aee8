package fakeprovider_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/testenv"
)

const piAIPatch = `
- id: llm-pi-ai
  config:
    providers:
      fake: {api: openai-completions, apiKeyEnv: DEEPSEEK_API_KEY, baseURL: "URL/v1", models: [{id: m1, contextWindow: 200000, maxTokens: 4096}]}
- id: agent-default-model
  config: {provider: fake, model: m1}
`

func TestTheRealHarnessFinishesATask(t *testing.T) {
	dsh := filepath.Join(testenv.HarnessDir(t), "node_modules", ".bin", "dsh")
	for adapter, patch := range map[string]string{"deepseek": "[]", "pi-ai": piAIPatch} {
		t.Run(adapter, func(t *testing.T) {
			provider := fakeprovider.New(fakeprovider.Options{Steps: 3})
			provider.Enqueue(fakeprovider.Refusal(fakeprovider.TooManyRequests, 0))
			server := httptest.NewServer(provider)
			defer server.Close()

			home := t.TempDir()
			patchFile := filepath.Join(home, "patch.yml")
			if err := os.WriteFile(patchFile, []byte(strings.ReplaceAll(patch, "URL/", server.URL+"/")), 0o600); err != nil {
				t.Fatal(err)
			}
			cmd := testenv.Command(dsh, "--profile", "headless", "--patch", patchFile, "look around")
			cmd.Dir = t.TempDir()
			cmd.Env = []string{
				"PATH=" + testenv.Path(), "HOME=" + home, "DSH_HOME=" + home, "DSH_TELEMETRY_DISABLED=1",
				"DEEPSEEK_API_KEY=x", "DEEPSEEK_BASE_URL=" + server.URL, "DEEPSEEK_SEARCH_BASE_URL=" + server.URL,
			}
			if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), fakeprovider.FinalText) {
				t.Fatalf("%v\n%s", err, out)
			}

			var got []string
			for _, call := range provider.Calls() {
				got = append(got, fmt.Sprint(call.Step, call.Title, call.Status))
			}
			slices.Sort(got)
			if want := []string{"0 true 200", "1 false 200", "1 false 429", "2 false 200", "3 false 200"}; !slices.Equal(got, want) {
				t.Errorf("step, title and status of each call = %q, want %q", got, want)
			}
		})
	}
}
