package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Tests change their folder and environment; the Go tool must see neither change.
var (
	startDir, _ = os.Getwd()
	startEnv    = os.Environ()
)

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := root()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Binary returns the path of camel-coord, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var root = sync.OnceValues(func() (string, error) {
	goMod, err := goTool("env", "GOMOD")
	return filepath.Dir(goMod), err
})

// All test packages build to one path, so only the first pays for linking.
var binary = sync.OnceValues(func() (string, error) {
	top, err := root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(top, "bin", "test")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	path := filepath.Join(dir, "camel-coord")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	_, err = goTool("build", "-o", path, filepath.Join(top, "cmd", "camel-coord"))
	return path, err
})

func goTool(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = startDir, startEnv, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}
