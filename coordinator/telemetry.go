package coordinator

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/lua"
)

const instrumentation = "github.com/camel-coord/camel-coord/coordinator"

// maxLabelledRoutes bounds the metrics' labels. Later routes are counted as "other".
const maxLabelledRoutes = 200

// telemetry holds the tracer and instruments. Either half may be off.
type telemetry struct {
	account attribute.KeyValue
	tracer  trace.Tracer

	grants, refusals metric.Int64Counter
	waits            metric.Float64Histogram
	learned          metric.Int64Gauge
	observer         metric.Registration

	mu     sync.Mutex
	labels map[lua.Route]metric.MeasurementOption
}

func newTelemetry(c *Coordinator) (*telemetry, error) {
	t := &telemetry{account: attribute.String("camel.account", c.opts.Account)}
	if c.opts.TracerProvider != nil {
		t.tracer = c.opts.TracerProvider.Tracer(instrumentation)
	}
	if c.opts.MeterProvider == nil {
		return t, nil
	}
	t.labels = map[lua.Route]metric.MeasurementOption{}
	meter := c.opts.MeterProvider.Meter(instrumentation)
	var depth, up metric.Int64ObservableGauge
	var errs [7]error
	t.grants, errs[0] = meter.Int64Counter("camel.grants", metric.WithUnit("{request}"),
		metric.WithDescription("Requests let through."))
	t.refusals, errs[1] = meter.Int64Counter("camel.refusals", metric.WithUnit("{request}"),
		metric.WithDescription("Requests that the provider refused."))
	t.waits, errs[2] = meter.Float64Histogram("camel.wait.duration", metric.WithUnit("s"),
		metric.WithDescription("Length of each wait."),
		metric.WithExplicitBucketBoundaries(0.01, 0.1, 0.5, 1, 2, 5, 15, 30, 60, 120, 300, 900, 3600))
	t.learned, errs[3] = meter.Int64Gauge("camel.learned.limit", metric.WithUnit("{request}"),
		metric.WithDescription("Requests a window that an adaptive task is admitted."))
	depth, errs[4] = meter.Int64ObservableGauge("camel.queue.depth", metric.WithUnit("{request}"),
		metric.WithDescription("Requests waiting in this process."))
	up, errs[5] = meter.Int64ObservableGauge("camel.store.up",
		metric.WithDescription("1 while the store admits, 0 during an outage."))
	t.observer, errs[6] = meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		depths, healthy := c.queueDepths()
		for name, n := range depths {
			o.ObserveInt64(depth, n, t.routeLabels(name))
		}
		o.ObserveInt64(up, healthy, metric.WithAttributes(t.account))
		return nil
	}, depth, up)
	return t, errors.Join(errs[:]...)
}

func (c *Coordinator) queueDepths() (depths map[lua.Route]int64, healthy int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	depths = map[lua.Route]int64{}
	for name, r := range c.routes {
		name = c.telemetry.labelled(name)
		depths[name] += 0 // an empty queue is worth reporting
		for _, l := range r.lines {
			depths[name] += int64(l.length)
		}
	}
	if c.link.state == StateOK {
		healthy = 1
	}
	return depths, healthy
}

// labelled returns the route that a route's measurements are filed under.
func (t *telemetry) labelled(name lua.Route) lua.Route {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.labels[name] == nil && len(t.labels) >= maxLabelledRoutes {
		name = lua.Route{Provider: "other", Model: "other"}
	}
	if t.labels[name] == nil {
		t.labels[name] = metric.WithAttributeSet(attribute.NewSet(t.account,
			attribute.String("camel.provider", name.Provider), attribute.String("camel.model", name.Model)))
	}
	return name
}

func (t *telemetry) routeLabels(name lua.Route) metric.MeasurementOption {
	name = t.labelled(name)
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.labels[name]
}

func (t *telemetry) granted(name lua.Route, n int) {
	if t.grants != nil {
		t.grants.Add(context.Background(), int64(n), t.routeLabels(name))
	}
}

func (t *telemetry) refused(name lua.Route, class response.Class) {
	if t.refusals != nil {
		t.refusals.Add(context.Background(), 1, t.routeLabels(name),
			metric.WithAttributes(attribute.String("camel.class", string(class))))
	}
}

func (t *telemetry) admitted(name lua.Route, limit int) {
	if t.learned != nil {
		t.learned.Record(context.Background(), int64(limit), t.routeLabels(name))
	}
}

func (t *telemetry) waited(name lua.Route, d time.Duration, reason, outcome attribute.KeyValue) {
	if t.waits != nil {
		t.waits.Record(context.Background(), d.Seconds(), t.routeLabels(name), metric.WithAttributes(reason, outcome))
	}
}

func (t *telemetry) close() error {
	if t.observer == nil {
		return nil
	}
	return t.observer.Unregister()
}
