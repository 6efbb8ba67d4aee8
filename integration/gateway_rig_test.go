package integration

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/testenv"
)

// gatewayProcess is a running `camel-coord serve`.
type gatewayProcess struct {
	url string
	env []string
	// stop interrupts it, waits for it and returns all that it printed.
	stop func() string
}

func startGateway(t testing.TB, env []string, args ...string) *gatewayProcess {
	t.Helper()
	g := &gatewayProcess{env: append([]string{"HOME=" + t.TempDir(), "CAMEL_STATE_DIR=" + testenv.StateDir(t)}, env...)}
	cmd := testenv.Command(testenv.Binary(t), append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	var stdout, stderr bytes.Buffer
	cmd.Env, cmd.Stderr = g.env, &stderr
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	g.stop = sync.OnceValue(func() string {
		_ = cmd.Process.Signal(os.Interrupt)
		_, _ = io.Copy(&stdout, pipe)
		if err := cmd.Wait(); err != nil {
			t.Errorf("serve: %v\n%s", err, &stderr)
		}
		return stdout.String() + stderr.String()
	})
	t.Cleanup(func() { g.stop() })
	for lines := bufio.NewScanner(io.TeeReader(pipe, &stdout)); lines.Scan(); {
		if url, ok := strings.CutPrefix(lines.Text(), "Status page: "); ok {
			g.url = strings.TrimSuffix(url, "/")
			return g
		}
	}
	t.Fatalf("serve did not start: %s", g.stop())
	return nil
}

func gatewayUpstream(t testing.TB, provider http.Handler) string {
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	return server.URL
}

func gatewayThrottle(requests int, window time.Duration) string {
	return fmt.Sprintf(`CAMEL_POLICY={"retry":{"enabled":true},"throttle":{"enabled":true,"maxRequests":%d,"windowMs":%d}}`, requests, window.Milliseconds())
}

// gatewayPrompt is in every request, for tests that look for leaks.
const gatewayPrompt = "a-private-prompt"

func gatewayChat(model string) string {
	body, _ := json.Marshal(map[string]any{"model": model, "stream": true, "messages": []any{map[string]string{"role": "user", "content": gatewayPrompt}}})
	return string(body)
}

// call makes a POST if there is a body. It returns the body of a 200, or else an error.
func (g *gatewayProcess) call(ctx context.Context, path, body string, header ...string) (string, error) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, g.url+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s %s", path, resp.Status, text)
	}
	return string(text), err
}

func (g *gatewayProcess) must(t testing.TB, path, body string, header ...string) string {
	t.Helper()
	text, err := g.call(t.Context(), path, body, header...)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// await reloads a path until it shows text.
func (g *gatewayProcess) await(t testing.TB, path, text string, header ...string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		shown := g.must(t, path, "", header...)
		if strings.Contains(shown, text) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s never showed %q:\n%s", path, text, shown)
		}
	}
}

// command runs another command on the gateway's store.
func (g *gatewayProcess) command(t testing.TB, args ...string) string {
	t.Helper()
	cmd := testenv.Command(testenv.Binary(t), args...)
	cmd.Env = g.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", args[0], err, out)
	}
	return string(out)
}
