//go:build unix

package embedded_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/internal/embedded"
	"github.com/camel-coord/camel-coord/internal/testenv"
)

// stateDir returns a folder that does not exist yet, with camel-coord on PATH to serve it.
func stateDir(t *testing.T) string {
	t.Setenv("PATH", filepath.Dir(testenv.Binary(t)))
	dir := testenv.StateDir(t)
	must(t, os.Remove(dir))
	return dir
}

func connect(t *testing.T, dir string) redis.UniversalClient {
	client := embedded.Client(dir)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type address struct {
	Addr string
	PID  int
}

func published(t *testing.T, dir string) (store address) {
	data, err := os.ReadFile(filepath.Join(dir, "store.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &store))
	return store
}

func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func TestTwentyStartersGetOneStore(t *testing.T) {
	dir := stateDir(t)
	var starters sync.WaitGroup
	for range 20 {
		client := connect(t, dir)
		starters.Go(func() {
			if err := client.Incr(t.Context(), "n").Err(); err != nil {
				t.Error(err)
			}
		})
	}
	starters.Wait()
	if n := connect(t, dir).Get(t.Context(), "n").Val(); n != "20" {
		t.Errorf("the store saw %s of them", n)
	}
}

func TestTheStoreIsDetachedAndPrivate(t *testing.T) {
	dir := stateDir(t)
	t.Setenv("SOME_API_KEY", "secret")
	must(t, connect(t, dir).Set(t.Context(), "k", "v", 0).Err())

	pid := published(t, dir).PID
	if group, err := syscall.Getpgid(pid); group != pid {
		t.Errorf("store %d is in process group %d (%v), where Ctrl-C would reach it", pid, group, err)
	}
	if runtime.GOOS == "linux" {
		if env, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); len(env) > 0 || err != nil {
			t.Errorf("it has %d bytes of environment, %v", len(env), err)
		}
	}
	until(t, "a save", func() bool { _, err := os.Stat(filepath.Join(dir, "store.snapshot")); return err == nil })
	for _, name := range []string{".", "store.json", "store.snapshot"} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}

func TestAKilledStoreIsReplacedWithItsKeys(t *testing.T) {
	dir, ctx := stateDir(t), t.Context()
	client := connect(t, dir)
	must(t, client.Set(ctx, "k", "v", 0).Err())
	until(t, "a save", func() bool { _, err := os.Stat(filepath.Join(dir, "store.snapshot")); return err == nil })

	killed := published(t, dir)
	must(t, syscall.Kill(killed.PID, syscall.SIGKILL))
	until(t, "its death", func() bool { return syscall.Kill(killed.PID, 0) != nil })
	// A program that never answers now has its port.
	squatter, err := net.Listen("tcp", killed.Addr)
	must(t, err)
	defer squatter.Close()

	until(t, "an answer", func() bool { return client.Ping(ctx).Err() == nil })
	if got := client.Get(ctx, "k").Val(); got != "v" {
		t.Errorf("k = %q", got)
	}
}

func TestAFrozenStoreFailsCallsAndIsNotDoubled(t *testing.T) {
	dir := stateDir(t)
	must(t, connect(t, dir).Ping(t.Context()).Err())
	frozen := published(t, dir)
	must(t, syscall.Kill(frozen.PID, syscall.SIGSTOP))
	defer func() { must(t, syscall.Kill(frozen.PID, syscall.SIGCONT)) }()

	until(t, "a failed call", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		return connect(t, dir).Ping(ctx).Err() != nil
	})
	if now := published(t, dir); now != frozen {
		t.Errorf("store %v replaced %v", now, frozen)
	}
}

func TestAFailureToStartSaysWhy(t *testing.T) {
	for want, prepare := range map[string]func(t *testing.T, dir string){
		"needs camel-coord on PATH": func(t *testing.T, _ string) { t.Setenv("PATH", "") },
		"written by a newer camel-coord": func(t *testing.T, dir string) {
			must(t, os.WriteFile(filepath.Join(dir, "store.snapshot"), []byte("camel-coord snapshot 9\n"), 0o600))
		},
		"store.snapshot is damaged": func(t *testing.T, dir string) {
			must(t, os.WriteFile(filepath.Join(dir, "store.snapshot"), nil, 0o600))
		},
	} {
		t.Run(want, func(t *testing.T) {
			dir := stateDir(t)
			must(t, os.Mkdir(dir, 0o700))
			prepare(t, dir)
			err := connect(t, dir).Ping(t.Context()).Err()
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
				t.Errorf("got %v", err)
			}
		})
	}
}
