package integration

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/harnesstest"
	"github.com/camel-coord/camel-coord/internal/telemetry/otlptest"
	"github.com/camel-coord/camel-coord/internal/testenv"
)

func runFourHarnesses(t *testing.T, provider *fakeprovider.Provider, options harnesstest.Options) (stderr string) {
	options.ProviderURL, options.Plugin = serveOnLoopback(t, provider), true
	var processes []*harnesstest.Process
	for range 4 {
		processes = append(processes, harnesstest.Headless(t, options, "look around"))
	}
	for _, process := range processes {
		stderr += process.Succeeds(t, fakeprovider.FinalText).Stderr
	}
	t.Logf("%+v", provider.Tally())
	return stderr
}

var tenPerFourSeconds = fakeprovider.Options{Steps: 8, Limits: fakeprovider.Limits{Requests: 10, Window: 4 * time.Second}}

func TestHarnessProcessesShareAKnownLimit(t *testing.T) {
	share := func(t *testing.T, adapter harnesstest.Adapter, store string) {
		provider := fakeprovider.New(tenPerFourSeconds)
		runFourHarnesses(t, provider, harnesstest.Options{
			Adapter: adapter, Env: []string{store},
			Config: `{"defaults":{"throttle":{"enabled":true,"maxRequests":10,"windowMs":4000}}}`,
		})
		// Titles go last, so a task may end before its title has had a turn.
		if tally := provider.Tally(); tally.Refused > 0 || tally.Accepted < 4*8 {
			t.Errorf("%+v, want 32 steps and no refusal", tally)
		}
	}
	t.Run("redis", func(t *testing.T) { share(t, harnesstest.DeepSeek, "CAMEL_REDIS_URL="+testenv.Redis(t).URL) })
	t.Run("embedded", func(t *testing.T) { share(t, harnesstest.PiAI, "CAMEL_STATE_DIR="+testenv.StateDir(t)) })
}

func TestHarnessProcessesLearnALimit(t *testing.T) {
	provider := fakeprovider.New(fakeprovider.Options{Steps: 5, Limits: fakeprovider.Limits{Requests: 6, Window: 3 * time.Second}})
	stderr := runFourHarnesses(t, provider, harnesstest.Options{
		Adapter: harnesstest.PiAI,
		Env:     []string{"CAMEL_POLICY=auto", "CAMEL_STATE_DIR=" + testenv.StateDir(t)},
		Config:  `{"defaults":{"adaptive":{"windowMs":3000},"retry":{"fallbackDelayMs":3000,"initialDelayMs":3000}}}`,
	})
	// Each process can have a step and a title in flight when the limit is first met.
	if tally := provider.Tally(); tally.Refused == 0 || tally.Refused > 10 {
		t.Errorf("%+v, want a few refusals", tally)
	}
	wantWords(t, stderr, "The limit of mock/m1 went from")
}

// startWaitingHarness starts a task whose second step waits for an hour.
func startWaitingHarness(t testing.TB, adapter harnesstest.Adapter, env ...string) (*harnesstest.Process, *fakeprovider.Provider) {
	provider := fakeprovider.New(fakeprovider.Options{Steps: 2})
	process := harnesstest.Headless(t, harnesstest.Options{
		ProviderURL: serveOnLoopback(t, provider), Adapter: adapter, Plugin: true,
		Env: append(env, "CAMEL_POLICY="+oneAnHour), Patch: []harnesstest.Row{noTitles},
	}, "look around")
	process.Await(t, "the wait", func(o harnesstest.Output) bool { return len(o.Events) > 0 && isWaitNote(o.Events[len(o.Events)-1]) })
	return process, provider
}

func TestHarnessSignalsEndAWait(t *testing.T) {
	onBothAdapters(t, func(t *testing.T, adapter harnesstest.Adapter) {
		for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGKILL} {
			collector := otlptest.Start(t)
			process, provider := startWaitingHarness(t, adapter, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
			process.Signal(signal)
			process.Wait(t) // for the child too
			if calls := provider.Calls(); len(calls) != 1 {
				t.Errorf("%v: the provider got %d requests, want only the first step", signal, len(calls))
			}
			if spans := collector.Spans(); len(spans) != 1 || otlptest.Attribute(spans[0].Attributes, "camel.outcome") != "cancelled" {
				t.Errorf("%v: the child flushed %v, want the span of the cancelled wait", signal, spans)
			}
		}
	})
}

