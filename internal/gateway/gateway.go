// Package gateway is the HTTP server behind `camel-coord serve`: a pacing reverse
// proxy, and on the same port the status page, /metrics and /healthz.
package gateway

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/gateway/page"
	"github.com/camel-coord/camel-coord/policy"
)

// probeTimeout is how long /healthz waits for the store.
const probeTimeout = 2 * time.Second

// Options configures a gateway.
type Options struct {
	Coordinator *coordinator.Coordinator
	// Policy returns a route's policy. Nil means [policy.Auto].
	Policy    func(provider, model string) policy.Policy
	Upstreams []Upstream
	Access    Access
	// MaxBody is the size in bytes above which a request is refused.
	MaxBody int64
	Metrics http.Handler
	Logger  *slog.Logger
}

type gateway struct {
	access  Access
	own     *http.ServeMux
	proxies map[string]http.Handler
}

// New returns the handler of all the gateway's paths.
func New(opts Options) http.Handler {
	g := &gateway{access: opts.Access, own: http.NewServeMux(), proxies: map[string]http.Handler{}}
	g.own.Handle("GET /{$}", g.access.forViewers(page.Handler(opts.Coordinator)))
	g.own.Handle("GET /metrics", g.access.forViewers(opts.Metrics))
	g.own.Handle("GET /healthz", health(opts.Coordinator))
	base := newBaseTransport()
	for _, upstream := range opts.Upstreams {
		g.proxies[upstream.Name] = g.access.forClients(newProxy(upstream, base, opts))
	}
	return g
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Not a ServeMux's job: it would redirect the unclean paths that a proxy must refuse.
	name, _, _ := strings.Cut(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "/")
	proxy, isUpstream := g.proxies[name]
	switch {
	case !g.access.knowsHost(r.Host):
		refuse(w, http.StatusForbidden, "the Host header does not name this gateway; add the name with --allow-host")
	case isUpstream:
		proxy.ServeHTTP(w, r)
	case isOwnPath(name):
		g.own.ServeHTTP(w, r)
	default:
		refuse(w, http.StatusNotFound, "the path must start with /NAME/, where NAME was given with --upstream NAME=URL")
	}
}

func isOwnPath(name string) bool { return name == "" || name == "metrics" || name == "healthz" }

// health asks the store, since an idle coordinator would not notice an outage.
// It needs no token, so it gives away nothing but the state.
func health(coord *coordinator.Coordinator) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
		defer cancel()
		status, state := http.StatusOK, "ok"
		if _, err := coord.Limits(ctx); err != nil {
			status, state = http.StatusServiceUnavailable, "outage"
		}
		writeJSON(w, status, map[string]string{"store": state})
	}
}

// refuse answers in the shape in which providers' client libraries look for a message.
func refuse(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, map[string]any{"error": map[string]string{"type": "camel_gateway", "message": "camel-coord: " + message}})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // it fails only if the client has gone
}
