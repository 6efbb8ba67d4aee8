package camelhttp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/coordinator/camelhttp"
)

// The provider refuses the first attempt. The transport tells the fleet, waits
// as long as it was asked to, and sends the request again.
func ExampleTransport() {
	var attempts atomic.Int32
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if attempts.Add(1) == 1 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer provider.Close()
	store, err := miniredis.Run() // in place of the team's Redis
	if err != nil {
		log.Panic(err)
	}
	defer store.Close()
	rdb := redis.NewClient(&redis.Options{Addr: store.Addr()})
	defer rdb.Close()

	coord, err := coordinator.New(rdb, coordinator.Options{Account: "team"})
	if err != nil {
		log.Panic(err)
	}
	defer coord.Close()
	// Give this client to a provider's SDK, or use it as it is.
	client := &http.Client{Transport: &camelhttp.Transport{Coordinator: coord, Provider: "groq"}}

	ctx := camelhttp.WithCaller(context.Background(), camelhttp.Caller{Member: "nightly-report"})
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, provider.URL+"/chat/completions",
		strings.NewReader(`{"model":"llama-3.3-70b","messages":[{"role":"user","content":"Hello"}]}`))
	if err != nil {
		log.Panic(err)
	}
	resp, err := client.Do(req)
	if err != nil {
		log.Panic(err)
	}
	defer resp.Body.Close()
	fmt.Println(resp.Status, "after", attempts.Load(), "attempts")
	// Output: 200 OK after 2 attempts
}
