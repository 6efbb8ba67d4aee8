package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/config"
	"github.com/camel-coord/camel-coord/internal/testenv"
	"github.com/camel-coord/camel-coord/policy"
)

// The scripts in testdata/store run on both stores, each with an account of its own.
func TestCommandsOnEachStore(t *testing.T) {
	t.Run("embedded", func(t *testing.T) { runScripts(t, "testdata/store", "CAMEL_STATE_DIR="+testenv.StateDir(t)) })
	t.Run("redis", func(t *testing.T) { runScripts(t, "testdata/store", "CAMEL_REDIS_URL="+testenv.Redis(t).URL) })
}

func TestCommandLine(t *testing.T) {
	runScripts(t, "testdata/usage", "NOBODY="+testenv.FreeAddr(t), "CAMEL_STATE_DIR="+testenv.StateDir(t))
}

func runScripts(t *testing.T, dir string, vars ...string) {
	path := filepath.Dir(testenv.Binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	testscript.Run(t, testscript.Params{
		Dir:      dir,
		Deadline: time.Now().Add(2 * time.Minute),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, vars...)
			env.Setenv("PATH", path)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("CAMEL_ACCOUNT", filepath.Base(env.WorkDir))
			env.Setenv("CAMEL_MEMBER", "ana")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "refused": refused, "write": write},
	})
}

// exits CODE ARGS... runs camel-coord, and requires that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("camel-coord", args[1:]...)
	if err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// write FILE TEXT is for files that hold a variable's value, which an archive cannot.
func write(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(args[1]), 0o600))
}

// refused PROVIDER MODEL HOST plays a teammate on the preset adaptive who is told to wait ten minutes.
func refused(ts *testscript.TestScript, _ bool, args []string) {
	cfg := config.Config{
		RedisURL: ts.Getenv("CAMEL_REDIS_URL"), StateDir: ts.Getenv("CAMEL_STATE_DIR"),
		Account: ts.Getenv("CAMEL_ACCOUNT"), Member: "bo", Outage: "wait",
	}
	coord, closeAll, err := cfg.Open(coordinator.Options{})
	ts.Check(err)
	adaptive, _ := policy.Preset("adaptive")
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	permit, err := coord.Acquire(ctx, coordinator.Request{Provider: args[0], Model: args[1], Task: "t-bo", Policy: policy.Layers{adaptive}.For("", "")})
	ts.Check(err)
	permit.Report(coordinator.Outcome{Verdict: response.Verdict{Class: response.Rate, Wait: 10 * time.Minute, HasWait: true}, Host: args[2]})
	permit.Release(0)
	ts.Check(closeAll())
}
