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
	"strings"

	"github.com/camel-coord/camel-coord/plugin/dsh"
)

// Installation is the plugin in one profile.
type Installation struct {
	Profile string
	// Version is what the installed binary's version command prints.
	Version string
	// Problem is empty if the installation is sound. Otherwise Mend is the command that cures it.
	Problem, Mend string
}

// Check examines every profile that has the plugin. It runs each one's binary.
func Check(ctx context.Context) ([]Installation, error) {
	dir, err := ProfilesDir()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var found []Installation
	for _, entry := range entries {
		if p, err := openProfile(entry.Name()); err == nil && p.depends(dsh.Name) {
			found = append(found, p.check(ctx))
		}
	}
	return found, nil
}

func (p *profile) check(ctx context.Context) Installation {
	in := Installation{Profile: p.name, Mend: "camel-coord install --profile " + p.name}
	version, err := p.binaryVersion(ctx)
	in.Version = version
	switch {
	case p.depends(predecessor):
		in.Problem = predecessor + " is installed too, and the two cannot load together"
		in.Mend = fmt.Sprintf("dsh plugin --profile %s remove %s", p.name, predecessor)
	case !p.loads():
		in.Problem = "the profile does not list it among its bundles"
	case err != nil:
		in.Problem = fmt.Sprintf("its binary does not run: %v", err)
	case p.Dependencies[dsh.Name] == linkSpec && !p.hasOurShim():
		in.Problem = "its files are damaged, or from another version of camel-coord"
	default:
		in.Mend = ""
	}
	return in
}

// binaryVersion looks where the shim does: in its own package, then in the platform's.
func (p *profile) binaryVersion(ctx context.Context) (string, error) {
	binary := filepath.Join(p.moduleDir(), binaryPath())
	if _, err := os.Stat(binary); err != nil {
		module, _ := filepath.EvalSymlinks(p.moduleDir())
		siblings, _ := fs.Glob(os.DirFS(filepath.Dir(module)), dsh.Name+"-*")
		if len(siblings) == 0 {
			return "", err
		}
		binary = filepath.Join(filepath.Dir(module), siblings[0], binaryPath())
	}
	output, err := exec.CommandContext(ctx, binary, "version").Output()
	return strings.TrimSpace(string(output)), err
}

func (p *profile) hasOurShim() bool {
	return nil == eachShimFile(func(name string, want []byte) error {
		if got, _ := os.ReadFile(filepath.Join(p.moduleDir(), name)); !bytes.Equal(got, want) {
			return fs.ErrInvalid
		}
		return nil
	})
}
