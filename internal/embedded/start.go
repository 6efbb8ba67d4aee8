package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// startPatience is how long a client waits for another that is starting the
// store, and that may have been suspended.
const startPatience = time.Second

// start returns once a store, started by anyone, is listening or about to.
func (f folder) start(ctx context.Context) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	// Taking turns only saves starting processes in vain: lockFile picks the store.
	turn := flock.New(f.path(startFile))
	defer turn.Close()
	patience, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	_, _ = turn.TryLockContext(patience, pollInterval)
	if running, err := f.running(); err != nil || running {
		return err
	}

	cmd, err := f.spawn()
	if err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for sleep(ctx, pollInterval) {
		select {
		case err := <-exited:
			return f.failure(err)
		default:
		}
		if a, err := f.address(); err == nil && a.PID == cmd.Process.Pid {
			return nil
		}
	}
	return fmt.Errorf("it is still starting: %w", ctx.Err())
}

func (f folder) spawn() (*exec.Cmd, error) {
	program, err := findProgram()
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(string(f))
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(f.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	// The store outlives its starter, so it gets none of that one's API keys,
	// terminal, pipes or working folder.
	cmd := &exec.Cmd{
		Path:        program,
		Args:        []string{"camel-coord", "store", dir},
		Env:         []string{},
		Dir:         filepath.VolumeName(dir) + string(filepath.Separator),
		Stderr:      log,
		SysProcAttr: detached(),
	}
	return cmd, cmd.Start()
}

// failure explains a store's early exit. It is nil if another store won the folder.
func (f folder) failure(exit error) error {
	if exit == nil {
		return nil
	}
	log, _ := os.ReadFile(f.path(logFile))
	if reason, _, _ := strings.Cut(string(log), "\n"); reason != "" {
		return errors.New(strings.TrimPrefix(reason, "camel-coord: "))
	}
	return fmt.Errorf("it ended as it started: %w", exit)
}

// findProgram returns a camel-coord to run: this very program, unless that is
// something else, such as a test.
func findProgram() (string, error) {
	candidates := []string{"camel-coord"}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasSuffix(info.Path, "/cmd/camel-coord") {
		self, _ := os.Executable()
		// Linux can still run a program whose file has been deleted.
		candidates = []string{self, "/proc/self/exe", "camel-coord"}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", errors.New("starting it needs camel-coord on PATH")
}