func TestHarnessWaitsAreTraced(t *testing.T) {
	collector := otlptest.Start(t)
	provider := fakeprovider.New(fakeprovider.Options{Steps: 2})
	provider.Enqueue(&fakeprovider.Answer{Status: 429, Body: `{"error":{"message":"Quota exceeded for requests per minute."}}`})
	harnesstest.Headless(t, harnesstest.Options{
		ProviderURL: serveOnLoopback(t, provider), Plugin: true, Patch: []harnesstest.Row{noTitles},
		Env:    []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL},
		Config: `{"defaults":{"throttle":{"enabled":true,"maxRequests":1,"windowMs":3000},"retry":{"enabled":true,"fallbackDelayMs":4500}}}`,
	}, "a private prompt").Succeeds(t, fakeprovider.FinalText)

	// Each wait fills the time between two requests, but for the Harness's own work.
	const slack = 2 * time.Second
	spans, calls := collector.Spans(), provider.Calls()
	if len(spans) != 2 || len(calls) != 3 {
		t.Fatalf("%d requests and the spans %v, want a retry and a pacing wait", len(calls), spans)
	}
	for i, reason := range []string{"retry", "pacing"} {
		span, due := spans[i], []time.Duration{4500 * time.Millisecond, 3 * time.Second}[i]
		start, end := time.Unix(0, int64(span.StartTimeUnixNano)), time.Unix(0, int64(span.EndTimeUnixNano))
		if otlptest.Attribute(span.Attributes, "camel.reason") != reason || !strings.HasPrefix(otlptest.Attribute(span.Attributes, "camel.task"), "session-") ||
			start.Before(calls[i].At) || end.After(calls[i+1].At) || end.Sub(calls[i].At) < due || end.Sub(start) < due-slack {
			t.Errorf("the %s wait between %v and %v has the span %v", reason, calls[i].At, calls[i+1].At, span)
		}
	}
	if text := collector.Text(); strings.Contains(text, "private prompt") || strings.Contains(text, harnesstest.APIKey) {
		t.Error("a prompt or a key was exported")
	}
}

func TestHarnessStartUp(t *testing.T) {
	options := harnesstest.Options{ProviderURL: serveOnLoopback(t, fakeprovider.New(fakeprovider.Options{})), Plugin: true}
	concurrently(t, map[string]func(*testing.T){
		"with nothing enabled it is silent and opens no connection": func(t *testing.T) {
			store, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer store.Close()
			var dialled atomic.Bool
			go func() {
				_, err := store.Accept()
				dialled.Store(err == nil)
			}()
			options := options
			options.Env = []string{"CAMEL_REDIS_URL=redis://" + store.Addr().String()}
			output := harnesstest.Headless(t, options, "hello").Succeeds(t, fakeprovider.FinalText)
			if output.Stderr != "" || dialled.Load() {
				t.Errorf("dialled: %v; stderr: %q", dialled.Load(), output.Stderr)
			}
		},
		"it uses the store that install saved, and not the installer": func(t *testing.T) {
			options, store := options, testenv.Redis(t)
			options.Home, options.Env = t.TempDir(), []string{"CAMEL_POLICY=auto"}
			installer := filepath.Join(t.TempDir(), "camel-coord")
			if err := testenv.Command("cp", testenv.Binary(t), installer).Run(); err != nil {
				t.Fatal(err)
			}
			install := testenv.Command(installer, "install", "--profile", "headless", "--dsh", harnesstest.Command(t), "--redis", store.URL, "--account", "ours")
			install.Env = harnesstest.Env(options.Home)
			if output, err := install.CombinedOutput(); err != nil || os.Remove(installer) != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			harnesstest.Headless(t, options, "hello").Succeeds(t, fakeprovider.FinalText)
			if keys := store.Client(t).Keys(t.Context(), "*ours*").Val(); len(keys) == 0 {
				t.Error("the account has no keys in that Redis")
			}
		},
		"a bad setting stops the boot": func(t *testing.T) {
			options := options
			options.Config = `{"defaults":{"throttle":{"maxRequests":0}}}`
			process := harnesstest.Headless(t, options, "hello")
			wantWords(t, process.Wait(t).Stderr, "throttle.maxRequests")
			if process.ExitCode() == 0 {
				t.Error("the Harness exited with 0")
			}
		},
		"without its binary the task goes on": func(t *testing.T) {
			options := options
			options.Home, options.Env = harnesstest.NewHome(t, "headless"), []string{"CAMEL_POLICY=auto"}
			if err := os.RemoveAll(filepath.Join(options.Home, "profiles", "headless", "camel-coord", "bin")); err != nil {
				t.Fatal(err)
			}
			output := harnesstest.Headless(t, options, "hello").Succeeds(t, fakeprovider.FinalText)
			if strings.Count(output.Stderr, "\n") != 1 || !strings.Contains(output.Stderr, "cannot run") {
				t.Errorf("stderr is %q, want one warning", output.Stderr)
			}
		},
	})
}
