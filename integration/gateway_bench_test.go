package integration

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/testenv"
)

// BenchmarkGatewayFirstByte sends each request directly and then through a real
// gateway process, and reports the median times to the answer's first byte.
func BenchmarkGatewayFirstByte(b *testing.B) {
	upstream := gatewayUpstream(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"Hi"}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		_, _ = io.WriteString(w, `data: {"choices":[],"usage":{"total_tokens":9}}`+"\n\ndata: [DONE]\n\n")
	}))
	const message = `{"role":"user","content":"Read the file \"main.go\", and say in a few words what it does, and why.\n"},`
	for _, store := range []struct{ name, url string }{{"redis", testenv.Redis(b).URL}, {"embedded", ""}} {
		gateway := startGateway(b, []string{"CAMEL_REDIS_URL=" + store.url, gatewayThrottle(1_000_000, time.Second)}, "--upstream", "p="+upstream)
		for _, size := range []struct {
			name  string
			bytes int
		}{{"1KB", 1 << 10}, {"32KB", 32 << 10}, {"4MB", 4 << 20}} {
			body := `{"messages":[` + strings.Repeat(message, size.bytes/len(message)) + `{}],"model":"m","stream":true}`
			b.Run(store.name+"/"+size.name, func(b *testing.B) {
				var direct, through []time.Duration
				for b.Loop() {
					for range 500 {
						direct = append(direct, gatewayFirstByte(b, upstream, body))
						through = append(through, gatewayFirstByte(b, gateway.url+"/p", body))
					}
				}
				median := func(times []time.Duration) float64 {
					slices.Sort(times)
					return times[len(times)/2].Seconds() * 1000
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(median(direct), "direct-p50-ms")
				b.ReportMetric(median(through)-median(direct), "added-p50-ms")
			})
		}
	}
}

func gatewayFirstByte(b *testing.B, base, body string) time.Duration {
	start := time.Now()
	resp, err := http.Post(base+"/chat/completions", "application/json", strings.NewReader(body))
	if err != nil {
		b.Fatal(err)
	}
	defer resp.Body.Close()
	if _, err := io.ReadFull(resp.Body, make([]byte, 1)); err != nil || resp.StatusCode != http.StatusOK {
		b.Fatal(resp.Status, err)
	}
	took := time.Since(start)
	_, _ = io.Copy(io.Discard, resp.Body)
	return took
}
