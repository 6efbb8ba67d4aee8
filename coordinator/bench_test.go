package coordinator_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-redis/redis_rate/v10"
	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/testenv"
	"github.com/camel-coord/camel-coord/policy"
)

// neverBinds is a limit that no benchmark reaches.
const neverBinds = 1_000_000_000

// rate returns how many times a second the callers, together, complete op.
func rate(b *testing.B, callers int, op func(n int) error) float64 {
	var done atomic.Int64
	var stop atomic.Bool
	var group sync.WaitGroup
	started := time.Now()
	for caller := range callers {
		group.Go(func() {
			n := 0
			for ; !stop.Load(); n++ {
				if err := op(n*callers + caller); err != nil {
					b.Error(err)
					break
				}
			}
			done.Add(int64(n))
		})
	}
	time.Sleep(400 * time.Millisecond)
	stop.Store(true)
	group.Wait()
	return float64(done.Load()) / time.Since(started).Seconds()
}

// compare alternates two operations, so that both meet the same noise, and reports
// their median rates and the ratio.
func compare(b *testing.B, callers int, ours, peer func(n int) error) {
	var oursRates, peerRates []float64
	for b.Loop() {
		for range 5 {
			oursRates, peerRates = append(oursRates, rate(b, callers, ours)), append(peerRates, rate(b, callers, peer))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(quantile(oursRates, 0.5), "grants/s")
	b.ReportMetric(quantile(peerRates, 0.5), "peer/s")
	b.ReportMetric(quantile(oursRates, 0.5)/quantile(peerRates, 0.5), "ratio")
}

func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	return values[int(q*float64(len(values)-1))]
}

func open(b *testing.B, client redis.UniversalClient, account string) *coordinator.Coordinator {
	c, err := coordinator.New(client, coordinator.Options{Account: account})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = c.Close() })
	return c
}

func granting(c *coordinator.Coordinator, models []string, p policy.Policy, report bool) func(int) error {
	return func(n int) error {
		permit, err := c.Acquire(context.Background(), coordinator.Request{Provider: "p", Model: models[n%len(models)], Policy: p})
		if err != nil {
			return err
		}
		if report {
			permit.Report(accepted)
		}
		permit.Release(0)
		return nil
	}
}

func BenchmarkAgainstRedisRate(b *testing.B) {
	for _, row := range []struct {
		name              string
		callers, routes   int
		report, pipelined bool
	}{
		{name: "64 callers, 1 route", callers: 64, routes: 1},
		{name: "64 callers, 1 route, outcome reported", callers: 64, routes: 1, report: true},
		{name: "64 callers, 1 route, peer on AutoPipeline", callers: 64, routes: 1, pipelined: true},
		{name: "64 callers, 1000 routes", callers: 64, routes: 1000},
		{name: "1 caller", callers: 1, routes: 1},
	} {
		b.Run(row.name, func(b *testing.B) {
			server := testenv.Redis(b)
			models := make([]string, row.routes)
			for i := range models {
				models[i] = fmt.Sprint("model-", i)
			}
			limiter := redis_rate.NewLimiter(server.Client(b))
			if row.pipelined {
				pipeliner, err := server.Client(b).AutoPipeline()
				if err != nil {
					b.Fatal(err)
				}
				limiter = redis_rate.NewLimiter(pipeliner)
			}
			ours := granting(open(b, server.Client(b), "bench"), models, policy.Throttled(neverBinds, time.Minute), row.report)
			compare(b, row.callers, ours, func(n int) error {
				_, err := limiter.Allow(context.Background(), models[n%len(models)], redis_rate.PerMinute(neverBinds))
				return err
			})
		})
	}
}

// The peer here is camel-coord itself, on an account whose day holds 100 requests.
func BenchmarkADayOfAHundredThousandRequests(b *testing.B) {
	client := testenv.Redis(b).Client(b)
	afterSending := func(requests int) func(int) error {
		c := open(b, client, fmt.Sprint(requests))
		err := c.SetLimits(b.Context(), []policy.Limit{
			{Provider: "p", Requests: neverBinds, ResetsDaily: "UTC"},
			{Provider: "p", Requests: neverBinds, WindowMs: 86_400_000},
		})
		op := granting(c, []string{"m"}, policy.Throttled(neverBinds, time.Minute), true)
		for n := 0; n < requests && err == nil; n++ {
			err = op(n)
		}
		if err != nil {
			b.Fatal(err)
		}
		return op
	}
	compare(b, 1, afterSending(100_000), afterSending(100))
}

// One process gives a slot back, and a waiter in another one runs.
func BenchmarkHandOver(b *testing.B) {
	server := testenv.Redis(b)
	processes := []*coordinator.Coordinator{open(b, server.Client(b), "bench"), open(b, server.Client(b), "bench")}
	req := request(policy.Throttled(1, time.Hour))
	permit, err := processes[0].Acquire(b.Context(), req)
	var delays []float64
	for b.Loop() {
		for n := 1; n <= 1000 && err == nil; n++ {
			var freed time.Time
			held := permit
			req.OnWait = func(coordinator.Wait) {
				freed = time.Now()
				held.Cancel()
			}
			permit, err = processes[n%2].Acquire(b.Context(), req)
			if !freed.IsZero() {
				delays = append(delays, time.Since(freed).Seconds()*1000)
			}
		}
	}
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(quantile(delays, 0.5), "p50-ms")
	b.ReportMetric(quantile(delays, 0.99), "p99-ms")
}
