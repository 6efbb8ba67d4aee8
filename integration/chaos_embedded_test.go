//go:build unix

package integration

import (
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/testenv"
	"github.com/camel-coord/camel-coord/policy"
)

// killEmbeddedStore ends the store that the test has started in dir.
func killEmbeddedStore(t *testing.T, dir string) {
	data, err := os.ReadFile(filepath.Join(dir, "store.json"))
	fleetMust(t, err)
	var store struct{ PID int }
	fleetMust(t, json.Unmarshal(data, &store))
	fleetMust(t, syscall.Kill(store.PID, syscall.SIGKILL))
}

// awaitSnapshot returns once a busy store has saved everything up to now. The
// first new file may have been begun earlier, so it takes two.
func awaitSnapshot(t *testing.T, dir string) {
	for range 2 {
		since := time.Now()
		fleetAwait(t, "the store saves", func() bool {
			info, err := os.Stat(filepath.Join(dir, "store.snapshot"))
			return err == nil && info.ModTime().After(since)
		})
	}
}

func TestChaosEmbeddedStoreKilled(t *testing.T) {
	fleetParallel(t)
	dir := testenv.StateDir(t)
	f := chaosFleet(t, onEmbedded(dir))
	f.endure(func() {
		for range shortOrLong(1, 4) {
			killEmbeddedStore(t, dir)
			f.excused += 24 // the last save may be a window old: one refusal for each agent
			f.runFor(shortOrLong(0.0, 2.3))
		}
	})
}

// With the workers dead too, nobody can put anything back: only the snapshot knows.
func TestChaosEmbeddedStoreKeepsLimits(t *testing.T) {
	fleetParallel(t)
	dir := testenv.StateDir(t)
	f := chaosFleet(t, onEmbedded(dir))
	f.job.Policy.Adaptive = policy.Auto().Adaptive
	f.job.Policy.Adaptive.Window = f.limits.Window
	f.declare(policy.Limit{Requests: 1e6, ResetsDaily: "UTC"})
	worker := f.hire(1)[0]
	worker.do("loop 4")
	f.await("a limit is learned", func() bool { return f.provider.Tally().Refused > 0 && len(f.route().Learned) > 0 })
	awaitSnapshot(t, dir)
	worker.kill()
	killEmbeddedStore(t, dir)

	if route := f.route(); len(route.Learned) != 1 || route.Learned[0].Requests == 0 || len(route.Limits) != 1 || route.Limits[0].Used == 0 {
		t.Errorf("after the kill: %+v", route)
	}
}

func TestChaosTwentyProcessesStartTheEmbeddedStore(t *testing.T) {
	fleetParallel(t)
	f := newFleet(t, onEmbedded(testenv.StateDir(t)), fakeprovider.Options{Limits: fakeprovider.Limits{Requests: 12, Window: time.Hour}})
	f.hire(20)
	f.all("send 1")
	f.awaitAccepted(12)
	f.awaitWaiting(8)
	f.wantNoRefusal()
}
