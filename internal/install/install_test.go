package install_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/camel-coord/camel-coord/internal/harnesstest"
	"github.com/camel-coord/camel-coord/internal/install"
	"github.com/camel-coord/camel-coord/internal/testenv"
)

func useHome(t *testing.T) string {
	home := filepath.Join(t.TempDir(), "a home with spaces")
	for _, entry := range harnesstest.Env(home) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	return home
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestInstallMendUninstall(t *testing.T) {
	target := install.Target{Profile: "web", Harness: []string{harnesstest.Command(t)}}
	binary := testenv.Binary(t)
	useHome(t)
	var dir string
	reinstall := func() {
		t.Helper()
		var err error
		if dir, err = install.Install(t.Context(), target, binary); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(problem string) {
		t.Helper()
		found, err := install.Check(t.Context())
		if err != nil || len(found) != 1 || found[0].Profile != "web" {
			t.Fatalf("Check = %+v, %v", found, err)
		}
		if got := found[0]; !strings.Contains(got.Problem, problem) || (got.Problem == "") != (problem == "") || (got.Mend == "") != (problem == "") {
			t.Fatalf("Check = %+v, want the problem %q", got, problem)
		}
	}

	reinstall()
	expect("")
	write(t, filepath.Join(dir, "index.js"), "// an older shim")
	expect("another version")
	if err := os.RemoveAll(filepath.Join(dir, "bin")); err != nil {
		t.Fatal(err)
	}
	expect("does not run")
	reinstall()
	expect("")

	for _, want := range []bool{true, false} {
		if removed, err := install.Uninstall(t.Context(), target); err != nil || removed != want {
			t.Fatalf("Uninstall = %v, %v; want %v", removed, err, want)
		}
	}
	if found, err := install.Check(t.Context()); err != nil || len(found) != 0 {
		t.Errorf("Check after Uninstall = %+v, %v", found, err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("the package's folder is still there")
	}
}

func TestRefusalsLeaveNothingBehind(t *testing.T) {
	home := useHome(t)
	binary := filepath.Join(home, "binary")
	write(t, binary, "x")
	write(t, filepath.Join(home, "profiles", "old", "package.json"), `{"dependencies":{"dsh-camel":"0.2.2"}}`)
	write(t, filepath.Join(home, "profiles", "broken", "package.json"), `{`)

	for profile, want := range map[string]string{
		"web":    "--dsh",
		"old":    "dsh plugin --profile old remove dsh-camel",
		"broken": "package.json",
		"../up":  "not a profile name",
		"":       "not a profile name",
	} {
		_, err := install.Install(t.Context(), install.Target{Profile: profile, Harness: []string{filepath.Join(home, "no-dsh")}}, binary)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("profile %q: error %v, want one with %q", profile, err, want)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(home, "profiles", "*", "*")); len(left) != 2 {
		t.Errorf("the profiles hold %q, want only the two manifests", left)
	}
}
