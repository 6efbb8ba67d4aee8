package telemetry

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// briefRetry replaces the exporters' minute of retries, with which a collector
// that refuses connections would cost every exit the whole of flushTimeout.
var briefRetry = otlptracehttp.RetryConfig{
	Enabled:         true,
	InitialInterval: 40 * time.Millisecond,
	MaxInterval:     40 * time.Millisecond,
	MaxElapsedTime:  100 * time.Millisecond,
}

type transport int

const (
	off transport = iota
	overHTTP
	overGRPC
)

// spanExporter returns nil when traces are off.
func spanExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	via, err := transportFor("TRACES")
	var exporter sdktrace.SpanExporter
	switch via {
	case overHTTP:
		exporter, err = otlptracehttp.New(ctx, otlptracehttp.WithRetry(briefRetry))
	case overGRPC:
		exporter, err = otlptracegrpc.New(ctx, otlptracegrpc.WithRetry(otlptracegrpc.RetryConfig(briefRetry)))
	case off:
	}
	if err != nil {
		return nil, err
	}
	return exporter, nil
}

// metricExporter returns nil when metrics are not pushed.
func metricExporter(ctx context.Context) (sdkmetric.Exporter, error) {
	via, err := transportFor("METRICS")
	var exporter sdkmetric.Exporter
	switch via {
	case overHTTP:
		exporter, err = otlpmetrichttp.New(ctx, otlpmetrichttp.WithRetry(otlpmetrichttp.RetryConfig(briefRetry)))
	case overGRPC:
		exporter, err = otlpmetricgrpc.New(ctx, otlpmetricgrpc.WithRetry(otlpmetricgrpc.RetryConfig(briefRetry)))
	case off:
	}
	if err != nil {
		return nil, err
	}
	return exporter, nil
}

// transportFor decides whether and how a signal is exported. The exporters read
// the other variables (headers, certificates, compression) themselves.
func transportFor(signal string) (transport, error) {
	if strings.EqualFold(env("OTEL_SDK_DISABLED"), "true") {
		return off, nil
	}
	exporterVar := "OTEL_" + signal + "_EXPORTER"
	exporters := strings.FieldsFunc(strings.ToLower(env(exporterVar)), func(r rune) bool { return r == ',' || r == ' ' })
	endpointVar, endpoint := otlpSetting(signal, "ENDPOINT")
	switch {
	case slices.Contains(exporters, "none"), len(exporters) == 0 && endpoint == "":
		return off, nil
	case len(exporters) > 0 && !slices.Contains(exporters, "otlp"):
		return off, fmt.Errorf("%s is %q; use otlp or none", exporterVar, env(exporterVar))
	case endpoint != "" && !isHTTPURL(endpoint):
		// The value stays out of the message: it can hold a password.
		return off, fmt.Errorf("%s must be a URL that starts with http:// or https://", endpointVar)
	}
	switch protocolVar, protocol := otlpSetting(signal, "PROTOCOL"); strings.ToLower(protocol) {
	case "", "http/protobuf", "http/json":
		return overHTTP, nil
	case "grpc":
		return overGRPC, nil
	default:
		return off, fmt.Errorf("%s is %q; use http/protobuf or grpc", protocolVar, protocol)
	}
}

// otlpSetting returns the signal's own variable if it is set, or else the general one.
func otlpSetting(signal, setting string) (name, value string) {
	name = "OTEL_EXPORTER_OTLP_" + signal + "_" + setting
	if env(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + setting
	}
	return name, env(name)
}

func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func isHTTPURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
