package telemetry_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/telemetry"
	"github.com/camel-coord/camel-coord/internal/telemetry/otlptest"
)

const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT"

// start runs Start with only the given OTEL_* variables set.
func start(t *testing.T, env map[string]string, opts ...telemetry.Option) (*telemetry.Providers, *bytes.Buffer) {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range env {
		t.Setenv(name, value)
	}
	var log bytes.Buffer
	providers, err := telemetry.Start(t.Context(), append(opts, telemetry.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(providers.Shutdown)
	return providers, &log
}

func emit(t *testing.T, p *telemetry.Providers) {
	t.Helper()
	if p.Tracer != nil {
		_, span := p.Tracer.Tracer("test").Start(t.Context(), "camel.wait")
		span.End()
	}
	grants, err := p.Meter.Meter("test").Int64Counter("camel.grants")
	if err != nil {
		t.Fatal(err)
	}
	grants.Add(t.Context(), 3)
}

func TestEnvironmentDecidesWhatIsOn(t *testing.T) {
	url := otlptest.Start(t).URL
	for name, c := range map[string]struct {
		env             map[string]string
		traces, metrics bool
		warning         string
	}{
		"nothing set":       {},
		"only a name":       {env: map[string]string{"OTEL_SERVICE_NAME": "x"}},
		"endpoint":          {env: map[string]string{endpoint: " " + url + "\r"}, traces: true, metrics: true},
		"traces endpoint":   {env: map[string]string{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": url + "/v1/traces"}, traces: true},
		"metrics none":      {env: map[string]string{endpoint: url, "OTEL_METRICS_EXPORTER": "none"}, traces: true},
		"otlp among others": {env: map[string]string{endpoint: url, "OTEL_TRACES_EXPORTER": "console, OTLP"}, traces: true, metrics: true},
		"disabled":          {env: map[string]string{endpoint: url, "OTEL_SDK_DISABLED": "TRUE"}},
		"other exporter":    {env: map[string]string{endpoint: url, "OTEL_TRACES_EXPORTER": "zipkin"}, metrics: true, warning: "OTEL_TRACES_EXPORTER"},
		"other protocol":    {env: map[string]string{endpoint: url, "OTEL_EXPORTER_OTLP_PROTOCOL": "udp"}, warning: "OTEL_EXPORTER_OTLP_PROTOCOL"},
		"no scheme":         {env: map[string]string{endpoint: "me:hunter2@" + strings.TrimPrefix(url, "http://")}, warning: endpoint},
	} {
		t.Run(name, func(t *testing.T) {
			p, log := start(t, c.env)
			if (p.Tracer != nil) != c.traces || (p.Meter != nil) != c.metrics {
				t.Errorf("traces %v and metrics %v, want %v and %v", p.Tracer != nil, p.Meter != nil, c.traces, c.metrics)
			}
			if got := log.String(); !strings.Contains(got, c.warning) || (got == "") != (c.warning == "") || strings.Contains(got, "hunter2") {
				t.Errorf("logged %q, want a warning about %q", got, c.warning)
			}
		})
	}
}

func TestShutdownFlushes(t *testing.T) {
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		t.Run(protocol, func(t *testing.T) {
			receiver := otlptest.Start(t)
			p, log := start(t, map[string]string{endpoint: receiver.URL, "OTEL_EXPORTER_OTLP_PROTOCOL": protocol, "OTEL_SERVICE_NAME": "night-shift"})
			emit(t, p)
			p.Shutdown()
			if spans := receiver.Spans(); len(spans) != 1 || spans[0].GetName() != "camel.wait" {
				t.Errorf("received spans %v; log: %s", spans, log)
			}
			if points := receiver.Metrics()["camel.grants"].GetSum().GetDataPoints(); len(points) != 1 || points[0].GetAsInt() != 3 {
				t.Errorf("received points %v; log: %s", points, log)
			}
			if text := receiver.Text(); !strings.Contains(text, "night-shift") || !strings.Contains(text, "service.instance.id") {
				t.Errorf("the resource lacks the service's name or instance:\n%s", text)
			}
		})
	}
}

func TestDeadCollectorCostsOneLineAndABoundedExit(t *testing.T) {
	for name, collector := range map[string]http.HandlerFunc{
		"hangs": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
		"fails": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(collector)
			defer server.Close()
			defer server.CloseClientConnections()
			p, log := start(t, map[string]string{endpoint: server.URL, "OTEL_EXPORTER_OTLP_TIMEOUT": "600000"})
			done := make(chan struct{})
			emit(t, p)
			go func() {
				defer close(done)
				for range 10_000 { // several times the span queue
					_, span := p.Tracer.Tracer("test").Start(t.Context(), "camel.wait")
					span.End()
				}
				p.Shutdown()
			}()
			select {
			case <-done:
			case <-time.After(20 * time.Second):
				t.Fatal("the collector holds up the process")
			}
			if lines := strings.Count(log.String(), "\n"); lines != 1 {
				t.Errorf("logged %d lines, want 1:\n%s", lines, log)
			}
		})
	}
}

func TestPrometheusNeedsNoCollector(t *testing.T) {
	p, _ := start(t, nil, telemetry.WithPrometheus())
	emit(t, p)
	scraped := httptest.NewRecorder()
	p.Scrape.ServeHTTP(scraped, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	if !strings.Contains(scraped.Body.String(), "\ncamel_grants_total 3\n") || p.Tracer != nil {
		t.Errorf("tracer %v, scraped:\n%s", p.Tracer, scraped.Body)
	}
}
