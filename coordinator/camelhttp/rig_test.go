package camelhttp

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

const chatBody = `{"model":"m","messages":[{"role":"user","content":"Hello"}]}`

// rig is a Transport on a real coordinator, with a scripted provider.
type rig struct {
	*testing.T
	*Transport
	policy policy.Policy
	sent   atomic.Int32
}

type step func(*http.Request) (*http.Response, error)

func (s step) RoundTrip(req *http.Request) (*http.Response, error) { return s(req) }

// simulate runs test on a simulated clock. The script's last step repeats.
func simulate(t *testing.T, script []step, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newRig(t, script)) })
}

func newRig(t *testing.T, script []step) *rig {
	store := miniredis.NewMiniRedis()
	t.Cleanup(store.Close)
	client := redis.NewClient(&redis.Options{
		Addr:   "127.0.0.1:0", // never dialled, but a name would be looked up outside the bubble
		Dialer: func(context.Context, string, string) (net.Conn, error) { return store.Dial() },
	})
	t.Cleanup(func() { client.Close() })
	coord, err := coordinator.New(client, coordinator.Options{Account: "test", Member: "tester"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { coord.Close() })

	r := &rig{T: t, policy: policy.Throttled(100, time.Minute)}
	r.policy.Retry.Enabled = true
	r.Transport = &Transport{
		Coordinator: coord, Provider: "p",
		Policy: func(string, string) policy.Policy { return r.policy },
		Base: step(func(req *http.Request) (*http.Response, error) {
			return script[min(int(r.sent.Add(1)), len(script))-1](req)
		}),
	}
	return r
}

func respond(status int, body io.ReadCloser, header ...string) *http.Response {
	resp := &http.Response{StatusCode: status, Header: http.Header{}, Body: body}
	for i := 0; i < len(header); i += 2 {
		resp.Header.Set(header[i], header[i+1])
	}
	return resp
}

func answer(status int, body string, header ...string) step {
	return func(*http.Request) (*http.Response, error) {
		return respond(status, io.NopCloser(strings.NewReader(body)), header...), nil
	}
}

func events(body string) step {
	return answer(http.StatusOK, body, "Content-Type", "text/event-stream")
}

// live streams what write writes, as it is written.
func live(write func(w *io.PipeWriter)) step {
	return func(*http.Request) (*http.Response, error) {
		body, w := io.Pipe()
		go func() {
			defer w.Close()
			write(w)
		}()
		return respond(http.StatusOK, body, "Content-Type", "text/event-stream"), nil
	}
}

func (r *rig) open(ctx context.Context, body string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://127.0.0.1/v1/chat/completions", strings.NewReader(body))
	if err != nil {
		r.Fatal(err)
	}
	return r.RoundTrip(req)
}

type result struct {
	status int
	body   string
	took   time.Duration
}

func (r *rig) post(ctx context.Context, body string) result {
	r.Helper()
	start := time.Now()
	resp, err := r.open(ctx, body)
	if err != nil {
		r.Fatal(err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		r.Fatal(err)
	}
	return result{resp.StatusCode, string(text), time.Since(start)}
}

func (r *rig) declare(limit policy.Limit) {
	r.Helper()
	limit.Provider = "p"
	if err := r.Coordinator.SetLimits(r.Context(), []policy.Limit{limit}); err != nil {
		r.Fatal(err)
	}
}

// route reads the route once the coordinator has sent its reports.
func (r *rig) route() coordinator.Route {
	r.Helper()
	time.Sleep(100 * time.Millisecond)
	route, err := r.Coordinator.Route(r.Context(), "p", "m")
	if err != nil {
		r.Fatal(err)
	}
	return route
}
