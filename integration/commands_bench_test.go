package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/embedded"
	"github.com/camel-coord/camel-coord/internal/testenv"
	"github.com/camel-coord/camel-coord/policy"
)

// BenchmarkCommands times whole commands on an account with that many routes, each
// with 10 requests, a learned limit and 10 events. `version` is the cost of a process.
func BenchmarkCommands(b *testing.B) {
	for _, store := range []string{"redis", "embedded"} {
		for _, routes := range []int{10, 100, 1000} {
			b.Run(fmt.Sprintf("%s/%d routes", store, routes), func(b *testing.B) {
				home, stateDir := b.TempDir(), testenv.StateDir(b)
				env := []string{"HOME=" + home, "CAMEL_STATE_DIR=" + stateDir}
				run := func(line string) time.Duration {
					cmd := testenv.Command(testenv.Binary(b), strings.Fields(line)...)
					cmd.Dir, cmd.Env = home, env
					started := time.Now()
					if output, err := cmd.CombinedOutput(); err != nil {
						b.Fatalf("%s: %v\n%s", line, err, output)
					}
					return time.Since(started)
				}
				client := embedded.Client(stateDir)
				b.Cleanup(func() { _ = client.Close() })
				if store == "redis" {
					server := testenv.Redis(b)
					client, env = server.Client(b), append(env, "CAMEL_REDIS_URL="+server.URL)
				}
				writeLimits(b, filepath.Join(home, "limits.json"), routes/10)
				run("limits apply limits.json")
				populate(b, client, routes)

				for b.Loop() {
					for name, line := range map[string]string{
						"version": "version", "quotas": "quotas", "events": "events", "apply": "limits apply limits.json",
						"acquire": `acquire --provider p --model m --policy {"throttle":{"enabled":true,"maxRequests":99999}}`,
					} {
						times := make([]time.Duration, 15)
						for i := range times {
							times[i] = run(line)
						}
						slices.Sort(times)
						b.ReportMetric(times[len(times)/2].Seconds()*1000, name+"-ms")
					}
				}
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}

func writeLimits(b *testing.B, path string, count int) {
	var limits []policy.Limit
	for i := range count {
		limits = append(limits, policy.Limit{Provider: fmt.Sprint("provider", i), Requests: 1000, ResetsDaily: "UTC"})
	}
	text, err := json.Marshal(map[string]any{"limits": limits})
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		b.Fatal(err)
	}
}

func populate(b *testing.B, client redis.UniversalClient, routes int) {
	c, err := coordinator.New(client, coordinator.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer c.Close()
	for i := range 10 * routes {
		req := coordinator.Request{Provider: fmt.Sprint("provider", i/100), Model: fmt.Sprint("model", i/10), Policy: policy.Auto()}
		permit, err := c.Acquire(b.Context(), req)
		if err != nil {
			b.Fatal(err)
		}
		permit.Report(coordinator.Outcome{Verdict: response.Verdict{Class: response.OK}})
		permit.Release(0)
		c.Record(coordinator.Event{Kind: coordinator.EventPacing, Provider: req.Provider, Model: req.Model})
	}
}
