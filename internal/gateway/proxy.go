package gateway

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/propagation"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/coordinator/camelhttp"
)

var errRedirect = errors.New("it redirected to another address, where the client would send the gateway's token")

// proxy forwards /NAME/... to one upstream. It logs no URL, header or body, since
// each can hold a key.
type proxy struct {
	upstream Upstream
	access   Access
	maxBody  int64
	logger   *slog.Logger
	forward  http.Handler
}

func newProxy(upstream Upstream, base http.RoundTripper, opts Options) *proxy {
	p := &proxy{upstream: upstream, access: opts.Access, maxBody: opts.MaxBody, logger: opts.Logger.With("upstream", upstream.Name)}
	p.forward = http.StripPrefix("/"+upstream.Name, &httputil.ReverseProxy{
		Transport:      &camelhttp.Transport{Coordinator: opts.Coordinator, Provider: upstream.Name, Policy: opts.Policy, Base: base},
		Rewrite:        p.rewrite,
		ModifyResponse: p.confine,
		ErrorHandler:   p.fail,
		ErrorLog:       slog.NewLogLogger(p.logger.Handler(), slog.LevelWarn),
		BufferPool:     &copyBuffers{},
	})
	return p
}

// newBaseTransport keeps enough connections for a fleet that talks to one host.
func newBaseTransport() *http.Transport {
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.MaxIdleConnsPerHost = base.MaxIdleConns
	return base
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case climbs(r.URL.Path):
		refuse(w, http.StatusBadRequest, `a path may not contain ".."`)
	case r.ContentLength > p.maxBody:
		p.refuseBody(w)
	default:
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx = camelhttp.WithCaller(ctx, camelhttp.Caller{Member: r.Header.Get("X-Camel-Member"), Task: r.Header.Get("X-Camel-Task")})
		r = r.WithContext(ctx)
		r.Body = http.MaxBytesReader(w, r.Body, p.maxBody)
		p.forward.ServeHTTP(w, r)
	}
}

func (p *proxy) rewrite(r *httputil.ProxyRequest) {
	r.SetURL(p.upstream.URL)
	if r.In.URL.Path == "" && p.upstream.URL.Path != "" { // SetURL adds a slash
		r.Out.URL.Path, r.Out.URL.RawPath = p.upstream.URL.Path, p.upstream.URL.RawPath
	}
	r.Out.Trailer = nil
	p.access.stripToken(r.Out)
	for name := range r.Out.Header {
		if strings.HasPrefix(name, "X-Camel-") {
			delete(r.Out.Header, name)
		}
	}
	// Cookies for localhost belong to other local servers. An upgraded connection
	// would be a tunnel past the pacing and the path check. Expect is answered here.
	for _, name := range []string{"Cookie", "Connection", "Upgrade", "Expect"} {
		r.Out.Header.Del(name)
	}
}

// confine keeps an upstream's answer from acting as the gateway. The gateway
// follows no redirect, and one within the upstream leads the client back through it.
func (p *proxy) confine(resp *http.Response) error {
	resp.Header.Set("Content-Security-Policy", "sandbox")
	if resp.StatusCode/100 != 3 || resp.Header.Get("Location") == "" {
		return nil
	}
	target, err := resp.Location()
	if err != nil {
		return errors.New("it redirected to an invalid address")
	}
	location, inside := p.upstream.onGateway(target)
	if !inside {
		if p.access.Token != "" {
			return errRedirect
		}
		location = target.String()
	}
	resp.Header.Set("Location", location)
	return nil
}

func (p *proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge:
		p.refuseBody(w)
	case r.Context().Err() != nil:
		panic(http.ErrAbortHandler) // returning would send an empty 200 to a client that half-closed
	case errors.Is(err, coordinator.ErrInvalid):
		refuse(w, http.StatusBadRequest, err.Error())
	case errors.Is(err, camelhttp.ErrNotAdmitted):
		refuse(w, http.StatusServiceUnavailable, err.Error())
	default:
		p.logger.Warn("request failed", "cause", err)
		refuse(w, http.StatusBadGateway, fmt.Sprintf("upstream %s: %v", p.upstream.Name, err))
	}
}

func (p *proxy) refuseBody(w http.ResponseWriter) {
	refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is above the limit of %d bytes; raise it with --max-body-mib", p.maxBody))
}

type copyBuffer = [32 << 10]byte

// copyBuffers spares each response a new buffer.
type copyBuffers struct{ pool sync.Pool }

func (c *copyBuffers) Get() []byte {
	if buffer, ok := c.pool.Get().(*copyBuffer); ok {
		return buffer[:]
	}
	return new(copyBuffer)[:]
}

func (c *copyBuffers) Put(buffer []byte) { c.pool.Put((*copyBuffer)(buffer)) }
