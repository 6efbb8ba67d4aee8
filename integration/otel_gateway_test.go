package integration

import (
	"context"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/telemetry/otlptest"
	"github.com/camel-coord/camel-coord/internal/testenv"
)

func TestOtelGatewayWaitsJoinTheCallersTraceAndHoldNoSecret(t *testing.T) {
	const (
		traceID, parentID = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
		key, token        = "sk-a-provider-key", "a-token-of-enough-length"
	)
	provider := fakeprovider.New(fakeprovider.Options{})
	provider.Enqueue(&fakeprovider.Answer{
		Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}},
		Body: fmt.Sprintf(`{"error":{"message":"Rate limit reached for %s on: %s"}}`, key, gatewayPrompt),
	})
	// The append-only file keeps every write, even of values that are gone by the end.
	receiver, store := otlptest.Start(t), testenv.Redis(t, "--appendonly", "yes", "--appendfsync", "always")
	gateway := startGateway(t, []string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + receiver.URL, "CAMEL_REDIS_URL=" + store.URL, "CAMEL_GATEWAY_TOKEN=" + token,
		gatewayThrottle(1, time.Minute),
	}, "--upstream", "p="+gatewayUpstream(t, provider))
	path, header := "/p/chat/completions?key="+key, []string{
		"Authorization", "Bearer " + key, "X-Camel-Token", token, "X-Camel-Member", "script",
		"Traceparent", "00-" + traceID + "-" + parentID + "-01",
	}

	gateway.must(t, path, gatewayChat("m"), header...) // refused once
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	go gateway.call(ctx, path, gatewayChat("m"), header...) //nolint:errcheck // it is cancelled
	gateway.await(t, "/", "1 waiting", header...)
	hangUp()
	gateway.await(t, "/metrics", `camel_outcome="cancelled"`, header...)
	seen := map[string]string{"/metrics": gateway.must(t, "/metrics", "", header...), "the page": gateway.must(t, "/", "", header...)}
	seen["the log"] = gateway.stop()
	seen["the telemetry"] = receiver.Text()

	var waits []string
	for _, span := range receiver.Spans() {
		attribute := func(name string) string { return otlptest.Attribute(span.GetAttributes(), "camel."+name) }
		waits = append(waits, attribute("reason")+" "+attribute("outcome"))
		if hex.EncodeToString(span.GetTraceId()) != traceID || hex.EncodeToString(span.GetParentSpanId()) != parentID || attribute("member") != "script" {
			t.Errorf("a span is not the caller's: %v", span)
		}
		if length := time.Duration(span.GetEndTimeUnixNano() - span.GetStartTimeUnixNano()); attribute("reason") == "retry" && length < time.Second {
			t.Errorf("the retry's span lasts %s, want the stated second", length)
		}
	}
	if len(waits) < 2 || !strings.HasPrefix(waits[0], "retry") || !slices.Contains(waits, "pacing cancelled") {
		t.Errorf("the spans are %q", waits)
	}
	if points := receiver.Metrics()["camel.grants"].GetSum().GetDataPoints(); len(points) != 1 || points[0].GetAsInt() != 2 {
		t.Errorf("the grants are %v, want 2", points)
	}

	files, _ := filepath.Glob(filepath.Join(store.Dir, "appendonlydir", "*.aof"))
	for _, file := range files {
		written, _ := os.ReadFile(file)
		seen["the store"] += string(written)
	}
	if !strings.Contains(seen["the store"], "script") {
		t.Fatal("the store's writes were not captured")
	}
	for where, text := range seen {
		for _, secret := range []string{key, token, gatewayPrompt} {
			if strings.Contains(text, secret) {
				t.Errorf("%s holds %s", where, secret)
			}
		}
	}
}
