package gateway

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

const (
	token    = "a-token-of-enough-length"
	chatBody = `{"model":"m"}`
)

// rig is a running gateway whose upstream "up" is a loopback server's /v1.
type rig struct {
	*testing.T
	url      string
	store    *miniredis.Miniredis
	coord    *coordinator.Coordinator
	upstream *httptest.Server
	stop     func()       // returns when the gateway has stopped
	log      bytes.Buffer // to be read after stop

	mu       sync.Mutex
	received []*http.Request
}

// start allows one model call a minute, so that a second one waits.
func start(t *testing.T, access Access, upstream http.HandlerFunc) *rig {
	r := &rig{T: t, store: miniredis.RunT(t)}
	r.upstream = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		r.received = append(r.received, req.Clone(t.Context()))
		r.mu.Unlock()
		if upstream != nil {
			upstream(w, req)
		}
	}))
	t.Cleanup(r.upstream.Close)
	client := redis.NewClient(&redis.Options{Addr: r.store.Addr(), MaxRetries: -1, DialerRetries: 1})
	t.Cleanup(func() { client.Close() })
	r.coord = must(coordinator.New(client, coordinator.Options{Account: "test", Member: "gateway"}))

	listener := must(access.Listen("127.0.0.1:0"))
	r.url = "http://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		err := Serve(ctx, listener, Options{
			Coordinator: r.coord, Access: access, MaxBody: 1000,
			Policy:    func(string, string) policy.Policy { return policy.Throttled(1, time.Minute) },
			Upstreams: must(ParseUpstreams([]string{"up=" + r.upstream.URL + "/v1"})),
			Metrics:   http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
			Logger:    slog.New(slog.NewTextHandler(&r.log, nil)),
		})
		if err != nil {
			t.Error(err)
		}
	})
	r.stop = func() { cancel(); serving.Wait() }
	t.Cleanup(r.stop)
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// request is a POST if it has a body. Its path is sent as written.
func (r *rig) request(target, body string, header ...string) *http.Request {
	req := must(http.NewRequestWithContext(r.Context(), http.MethodGet, r.url, strings.NewReader(body)))
	req.URL.Opaque, req.URL.RawQuery, _ = strings.Cut(target, "?")
	if body != "" {
		req.Method = http.MethodPost
	}
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	req.Host = req.Header.Get("Host")
	return req
}

type reply struct {
	status int // zero if there was no response
	header http.Header
	body   string
}

// send follows no redirect.
func send(req *http.Request) reply {
	req.Close = true
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return reply{resp.StatusCode, resp.Header, string(body)}
}

func (r *rig) expect(status int, req *http.Request) reply {
	r.Helper()
	got := send(req)
	if got.status != status {
		r.Errorf("%s %s with %v: got %d %s, want %d", req.Method, req.URL.Opaque, req.Header, got.status, got.body, status)
	}
	return got
}

func (r *rig) forwarded(want int) []*http.Request {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.received) != want {
		r.Fatalf("the upstream received %d requests, want %d", len(r.received), want)
	}
	return r.received
}

// awaitWaiting polls, since the store signals nothing when its line changes.
func (r *rig) awaitWaiting(want int) coordinator.Route {
	r.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if route := must(r.coord.Route(r.Context(), "up", "m")); route.Waiting == want {
			return route
		}
	}
	r.Fatalf("the line never held %d requests", want)
	return coordinator.Route{}
}
