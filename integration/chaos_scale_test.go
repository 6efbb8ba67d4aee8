//go:build unix

package integration

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/testenv"
	"github.com/camel-coord/camel-coord/policy"
)

// These tests count this process's goroutines and heap, so none runs in parallel.

// footprint is what this process and its Redis hold.
type footprint struct{ goroutines, heapKB, redisKB, keys int }

func measureFootprint(t *testing.T, admin *redis.Client) footprint {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	used, err := strconv.Atoi(admin.InfoMap(t.Context(), "memory").Item("Memory", "used_memory"))
	fleetMust(t, err)
	return footprint{runtime.NumGoroutine(), int(memory.HeapAlloc >> 10), used >> 10, int(admin.DBSize(t.Context()).Val())}
}

// wantFlatCost runs step n times, and compares its second tenth with its last.
// Commands are counted always; time only on a quiet machine.
func wantFlatCost(t *testing.T, admin *redis.Client, n int, step func(i int)) {
	t.Helper()
	type cost struct{ commands, scriptMicros, micros float64 }
	var tenths []cost
	each := float64(n / 10)
	for tenth := range 10 {
		before, began := readRedisLoad(t, admin), time.Now()
		for i := range n / 10 {
			step(tenth*n/10 + i)
		}
		took, after := time.Since(began), readRedisLoad(t, admin)
		tenths = append(tenths, cost{
			float64(after.commands-before.commands) / each, float64(after.scriptMicros-before.scriptMicros) / each, float64(took.Microseconds()) / each,
		})
	}
	early, late := tenths[1], tenths[9]
	t.Logf("each of %d, early: %+.0f; late: %+.0f", n, early, late)
	if late.commands > 2*early.commands || longRun && late.micros > 3*early.micros {
		t.Error("the cost of a call grows")
	}
}

func wantEveryKeyToExpire(t *testing.T, admin *redis.Client) {
	t.Helper()
	var keys, expiring int
	_, err := fmt.Sscanf(admin.InfoMap(t.Context(), "keyspace").Item("Keyspace", "db0"), "keys=%d,expires=%d", &keys, &expiring)
	fleetMust(t, err)
	if keys != expiring {
		t.Errorf("%d of %d keys never expire", keys-expiring, keys)
	}
}

func useOnce(t *testing.T, c *coordinator.Coordinator, request coordinator.Request) {
	permit, err := c.Acquire(t.Context(), request)
	fleetMust(t, err)
	permit.Report(coordinator.Outcome{Verdict: response.Verdict{Class: response.OK}})
	permit.Release(0)
}

func TestChaosShortLivedClients(t *testing.T) {
	admin := testenv.Redis(t).Client(t)
	before := measureFootprint(t, admin)
	request := coordinator.Request{Provider: fleetProvider, Model: fleetModel, Policy: policy.Throttled(1e6, time.Second)}
	clients := shortOrLong(500, 20_000)
	wantFlatCost(t, admin, clients, func(i int) {
		c, err := coordinator.New(admin, coordinator.Options{Member: fmt.Sprint("member-", i)})
		fleetMust(t, err)
		request.Task = fmt.Sprint("task-", i)
		useOnce(t, c, request)
		fleetMust(t, c.Close())
	})
	fleetAwait(t, "their goroutines have ended", func() bool { return runtime.NumGoroutine() <= before.goroutines+5 })
	after := measureFootprint(t, admin)
	t.Logf("before: %+v; after: %+v", before, after)
	if after.heapKB > before.heapKB+4096 {
		t.Error("closed clients are still on the heap")
	}
	wantEveryKeyToExpire(t, admin)

	if longRun {
		left := time.Now()
		for ; admin.DBSize(t.Context()).Val() > int64(clients/100); time.Sleep(time.Second) {
			if time.Since(left) > 5*time.Minute {
				t.Fatalf("their keys stay: %+v", measureFootprint(t, admin))
			}
		}
		t.Logf("%v later: %+v", time.Since(left).Round(time.Second), measureFootprint(t, admin))
	}
}

