// Package install puts the plugin into a DeepSeek Harness profile, and takes it out.
//
// The package, with a copy of the binary, lives in a folder of the profile and is
// linked by a relative path. So it needs neither the checkout nor a registry, and
// it moves and is deleted with the profile.
package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/camel-coord/camel-coord/plugin/dsh"
)

// predecessor claims the same row, command and service, so the two cannot load together.
const predecessor = "dsh-camel"

// Target is a profile, and the command that manages it.
type Target struct {
	Profile string
	// Harness is the dsh command and its first arguments, such as npx @deepseek-ai/dsh.
	Harness []string
}

// Install adds the plugin with a copy of binary, or upgrades it, and returns its folder.
func Install(ctx context.Context, target Target, binary string) (string, error) {
	p, err := openProfile(target.Profile)
	if err != nil {
		return "", err
	}
	if p.depends(predecessor) {
		return "", fmt.Errorf("profile %s has %s, which camel-coord replaces; first run: dsh plugin --profile %[1]s remove %[2]s", p.name, predecessor)
	}
	err = writePackage(p.packageDir(), binary)
	if err == nil && !p.linked() {
		err = target.run(ctx, "add", linkSpec)
	}
	if err != nil && p.Dependencies[dsh.Name] != linkSpec {
		_ = os.RemoveAll(p.packageDir())
		_ = os.Remove(p.dir) // only if we made it: it is empty then
	}
	return p.packageDir(), err
}

// Uninstall removes the plugin, however it was installed, and reports whether it was there.
func Uninstall(ctx context.Context, target Target) (bool, error) {
	p, err := openProfile(target.Profile)
	if err != nil {
		return false, err
	}
	if p.depends(dsh.Name) {
		if err := target.run(ctx, "remove", dsh.Name); err != nil {
			return true, err
		}
	}
	return p.depends(dsh.Name), os.RemoveAll(p.packageDir())
}

func (t Target) run(ctx context.Context, args ...string) error {
	if len(t.Harness) == 0 {
		return errors.New("--dsh names no command")
	}
	cmd := exec.CommandContext(ctx, t.Harness[0], t.Harness[1:]...)
	cmd.Args = append(append(cmd.Args, "plugin", "--profile", t.Profile), args...)
	output, err := cmd.CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf(`cannot find %s; put the Harness on PATH, or say how to run it, as in --dsh "npx @deepseek-ai/dsh"`, t.Harness[0])
	case err != nil:
		return fmt.Errorf("dsh plugin %s: %w\n%s", args[0], err, bytes.TrimSpace(output))
	}
	return nil
}

func writePackage(dir, binary string) error {
	program, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	if err := replace(filepath.Join(dir, binaryPath()), program, 0o755); err != nil {
		return err
	}
	return eachShimFile(func(name string, data []byte) error {
		return replace(filepath.Join(dir, name), data, 0o644)
	})
}

func eachShimFile(visit func(name string, data []byte) error) error {
	return fs.WalkDir(dsh.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := dsh.Files.ReadFile(name)
		if err != nil {
			return err
		}
		return visit(name, data)
	})
}

// replace writes a file in one step, since a running Harness may be using it.
func replace(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	fresh, old := path+".new", path+".old"
	defer os.Remove(fresh)
	if err := os.WriteFile(fresh, data, mode); err != nil {
		return err
	}
	_ = os.Remove(old)
	if err := os.Rename(fresh, path); err == nil {
		return nil
	}
	// Windows cannot overwrite a running program, but can move it aside.
	if err := os.Rename(path, old); err != nil {
		return err
	}
	return os.Rename(fresh, path)
}
