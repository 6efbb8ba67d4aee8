package integration

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/harnesstest"
	"github.com/camel-coord/camel-coord/internal/testenv"
)

// contest runs 8 Harness processes against one provider, under each plugin in turn.
// Every delay is scaled as the window is from a minute.
type contest struct {
	*testing.B
	limits fakeprovider.Limits
	// peer is the unpacked dsh-camel package.
	peer string
}

func newContest(b *testing.B, requests int, window time.Duration) contest {
	dir := b.TempDir()
	for _, args := range [][]string{
		{testenv.Tool(b, "npm"), "pack", "dsh-camel@0.2.2", "--ignore-scripts"},
		{"tar", "xzf", "dsh-camel-0.2.2.tgz"},
	} {
		cmd := testenv.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+testenv.Path())
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %v\n%s", args, err, output)
		}
	}
	return contest{b, fakeprovider.Limits{Requests: requests, Window: window}, filepath.Join(dir, "package")}
}

// start gives every process the same pacing, and unlimited retry with any plugin.
func (c contest) start(plugin, pacing string, steps int) (*fakeprovider.Provider, []*harnesstest.Process) {
	provider := fakeprovider.New(fakeprovider.Options{Limits: c.limits, Steps: steps})
	server := httptest.NewServer(provider)
	c.Cleanup(server.Close)
	window := c.limits.Window.Milliseconds()
	config := fmt.Sprintf(`{"defaults":{%s,"retry":{"enabled":true,"fallbackDelayMs":%d,"initialDelayMs":%[2]d,"maxLocalDelayMs":%d}}}`,
		pacing, window, 5*window)
	redisURL := testenv.Redis(c).URL

	options := make([]harnesstest.Options, 8)
	for i := range options {
		o := &options[i]
		o.ProviderURL = server.URL
		o.Retry = harnesstest.Row{"mode": "normal", "backoff": harnesstest.Row{"initialDelayMs": window / 120, "maxDelayMs": window / 6}}
		switch plugin {
		case "camel-coord":
			o.Plugin, o.Config, o.Home = true, config, harnesstest.NewHome(c, "headless")
			o.Env = []string{"CAMEL_REDIS_URL=" + redisURL, fmt.Sprint("CAMEL_MEMBER=member", i)}
		case "dsh-camel":
			// From here it finds the Harness's own packages, as an installed plugin does.
			o.Home = c.TempDir()
			dir := filepath.Join(o.Home, "profiles", "peer")
			if err := os.CopyFS(dir, os.DirFS(c.peer)); err != nil {
				c.Fatal(err)
			}
			o.Patch = []harnesstest.Row{
				harnesstest.Insert("camel", filepath.Join(dir, "lib", "index.js")),
				{"id": "camel", "config": json.RawMessage(config)},
			}
		}
	}
	processes := make([]*harnesstest.Process, len(options))
	for i, o := range options {
		processes[i] = harnesstest.Headless(c, o, "list the files")
	}
	return provider, processes
}

func BenchmarkHarnessOnAKnownLimit(b *testing.B) {
	c := newContest(b, 10, 4*time.Second)
	seconds := map[string]float64{}
	for b.Loop() {
		for _, plugin := range []string{"none", "dsh-camel", "camel-coord"} {
			provider, processes := c.start(plugin, `"throttle":{"enabled":true,"maxRequests":10,"windowMs":4000}`, 8)
			failed := 0
			for _, p := range processes {
				if !strings.Contains(p.Wait(b).Stdout, fakeprovider.FinalText) {
					failed++
				}
			}
			seconds[plugin] = time.Since(provider.Arrivals()[0].At).Seconds()
			tally := provider.Tally()
			b.Logf("%-11s %3d accepted, %3d refused, %d of 8 tasks failed, %.1f s",
				plugin, tally.Accepted, tally.Refused, failed, seconds[plugin])
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(seconds["camel-coord"]/seconds["dsh-camel"], "time-ratio")
}

func BenchmarkHarnessOnAnUnknownLimit(b *testing.B) {
	const windows, limit, window = 30, 20, 4 * time.Second
	c := newContest(b, limit, window)
	refusals := map[string]float64{}
	for b.Loop() {
		for plugin, strategy := range map[string]string{"dsh-camel": "", "camel-coord": `,"strategy":"measured"`} {
			provider, processes := c.start(plugin, `"adaptive":{"enabled":true,"windowMs":4000`+strategy+`}`, 100_000)
			if err := provider.Await(b.Context(), func(calls []fakeprovider.Call) bool { return len(calls) > 0 }); err != nil {
				b.Fatal(err)
			}
			from := provider.Arrivals()[0].At
			time.Sleep(time.Until(from.Add(windows * window)))
			failed := 0
			for _, p := range processes {
				if p.Output().Closed {
					failed++
				}
				p.Signal(syscall.SIGKILL)
			}
			tally := provider.TallyBetween(from, from.Add(windows*window))
			refusals[plugin] = float64(tally.Refused)
			b.Logf("%-11s %3d accepted (%.1f%% of the quota), %3d refused, %d of 8 tasks failed",
				plugin, tally.Accepted, 100*float64(tally.Accepted)/(windows*limit), tally.Refused, failed)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(refusals["camel-coord"]/refusals["dsh-camel"], "refusal-ratio")
}
