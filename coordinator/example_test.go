package coordinator_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/policy"
)

// teamRedis stands in for the Redis that a team shares.
func teamRedis() *redis.Client {
	return redis.NewClient(&redis.Options{Addr: must(miniredis.Run()).Addr(), ContextTimeoutEnabled: true})
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Two processes share a limit of two requests a minute.
func Example() {
	client := teamRedis()
	first := must(coordinator.New(client, coordinator.Options{Account: "team", Member: "first"}))
	defer first.Close()
	second := must(coordinator.New(client, coordinator.Options{Account: "team", Member: "second"}))
	defer second.Close()

	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	request := coordinator.Request{Provider: "groq", Model: "model-a", Policy: policy.Throttled(2, time.Minute)}
	for _, c := range []*coordinator.Coordinator{first, second, first} {
		permit, err := c.Acquire(ctx, request)
		if errors.Is(err, coordinator.ErrDeadline) {
			fmt.Println("no slot within 30 s")
			continue
		}
		fmt.Println("sent")
		permit.Release(0)
	}
	// Output:
	// sent
	// sent
	// no slot within 30 s
}

// One refusal teaches the whole team the limit.
func ExamplePermit_Report() {
	ctx := context.Background()
	c := must(coordinator.New(teamRedis(), coordinator.Options{}))
	defer c.Close()

	for _, status := range []int{http.StatusOK, http.StatusOK, http.StatusOK, http.StatusTooManyRequests} {
		permit := must(c.Acquire(ctx, coordinator.Request{Provider: "nvidia", Model: "model-a", Policy: policy.Auto()}))
		verdict := response.Read(response.Response{Provider: "nvidia", Status: status, At: time.Now()})
		permit.Report(coordinator.Outcome{Verdict: verdict})
		permit.Release(0)
	}
	fmt.Println(must(c.Route(ctx, "nvidia", "model-a")).Pace)
	// Output: 3 requests per 1m (learned)
}

// A declared limit binds everyone, and tokens are settled from the reported usage.
func ExampleCoordinator_SetLimits() {
	ctx := context.Background()
	c := must(coordinator.New(teamRedis(), coordinator.Options{}))
	defer c.Close()

	if err := c.SetLimits(ctx, []policy.Limit{{Provider: "groq", Tokens: 12_000, WindowMs: 60_000}}); err != nil {
		panic(err)
	}
	permit := must(c.Acquire(ctx, coordinator.Request{Provider: "groq", Model: "model-a", Policy: policy.Auto(), Tokens: 8000}))
	permit.Release(7421)

	binding := must(c.Route(ctx, "groq", "model-a")).Binding
	fmt.Println(binding.Used, "of", binding)
	// Output: 7421 of 12000 tokens per 1m (declared)
}
