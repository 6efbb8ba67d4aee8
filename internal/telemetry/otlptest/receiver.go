// Package otlptest is an OTLP receiver for tests. It speaks protobuf over HTTP
// and gRPC on one loopback port.
package otlptest

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	colmetrics "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	coltrace "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
)

// Receiver keeps everything that is exported to it.
type Receiver struct {
	// URL is the value for OTEL_EXPORTER_OTLP_ENDPOINT.
	URL string

	mu      sync.Mutex
	exports []proto.Message
}

// Start runs a receiver until the test ends.
func Start(t testing.TB) *Receiver {
	r := &Receiver{}
	rpc := grpc.NewServer()
	coltrace.RegisterTraceServiceServer(rpc, traceService{receiver: r})
	colmetrics.RegisterMetricsServiceServer(rpc, metricsService{receiver: r})

	mux := http.NewServeMux()
	mux.Handle("/", rpc)
	mux.Handle("POST /v1/traces", r.decoding(t, &coltrace.ExportTraceServiceRequest{}))
	mux.Handle("POST /v1/metrics", r.decoding(t, &colmetrics.ExportMetricsServiceRequest{}))
	server := httptest.NewUnstartedServer(mux)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *Receiver) decoding(t testing.TB, empty proto.Message) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return // the sender went away
		}
		export := proto.Clone(empty)
		if err := proto.Unmarshal(body, export); err != nil {
			t.Errorf("%s received something other than OTLP: %v", req.URL.Path, err)
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		r.keep(export)
	}
}

func (r *Receiver) keep(export proto.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.exports = append(r.exports, export)
}

func (r *Receiver) received() []proto.Message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.exports)
}

// Spans returns the spans received so far.
func (r *Receiver) Spans() []*tracepb.Span {
	var spans []*tracepb.Span
	for _, export := range r.received() {
		request, _ := export.(*coltrace.ExportTraceServiceRequest)
		for _, process := range request.GetResourceSpans() {
			for _, scope := range process.GetScopeSpans() {
				spans = append(spans, scope.GetSpans()...)
			}
		}
	}
	return spans
}

// Metrics returns the latest export of each metric, by name.
func (r *Receiver) Metrics() map[string]*metricspb.Metric {
	metrics := map[string]*metricspb.Metric{}
	for _, export := range r.received() {
		request, _ := export.(*colmetrics.ExportMetricsServiceRequest)
		for _, process := range request.GetResourceMetrics() {
			for _, scope := range process.GetScopeMetrics() {
				for _, metric := range scope.GetMetrics() {
					metrics[metric.GetName()] = metric
				}
			}
		}
	}
	return metrics
}

// Text renders every field received, for a test that searches all of them.
func (r *Receiver) Text() string {
	var text []byte
	for _, export := range r.received() {
		text = append(text, prototext.Format(export)...)
	}
	return string(text)
}

// Attribute returns the string under key, or "".
func Attribute(attributes []*commonpb.KeyValue, key string) string {
	for _, attribute := range attributes {
		if attribute.GetKey() == key {
			return attribute.GetValue().GetStringValue()
		}
	}
	return ""
}

type traceService struct {
	coltrace.UnimplementedTraceServiceServer
	receiver *Receiver
}

func (s traceService) Export(_ context.Context, export *coltrace.ExportTraceServiceRequest) (*coltrace.ExportTraceServiceResponse, error) {
	s.receiver.keep(export)
	return &coltrace.ExportTraceServiceResponse{}, nil
}

type metricsService struct {
	colmetrics.UnimplementedMetricsServiceServer
	receiver *Receiver
}

func (s metricsService) Export(_ context.Context, export *colmetrics.ExportMetricsServiceRequest) (*colmetrics.ExportMetricsServiceResponse, error) {
	s.receiver.keep(export)
	return &colmetrics.ExportMetricsServiceResponse{}, nil
}
