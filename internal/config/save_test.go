package config

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

func TestSaveKeepsTheRest(t *testing.T) {
	for before, want := range map[string]string{
		"":                   "redis:\n  url: redis://new\n",
		"# only a comment\n": "# only a comment\nredis:\n  url: redis://new\n",
		"redis:\n":           "redis:\n  url: redis://new\n",
		"redis.url: old\n":   "redis.url: redis://new\n",
		"# ours\nredis:\n  url: old # why\n  tls: {caFile: a}\nmember: me\n": "# ours\nredis:\n  url: redis://new # why\n  tls: {caFile: a}\nmember: me\n",
	} {
		path := writeFile(t, before)
		if err := Save(path, map[string]string{KeyRedisURL: "redis://new"}); err != nil {
			t.Error(err)
		}
		wantFile(t, path, want)
	}
}

func TestSaveWritesAPrivateFileThroughALink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix modes and links")
	}
	target, link := filepath.Join(t.TempDir(), "new", "config.yaml"), filepath.Join(t.TempDir(), "link")
	for _, err := range []error{
		Save(target, map[string]string{KeyAccount: "true"}),
		os.Chmod(target, 0o644),
		os.Symlink(target, link),
		Save(link, map[string]string{KeyMember: "me"}),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	wantFile(t, target, "account: \"true\"\nmember: me\n")
	if info, _ := os.Stat(target); info.Mode() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestSaveLeavesABrokenFileAlone(t *testing.T) {
	path := writeFile(t, "redis: [")
	wantError(t, Save(path, map[string]string{KeyAccount: "a"}), "not valid YAML")
	wantFile(t, path, "redis: [")
}