func TestChaosManyRoutes(t *testing.T) {
	server := testenv.Redis(t)
	admin, c := server.Client(t), fleetCoordinator(t, server.URL)
	before := measureFootprint(t, admin)
	routes := shortOrLong(1000, 10_000)
	wantFlatCost(t, admin, routes, func(i int) {
		useOnce(t, c, coordinator.Request{Provider: fleetProvider, Model: fmt.Sprint("model-", i), Policy: policy.Auto()})
	})
	after := measureFootprint(t, admin)
	began := time.Now()
	quotas, err := c.Quotas(t.Context())
	fleetMust(t, err)
	t.Logf("before: %+v; after: %+v; reading all quotas took %v", before, after, time.Since(began).Round(time.Millisecond))
	if len(quotas.Routes) != routes || after.goroutines > before.goroutines+20 {
		t.Errorf("%d routes are listed; want all, and no goroutine for each", len(quotas.Routes))
	}
	wantEveryKeyToExpire(t, admin)
}

func TestChaosManyWaiters(t *testing.T) {
	server := testenv.Redis(t)
	admin, c := server.Client(t), fleetCoordinator(t, server.URL)
	request := coordinator.Request{Provider: fleetProvider, Model: fleetModel, Policy: policy.Throttled(1e6, time.Hour)}
	fleetMust(t, c.SetLimits(t.Context(), []policy.Limit{{Provider: fleetProvider, Requests: 1, WindowMs: 3_600_000}}))
	useOnce(t, c, request)
	before := measureFootprint(t, admin)

	// Every other waiter gives up; the rest are let through when the limit is lifted.
	const waiters = 10_000
	impatient, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	var inLine, cancelled, granted sync.WaitGroup
	t.Cleanup(func() { cancelled.Wait(); granted.Wait() })
	inLine.Add(waiters)
	began := time.Now()
	for i := range waiters {
		ctx, group, want := t.Context(), &granted, error(nil)
		if i%2 == 1 {
			ctx, group, want = impatient, &cancelled, context.Canceled
		}
		request, waiting := request, sync.OnceFunc(inLine.Done)
		request.Member, request.OnWait = fmt.Sprint("member-", i%25), func(coordinator.Wait) { waiting() }
		group.Go(func() {
			defer waiting()
			permit, err := c.Acquire(ctx, request)
			if !errors.Is(err, want) && !t.Failed() {
				t.Errorf("waiter %d: %v, want %v", i, err, want)
			}
			if err == nil {
				permit.Release(0)
			}
		})
	}
	lap := func(group *sync.WaitGroup, what string) time.Duration {
		done := make(chan struct{})
		go func() { group.Wait(); close(done) }()
		select {
		case <-done:
		case <-time.After(time.Minute):
			t.Fatalf("gave up waiting until all %s", what)
		}
		took := time.Since(began).Round(time.Millisecond)
		began = time.Now()
		return took
	}
	queued := lap(&inLine, "are told to wait")
	full := measureFootprint(t, admin)
	began = time.Now()
	giveUp()
	left := lap(&cancelled, "the impatient have left")
	fleetMust(t, c.SetLimits(t.Context(), nil))
	served := lap(&granted, "the rest are served")

	t.Logf("%d queued in %v, half left in %v, half were served in %v, with %d script calls", waiters, queued, left, served, readRedisLoad(t, admin).scripts)
	t.Logf("before: %+v; in line: %+v; after: %+v", before, full, measureFootprint(t, admin))
	if full.goroutines > before.goroutines+waiters+20 || full.heapKB > before.heapKB+8*waiters || full.keys > before.keys+100 {
		t.Error("a waiter costs more than its caller's goroutine and 8 KB")
	}
	route, err := c.Route(t.Context(), fleetProvider, fleetModel)
	fleetMust(t, err)
	if want := int64(1 + waiters/2); route.Pace.Used != want {
		t.Errorf("%d requests are charged, want %d", route.Pace.Used, want)
	}
}
