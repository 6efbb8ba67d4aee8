// Package testenv gives tests the real programs that they run against.
//
// A test that needs a missing program skips and names it. Under `make test`,
// which installs them all and sets CAMEL_TEST_STRICT, it fails instead.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// toolsDir is the folder that scripts/tools.sh fills.
var toolsDir = func() string {
	if dir := os.Getenv("CAMEL_TOOLS_DIR"); dir != "" {
		return dir
	}
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache")
	}
	return filepath.Join(cache, "camel-coord", "tools")
}()

// Tool returns the path of a program, from `make tools` or else from PATH: node,
// npm, pnpm, chromium, docker-compose, redis-server, redis-server-7, valkey-server.
func Tool(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{filepath.Join(toolsDir, "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	missing(t, name)
	return ""
}

// Path returns a PATH that finds the tools first. Child processes need it, since
// pnpm and the Harness look for node and for each other there.
func Path() string {
	return filepath.Join(toolsDir, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
}

// HarnessDir returns the folder whose node_modules holds the pinned Harness.
func HarnessDir(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(toolsDir, "harness")
	if _, err := os.Stat(filepath.Join(dir, "installed.yaml")); err != nil {
		missing(t, "DeepSeek Harness")
	}
	return dir
}

func missing(t testing.TB, name string) {
	t.Helper()
	if os.Getenv("CAMEL_TEST_STRICT") != "" {
		t.Fatalf("needs %s, which `make tools` should have put in %s", name, toolsDir)
	}
	t.Skipf("needs %s: run `make tools`", name)
}
