package harnesstest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/camel-coord/camel-coord/internal/testenv"
)

// Command returns the path of the pinned Harness's dsh.
func Command(t testing.TB) string {
	t.Helper()
	return filepath.Join(testenv.HarnessDir(t), "node_modules", ".bin", "dsh")
}

// Camel runs `camel-coord install` or `uninstall` on a home, and returns what it printed.
func Camel(t testing.TB, home, verb, profile string, args ...string) string {
	t.Helper()
	cmd := testenv.Command(testenv.Binary(t), append([]string{verb, "--profile", profile, "--dsh", Command(t)}, args...)...)
	cmd.Env = Env(home)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("camel-coord %s: %v\n%s", verb, err, output)
	}
	return string(output)
}

var (
	installedMu sync.Mutex
	installed   = map[string]fs.FS{}
)

// NewHome returns a DSH_HOME whose profile has the plugin. The real installer runs
// once for each profile; later homes are copies, with a link in place of the binary.
func NewHome(t testing.TB, profile string) string {
	t.Helper()
	installedMu.Lock()
	defer installedMu.Unlock()
	home := t.TempDir()
	dir := filepath.Join(home, "profiles", profile)
	if files, ok := installed[profile]; ok {
		must(t, os.CopyFS(dir, files))
		return home
	}
	Camel(t, home, "install", profile)
	installed[profile] = snapshot(t, os.DirFS(dir))
	return home
}

func snapshot(t testing.TB, dir fs.FS) fs.FS {
	files := fstest.MapFS{}
	must(t, fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		// pnpm's own records name the home that they were made in.
		if err != nil || entry.IsDir() || strings.HasPrefix(name, "node_modules/.") {
			return err
		}
		file := &fstest.MapFile{Mode: fs.ModeSymlink}
		var target string
		switch {
		case entry.Type() == fs.ModeSymlink:
			target, err = fs.ReadLink(dir, name)
			file.Data = []byte(target)
		case strings.HasPrefix(name, "camel-coord/bin/"):
			file.Data = []byte(testenv.Binary(t))
		default:
			file.Mode = 0o644
			file.Data, err = fs.ReadFile(dir, name)
		}
		files[name] = file
		return err
	}))
	return files
}
