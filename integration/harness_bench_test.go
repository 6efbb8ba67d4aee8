package integration

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/harnesstest"
	"github.com/camel-coord/camel-coord/internal/telemetry/otlptest"
	"github.com/camel-coord/camel-coord/internal/testenv"
)

// These benchmarks take their own samples, since one iteration boots a Harness.

func reportMillis(b *testing.B, name string, samples []time.Duration) {
	slices.Sort(samples)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(samples[len(samples)/2].Seconds()*1000, name+"p50-ms")
	b.ReportMetric(samples[len(samples)*9/10].Seconds()*1000, name+"p90-ms")
}

// BenchmarkHarnessCall times a model call in a real Harness, without and with the
// plugin. The adapter is cut off, so that the difference is not lost in its noise.
func BenchmarkHarnessCall(b *testing.B) {
	session := func(b *testing.B, plugin bool, env ...string) *scene {
		st := newStage(b, harnesstest.DeepSeek)
		st.options.Plugin, st.options.Env = plugin, append(st.options.Env, env...)
		st.web = harnesstest.StartWeb(b, st.options)
		s := st.scene(b, harnesstest.Model)
		s.Run("start")
		return s
	}
	measure := func(b *testing.B, s *scene, args harnesstest.Row) []time.Duration {
		const warmUp, count = 50, 350
		var samples []time.Duration
		args["count"] = count
		s.Session = s.web.Session(b, s.ID)
		s.probe("time", args, &samples)
		return slices.Sorted(slices.Values(samples[warmUp:]))
	}
	const policy = `CAMEL_POLICY={"throttle":{"enabled":true,"maxRequests":1000000},"retry":{"enabled":true}}`
	bare, redis, embedded, idle := session(b, false), session(b, true, policy), session(b, true, policy, "CAMEL_REDIS_URL="), session(b, true)

	for _, c := range []struct {
		name          string
		with          *scene
		bytes, events int
	}{
		{name: "nothing-enabled/32KB", with: idle, bytes: 32 << 10},
		{name: "embedded/32KB", with: embedded, bytes: 32 << 10},
		{name: "embedded/4MB", with: embedded, bytes: 4 << 20},
		{name: "redis/32KB", with: redis, bytes: 32 << 10},
		{name: "redis/4MB", with: redis, bytes: 4 << 20},
		{name: "redis/100-events", with: redis, bytes: 32 << 10, events: 100},
		{name: "redis/100000-events", with: redis, bytes: 32 << 10, events: 100_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			var medians []time.Duration
			for i, s := range []*scene{bare, c.with} {
				s.probe("pad", harnesstest.Row{"events": c.events}, nil)
				samples := measure(b, s, harnesstest.Row{"promptBytes": c.bytes})
				reportMillis(b, []string{"without-", "with-"}[i], samples)
				medians = append(medians, samples[len(samples)/2])
			}
			b.ReportMetric((medians[1]-medians[0]).Seconds()*1000, "added-p50-ms")
		})
	}
}

// BenchmarkHarnessEndWait times how long a pacing wait outlives what should end it:
// until the turn has ended, the request has reached the provider, or the wait's span has ended.
func BenchmarkHarnessEndWait(b *testing.B) {
	const count = 10
	var models []string
	for i := range 4 * count {
		models = append(models, fmt.Sprint("m-", i))
	}
	st := newStage(b, harnesstest.DeepSeek, models...)
	st.web = harnesstest.StartWeb(b, st.options)
	sent := func(s *scene) time.Time {
		s.Completes()
		return s.wantCalls(2)[1].At
	}
	ending := func(name string, end func(*scene) time.Time) {
		b.Run(name, func(b *testing.B) {
			var samples []time.Duration
			for range count {
				if name == "disposal" {
					st.web = harnesstest.StartWeb(b, st.options)
				}
				s := st.scene(b, models[0])
				models = models[1:]
				s.startPacingWait()
				start := time.Now()
				samples = append(samples, end(s).Sub(start))
			}
			reportMillis(b, "", samples)
		})
	}
	ending("cancel", func(s *scene) time.Time { s.Cancel(); s.TurnEnd(); return time.Now() })
	ending("off", func(s *scene) time.Time { s.Command("/camel off"); return sent(s) })
	ending("pause", func(s *scene) time.Time { s.Command("/camel pause"); return sent(s) })
	ending("disposal", func(s *scene) time.Time { s.probe("dispose", nil, nil); return sent(s) })

	b.Run("SIGINT", func(b *testing.B) {
		var ends, exits []time.Duration
		for range count {
			collector := otlptest.Start(b)
			process, _ := startWaitingHarness(b, harnesstest.DeepSeek, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
			start := time.Now()
			process.Signal(os.Interrupt)
			process.Wait(b)
			exits = append(exits, time.Since(start))
			ends = append(ends, time.Unix(0, int64(collector.Spans()[0].EndTimeUnixNano)).Sub(start))
		}
		reportMillis(b, "", ends)
		reportMillis(b, "exit-", exits)
	})
}

// BenchmarkHarnessChild measures the child alone: until it answers the shim, and
// its memory and idle CPU after it has paced a call. It needs Linux's /proc.
func BenchmarkHarnessChild(b *testing.B) {
	env := append(harnesstest.Env(b.TempDir()), "CAMEL_POLICY=auto", "CAMEL_REDIS_URL="+testenv.Redis(b).URL)
	binary := testenv.Binary(b)
	const count, idle = 20, 10 * time.Second
	var starts []time.Duration
	for i := range count {
		cmd := testenv.Command(binary, "plugin")
		cmd.Env = env
		stdin, _ := cmd.StdinPipe()
		stdout, _ := cmd.StdoutPipe()
		replies := bufio.NewScanner(stdout)
		call := func(id int, method, params string) {
			fmt.Fprintf(stdin, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
			if !replies.Scan() || !strings.Contains(replies.Text(), `"result":{`) {
				b.Fatalf("%s: %s", method, replies.Text())
			}
		}
		start := time.Now()
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		call(0, "start", `{"protocol":1}`)
		starts = append(starts, time.Since(start))

		if i == count-1 {
			call(1, "admit", `{"provider":"p","model":"m"}`)
			_, _ = io.WriteString(stdin, `{"jsonrpc":"2.0","method":"ended","params":{"call":1}}`+"\n")
			time.Sleep(2 * time.Second)
			before := childCPU(b, cmd.Process.Pid)
			time.Sleep(idle)
			b.ReportMetric((childCPU(b, cmd.Process.Pid)-before).Seconds()*1000/idle.Seconds(), "idle-cpu-ms/s")
			b.ReportMetric(childMegabytes(b, cmd.Process.Pid, "VmRSS"), "resident-MB")
			b.ReportMetric(childMegabytes(b, cmd.Process.Pid, "RssAnon"), "private-MB")
		}
		stdin.Close()
		if err := cmd.Wait(); err != nil {
			b.Fatal(err)
		}
	}
	reportMillis(b, "ready-", starts)
}

func childCPU(b *testing.B, pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if len(threads) == 0 {
		b.Skip("needs /proc")
	}
	for _, thread := range threads {
		var running time.Duration
		data, _ := os.ReadFile(thread)
		if _, err := fmt.Sscan(string(data), &running); err != nil {
			b.Fatal(err)
		}
		total += running
	}
	return total
}

func childMegabytes(b *testing.B, pid int, field string) float64 {
	var kilobytes float64
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(data), field+":")
	if _, err := fmt.Sscan(rest, &kilobytes); err != nil {
		b.Fatal(err)
	}
	return kilobytes / 1024
}
