package coordinator_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

func TestEachWaitIsOneSpanOfItsOwnLength(t *testing.T) {
	simulate(t, func(f *fleet) {
		spans := tracetest.NewSpanRecorder()
		c := f.processWith(coordinator.Options{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))})
		req := request(policy.Throttled(1, time.Minute))
		req.Task = "task"
		f.send(c, req, accepted)
		ctx, cancel := context.WithCancel(f.ctx)
		time.AfterFunc(10*time.Second, cancel)
		_, _ = c.Acquire(ctx, req)
		f.send(c, req, refusedFor(20*time.Second))
		_ = c.Backoff(f.ctx, req, 5*time.Second)
		f.acquire(c, req)

		var got []string
		for _, span := range spans.Ended() {
			attributes := attribute.NewSet(span.Attributes()...)
			fields := []string{span.EndTime().Sub(span.StartTime()).Round(time.Second).String()}
			for _, key := range []attribute.Key{"camel.task", "camel.reason", "camel.outcome", "camel.limit"} {
				value, _ := attributes.Value(key)
				fields = append(fields, value.AsString())
			}
			got = append(got, strings.Join(fields, "|"))
		}
		want := []string{
			"10s|task|pacing|cancelled|1 request per 1m (configured)",
			"50s|task|pacing|granted|1 request per 1m (configured)",
			"5s|task|retry|elapsed|",
			"15s|task|cooldown|granted|",
		}
		if !slices.Equal(got, want) {
			f.Errorf("got %q", got)
		}
	})
}

func TestMetricLabelsAreBounded(t *testing.T) {
	simulate(t, func(f *fleet) {
		reader := sdkmetric.NewManualReader()
		c := f.processWith(coordinator.Options{MeterProvider: sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))})
		for i := range 250 {
			f.saturate(c, coordinator.Request{Provider: "p", Model: fmt.Sprint(i), Policy: policy.Throttled(1, time.Hour)},
				func(*coordinator.Permit) {})
		}
		time.Sleep(time.Second)
		var collected metricdata.ResourceMetrics
		if err := reader.Collect(f.ctx, &collected); err != nil {
			f.Fatal(err)
		}
		got := map[string][2]int64{} // series, and their sum
		for _, m := range collected.ScopeMetrics[0].Metrics {
			sum, _ := m.Data.(metricdata.Sum[int64])
			gauge, _ := m.Data.(metricdata.Gauge[int64])
			for _, point := range append(sum.DataPoints, gauge.DataPoints...) {
				got[m.Name] = [2]int64{got[m.Name][0] + 1, got[m.Name][1] + point.Value}
			}
		}
		if want := [2]int64{201, 250}; got["camel.grants"] != want || got["camel.queue.depth"] != want || got["camel.store.up"][1] != 1 {
			f.Errorf("got %v", got)
		}
	})
}

func TestEventsAreFoundByTaskAndFollowed(t *testing.T) {
	simulate(t, func(f *fleet) {
		c := f.process("a")
		for i := range 1200 {
			c.Record(coordinator.Event{Kind: coordinator.EventDelegated, Task: strconv.Itoa(i % 600), WaitMs: int64(i)})
		}
		events, err := c.Events(f.ctx, coordinator.EventQuery{Task: "7"})
		if err != nil || len(events) != 2 || events[0].WaitMs != 7 || events[1].WaitMs != 607 || events[0].Member != "a" {
			f.Fatalf("%+v, %v", events, err)
		}
		later, err := c.Events(f.ctx, coordinator.EventQuery{After: events[1].ID, Max: 2})
		if err != nil || len(later) != 2 || later[0].WaitMs != 608 {
			f.Errorf("%+v, %v", later, err)
		}
	})
}

func TestAWaiterDeepInALongLineIsToldThatItWaits(t *testing.T) {
	simulate(t, func(f *fleet) {
		c, req := f.processWith(coordinator.Options{Outage: coordinator.OutageWait}), request(policy.Auto())
		f.setDown(true)
		var between time.Time
		for i := range 400 {
			if i == 300 {
				between = time.Now().Add(-time.Microsecond)
			}
			f.queue(c, req, func(*coordinator.Permit) {})
		}
		var told atomic.Bool
		req.Since, req.OnWait = between, func(coordinator.Wait) { told.Store(true) }
		f.queue(c, req, func(*coordinator.Permit) {})
		if !told.Load() {
			f.Error("the request that kept its place heard nothing")
		}
	})
}
