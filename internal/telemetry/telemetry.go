// Package telemetry sets up OpenTelemetry from the standard OTEL_* variables.
// It is off until they name a collector, and it never holds up the work.
package telemetry

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// flushTimeout is the most that a collector can add to a process's exit.
const flushTimeout = time.Second

// Providers holds what [Start] set up. Each field is nil while its signal is off.
type Providers struct {
	Tracer trace.TracerProvider
	Meter  metric.MeterProvider
	// Scrape serves the metrics to Prometheus. It needs [WithPrometheus].
	Scrape http.Handler

	flushes []func(context.Context) error
}

type options struct {
	prometheus bool
	logger     *slog.Logger
}

// Option configures [Start].
type Option func(*options)

// WithPrometheus keeps metrics for [Providers.Scrape], with or without a collector.
func WithPrometheus() Option { return func(o *options) { o.prometheus = true } }

// WithLogger sends warnings to logger in place of [slog.Default].
func WithLogger(logger *slog.Logger) Option { return func(o *options) { o.logger = logger } }

// Start reads the environment and opens no connection. A variable that it cannot
// use is a warning and leaves that signal off: the environment is often meant
// for another program, and pacing must not depend on it.
func Start(ctx context.Context, opts ...Option) (*Providers, error) {
	o := options{logger: slog.Default()}
	for _, opt := range opts {
		opt(&o)
	}
	spans, err := spanExporter(ctx)
	if err != nil {
		o.logger.Warn("traces are not exported", "cause", err)
	}
	metrics, err := metricExporter(ctx)
	if err != nil {
		o.logger.Warn("metrics are not exported", "cause", err)
	}
	p := &Providers{}
	if spans == nil && metrics == nil && !o.prometheus {
		return p, nil
	}
	otel.SetErrorHandler(warnOnce(o.logger))

	var readers []sdkmetric.Option
	if o.prometheus {
		registry := prometheus.NewRegistry()
		reader, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo())
		if err != nil {
			return nil, fmt.Errorf("set up /metrics: %w", err)
		}
		readers = append(readers, sdkmetric.WithReader(reader))
		p.Scrape = promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	}
	if metrics != nil {
		readers = append(readers, sdkmetric.WithReader(sdkmetric.NewPeriodicReader(metrics)))
	}
	process := describeProcess(ctx)
	if len(readers) > 0 {
		provider := sdkmetric.NewMeterProvider(append(readers, sdkmetric.WithResource(process))...)
		p.Meter, p.flushes = provider, append(p.flushes, provider.Shutdown)
	}
	if spans != nil {
		provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(spans), sdktrace.WithResource(process))
		p.Tracer, p.flushes = provider, append(p.flushes, provider.Shutdown)
	}
	return p, nil
}

// Shutdown sends what is still buffered, and gives up after a second. Close the
// coordinator first, so that the waits that it ends are included.
func (p *Providers) Shutdown() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	var flushing sync.WaitGroup
	for _, flush := range p.flushes {
		flushing.Go(func() {
			if err := flush(ctx); err != nil {
				otel.Handle(err)
			}
		})
	}
	flushing.Wait()
	p.flushes = nil
}

// describeProcess leaves out the command line, which can hold a Redis password.
func describeProcess(ctx context.Context) *resource.Resource {
	attributes := []attribute.KeyValue{
		attribute.String("service.name", "camel-coord"),
		// Without it, a fleet's cumulative counters overwrite each other.
		attribute.String("service.instance.id", rand.Text()),
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		attributes = append(attributes, attribute.String("service.version", build.Main.Version))
	}
	process, err := resource.New(ctx, resource.WithAttributes(attributes...), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		otel.Handle(err) // the attributes that did parse are kept
	}
	return process
}

// warnOnce keeps a dead collector from filling a user's terminal.
func warnOnce(logger *slog.Logger) otel.ErrorHandlerFunc {
	var once sync.Once
	return func(err error) {
		once.Do(func() { logger.Warn("telemetry failed; later failures are not logged", "cause", err) })
	}
}
