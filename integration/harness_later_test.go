package integration

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/camel-coord/camel-coord/internal/harnesstest"
	"github.com/camel-coord/camel-coord/internal/testenv"
	"github.com/camel-coord/camel-coord/plugin/dsh"
)

// The shim is laid out as npm would, so this also covers finding the binary in a platform's package.
func TestHarnessOfALaterVersion(t *testing.T) {
	node, home := testenv.Tool(t, "node"), t.TempDir()
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	shim := filepath.Join(home, "node_modules", dsh.Name)
	bin := filepath.Join(shim+"-"+runtime.GOOS+"-"+arch, "bin")
	for _, err := range []error{
		os.CopyFS(shim, dsh.Files), os.MkdirAll(bin, 0o700), os.Symlink(testenv.Binary(t), filepath.Join(bin, "camel-coord")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}

	cmd := testenv.Command(node, filepath.Join(testenv.Root(t), "integration", "testdata", "later-host.mjs"))
	cmd.Env = append(harnesstest.Env(home), "SHIM="+filepath.Join(shim, "index.js"), "CAMEL_STATE_DIR="+testenv.StateDir(t))
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, warning := range []string{
		"does not show its session log", "does not pass failed requests", "/camel set could not be saved",
		"/camel pause could not be saved", "could not be logged", "cannot run",
	} {
		if n := strings.Count(string(output), warning); n != 1 {
			t.Errorf("%q was said %d times, want once:\n%s", warning, n, output)
		}
	}
}
