//go:build unix

package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/config"
	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/testenv"
	"github.com/camel-coord/camel-coord/policy"
)

// longRun is set by `make chaos`. Runs are then long enough to measure, and are held
// to targets that need a quiet machine. Otherwise only what load cannot upset is asserted.
var longRun = os.Getenv("CAMEL_TEST_LONG") != ""

func shortOrLong[T any](short, long T) T {
	if longRun {
		return long
	}
	return short
}

// A fleet is worker processes on one store, and the provider that judges them.
type fleet struct {
	t        *testing.T
	provider *fakeprovider.Provider
	limits   fakeprovider.Limits
	job      fleetJob
	// storeEnv is the variable that names the store.
	storeEnv string
	workers  []*fleetWorker
	// excused is how many refusals a fault may cause by making the store forget.
	excused int
}

// newFleet returns a fleet with no workers yet, told the provider's request limit.
func newFleet(t *testing.T, storeEnv string, options fakeprovider.Options) *fleet {
	f := &fleet{t: t, provider: fakeprovider.New(options), limits: options.Limits, storeEnv: storeEnv}
	server := httptest.NewServer(f.provider)
	t.Cleanup(server.Close)
	f.job = fleetJob{ProviderURL: server.URL, Policy: policy.Throttled(f.limits.Requests, f.limits.Window)}
	f.job.Policy.Retry.Enabled = true
	f.job.Policy.Retry.FallbackDelay = f.limits.Window
	f.job.Policy.Retry.MaxLocalDelay = 2 * f.limits.Window
	return f
}

func onRedis(url string) string    { return "CAMEL_REDIS_URL=" + url }
func onEmbedded(dir string) string { return "CAMEL_STATE_DIR=" + dir }

// env is a whole environment, with no config file.
func (f *fleet) env(member string) []string {
	return []string{
		f.storeEnv, "CAMEL_MEMBER=" + member, "HOME=" + f.t.TempDir(),
		"PATH=" + filepath.Dir(testenv.Binary(f.t)), "GORACE=atexit_sleep_ms=0",
	}
}

// hire starts n more workers, each a member of its own, and returns them once they listen.
func (f *fleet) hire(n int) []*fleetWorker {
	first := len(f.workers)
	for i := first; i < first+n; i++ {
		f.job.Seed = uint64(i)
		f.workers = append(f.workers, startFleetWorker(f, fmt.Sprint("member-", i)))
	}
	for _, w := range f.workers[first:] {
		w.do("status")
	}
	return f.workers[first:]
}

func (f *fleet) all(command string) {
	for _, w := range f.workers {
		w.do(command)
	}
}

// awaitAll waits until a condition holds for every worker at once.
func (f *fleet) awaitAll(what string, holds func(fleetStatus) bool) {
	f.t.Helper()
	f.await(what, func() bool {
		for _, w := range f.workers {
			if !holds(w.do("status")) {
				return false
			}
		}
		return true
	})
}

func (f *fleet) awaitIdle() {
	f.t.Helper()
	f.awaitAll("every request is answered", func(s fleetStatus) bool { return s.Pending == 0 })
}

func (f *fleet) awaitHealth(state string) {
	f.t.Helper()
	f.awaitAll("every process's store is "+state, func(s fleetStatus) bool { return s.Health.State == state })
}

// awaitProgress waits until each of the workers has had another answer.
func (f *fleet) awaitProgress(workers ...*fleetWorker) {
	f.t.Helper()
	before := map[*fleetWorker]int{}
	for _, w := range workers {
		before[w] = w.do("status").Done
	}
	for _, w := range workers {
		f.await(w.member+" gets an answer", func() bool { return w.do("status").Done > before[w] })
	}
}

func (f *fleet) await(what string, done func() bool) {
	f.t.Helper()
	fleetAwait(f.t, what, done)
}

