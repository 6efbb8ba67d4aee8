package integration

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/harnesstest"
	"github.com/camel-coord/camel-coord/internal/testenv"
)

func TestPackageInstallsFromTheTarballs(t *testing.T) {
	dsh, dist, homes := harnesstest.Command(t), t.TempDir(), []string{t.TempDir(), t.TempDir()}
	packageRun(t, testenv.Root(t), nil, "go", "run", "./scripts/dist", "-host", "-out", dist)

	sums, err := os.ReadFile(filepath.Join(dist, "SHA256SUMS"))
	if err != nil {
		t.Fatal(err)
	}
	tarballs, _ := filepath.Glob(filepath.Join(dist, "*.tgz"))
	archives, _ := filepath.Glob(filepath.Join(dist, "camel-coord_*"))
	if len(tarballs) != 2 || len(archives) != 1 {
		t.Fatalf("built %v and %v", tarballs, archives)
	}
	for _, file := range append(archives, tarballs...) {
		data, _ := os.ReadFile(file)
		if line := fmt.Sprintf("%x  %s\n", sha256.Sum256(data), filepath.Base(file)); !strings.Contains(string(sums), line) {
			t.Errorf("SHA256SUMS lacks %s", line)
		}
	}
	packageRun(t, dist, nil, "tar", "-xf", archives[0], "--strip-components=1")
	version := strings.Split(filepath.Base(archives[0]), "_")[1]
	if said := packageRun(t, dist, nil, filepath.Join(dist, "camel-coord"), "version"); !strings.HasPrefix(said, "camel-coord "+version+" ") {
		t.Errorf("the archive of %s holds %s", version, said)
	}

	registry := packageUnusedRegistry(t)
	for _, home := range homes {
		packageRun(t, home, append(harnesstest.Env(home), registry...), dsh, append([]string{"plugin", "--profile", "headless", "add"}, tarballs...)...)
	}
	packagePacesHarnesses(t, dist, homes)
}

func TestPackageInstallsFromAGitURL(t *testing.T) {
	dsh, work, homes := harnesstest.Command(t), t.TempDir(), []string{t.TempDir(), t.TempDir()}
	git, origin := testenv.Tool(t, "git"), filepath.Join(work, "origin.git")
	// The origin holds the working tree as it is, less whatever git is told to ignore.
	packageRun(t, work, harnesstest.Env(work), git, "init", "--bare", origin)
	snapshot := append(harnesstest.Env(work), "GIT_DIR="+origin, "GIT_WORK_TREE="+testenv.Root(t))
	packageRun(t, testenv.Root(t), snapshot, git, "add", "--all")
	packageRun(t, testenv.Root(t), snapshot, git, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--message", "Snapshot")

	packageRun(t, work, harnesstest.Env(work), git, "clone", (&url.URL{Scheme: "file", Path: origin}).String(), "clone")
	packageRun(t, filepath.Join(work, "clone"), append(os.Environ(), "GOBIN="+work), "go", "install", "./cmd/camel-coord")
	registry := packageUnusedRegistry(t)
	for _, home := range homes {
		packageRun(t, home, append(harnesstest.Env(home), registry...), filepath.Join(work, "camel-coord"), "install", "--profile", "headless", "--dsh", dsh)
	}
	packagePacesHarnesses(t, work, homes)
}

// packageUnusedRegistry returns the settings for an npm registry that fails the
// test if it is asked for a package of ours.
func packageUnusedRegistry(t *testing.T) []string {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "camel") {
			t.Errorf("the installer asked the registry for %s", r.URL.Path)
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(registry.Close)
	return []string{"npm_config_registry=" + registry.URL, "pnpm_config_registry=" + registry.URL}
}

// packagePacesHarnesses deletes what the plugin was installed from, and then runs
// a task in each home on one quota.
func packagePacesHarnesses(t *testing.T, source string, homes []string) {
	if err := os.RemoveAll(source); err != nil {
		t.Fatal(err)
	}
	const limit, window, steps = 3, time.Second, 4
	provider := fakeprovider.New(fakeprovider.Options{Steps: steps, Limits: fakeprovider.Limits{Requests: limit, Window: window}})
	opts := harnesstest.Options{
		ProviderURL: gatewayUpstream(t, provider),
		Env:         []string{"CAMEL_STATE_DIR=" + testenv.StateDir(t), gatewayThrottle(limit, window)},
	}
	var running []*harnesstest.Process
	for _, opts.Home = range homes {
		running = append(running, harnesstest.Headless(t, opts, "look around"))
	}
	for _, harness := range running {
		harness.Succeeds(t, fakeprovider.FinalText)
	}
	if tally := provider.Tally(); tally.Refused != 0 || tally.Accepted < len(homes)*steps {
		t.Errorf("the provider counted %+v", tally)
	}
}

func packageRun(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := testenv.Command(name, args...)
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