// fleetAwait polls state that another process holds.
func fleetAwait(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func fleetMust(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runFor lets real time pass, in the provider's windows.
func (f *fleet) runFor(windows float64) {
	time.Sleep(time.Duration(windows * float64(f.limits.Window)))
}

// cli runs camel-coord on the fleet's store.
func (f *fleet) cli(args ...string) []byte {
	f.t.Helper()
	cmd := testenv.Command(testenv.Binary(f.t), args...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = f.env("observer"), &stderr
	out, err := cmd.Output()
	if err != nil {
		f.t.Fatalf("camel-coord %s: %v\n%s%s", strings.Join(args, " "), err, out, stderr.String())
	}
	return out
}

func (f *fleet) declare(limits ...policy.Limit) {
	f.t.Helper()
	for i := range limits {
		limits[i].Provider = fleetProvider
	}
	data, _ := json.Marshal(map[string]any{"limits": limits})
	file := filepath.Join(f.t.TempDir(), "limits.json")
	fleetMust(f.t, os.WriteFile(file, data, 0o600))
	f.cli("limits", "apply", file)
}

// route is the fleet's route as the store has it, or the zero value.
func (f *fleet) route() coordinator.Route {
	f.t.Helper()
	var quotas coordinator.Quotas
	fleetMust(f.t, json.Unmarshal(f.cli("quotas", "--json"), &quotas))
	if len(quotas.Routes) == 0 {
		return coordinator.Route{}
	}
	return quotas.Routes[0]
}

// fleetCoordinator opens a coordinator in this process.
func fleetCoordinator(t *testing.T, url string) *coordinator.Coordinator {
	t.Helper()
	c, closeStore, err := config.Config{RedisURL: url, Account: "default", Member: "test", Outage: "share"}.Open(coordinator.Options{})
	fleetMust(t, err)
	t.Cleanup(func() { _ = closeStore() })
	return c
}

type fleetWorker struct {
	t       *testing.T
	member  string
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *json.Decoder
	logFile string
}

func startFleetWorker(f *fleet, member string) *fleetWorker {
	t := f.t
	self, err := os.Executable()
	fleetMust(t, err)
	job, _ := json.Marshal(f.job)
	w := &fleetWorker{t: t, member: member, cmd: testenv.Command(self), logFile: filepath.Join(t.TempDir(), "log")}
	w.cmd.Env = append(f.env(member), fleetJobVariable+"="+string(job))

	log, err := os.Create(w.logFile)
	fleetMust(t, err)
	defer log.Close()
	w.cmd.Stderr = log
	w.in, err = w.cmd.StdinPipe()
	fleetMust(t, err)
	out, err := w.cmd.StdoutPipe()
	fleetMust(t, err)
	w.out = json.NewDecoder(out)
	fleetMust(t, w.cmd.Start())
	t.Cleanup(w.stop)
	return w
}

// do gives a command. Any request that has failed so far fails the test.
func (w *fleetWorker) do(command string) (status fleetStatus) {
	w.t.Helper()
	_, _ = fmt.Fprintln(w.in, command)
	if err := w.out.Decode(&status); err != nil {
		w.t.Fatalf("%s has gone: %v", w.member, err)
	}
	if len(status.Failures) > 0 {
		w.t.Fatalf("%s has failed requests: %q", w.member, status.Failures)
	}
	return status
}

func (w *fleetWorker) log() string {
	data, _ := os.ReadFile(w.logFile)
	return strings.TrimSpace(string(data))
}

func (w *fleetWorker) kill() {
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait()
}

// stop cancels the worker's requests, and checks that it then exits cleanly.
func (w *fleetWorker) stop() {
	if w.cmd.ProcessState != nil {
		return
	}
	_ = w.in.Close()
	defer time.AfterFunc(30*time.Second, func() { _ = w.cmd.Process.Kill() }).Stop()
	if err := w.cmd.Wait(); err != nil {
		w.t.Errorf("%s: %v\n%s", w.member, err, w.log())
	} else if w.t.Failed() && w.member == "member-0" {
		w.t.Logf("%s logged:\n%s", w.member, w.log())
	}
}
