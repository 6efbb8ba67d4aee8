package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/camel-coord/camel-coord/plugin/dsh"
)

const (
	packageFolder = "camel-coord"
	// linkSpec has no leading ./, which dsh would turn into an absolute path.
	linkSpec = "link:" + packageFolder
)

// ProfilesDir returns the folder of the Harness's profiles.
func ProfilesDir() (string, error) {
	home := os.Getenv("DSH_HOME")
	if strings.TrimSpace(home) == "" {
		home = "~/.dsh"
	}
	if home == "~" || strings.HasPrefix(home, "~/") || strings.HasPrefix(home, `~\`) {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; set DSH_HOME", err)
		}
		home = filepath.Join(user, home[1:])
	}
	return filepath.Abs(filepath.Join(home, "profiles"))
}

// profile is what a profile's package.json says. It is empty for one that does not exist yet.
type profile struct {
	name, dir    string
	Dependencies map[string]string
	DSH          struct{ Profile struct{ Bundles []string } }
}

func openProfile(name string) (*profile, error) {
	if !filepath.IsLocal(name) || strings.ContainsAny(name, `/\`) || name == "." || name == "node_modules" {
		return nil, fmt.Errorf("%q is not a profile name; try web or headless", name)
	}
	profiles, err := ProfilesDir()
	if err != nil {
		return nil, err
	}
	p := &profile{name: name, dir: filepath.Join(profiles, name)}
	manifest := filepath.Join(p.dir, "package.json")
	data, err := os.ReadFile(manifest)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	if err == nil {
		err = json.Unmarshal(data, p)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", manifest, err)
	}
	return p, nil
}

func (p *profile) depends(name string) bool {
	_, ok := p.Dependencies[name]
	return ok
}

func (p *profile) packageDir() string { return filepath.Join(p.dir, packageFolder) }
func (p *profile) moduleDir() string  { return filepath.Join(p.dir, "node_modules", dsh.Name) }
func (p *profile) loads() bool        { return slices.Contains(p.DSH.Profile.Bundles, dsh.Name) }

// linked reports whether the Harness already loads our folder, so that an upgrade needs no dsh.
func (p *profile) linked() bool {
	_, err := os.Stat(p.moduleDir())
	return err == nil && p.Dependencies[dsh.Name] == linkSpec && p.loads()
}

// binaryPath is where the shim looks for the binary, within a package.
func binaryPath() string {
	if runtime.GOOS == "windows" {
		return filepath.Join("bin", "camel-coord.exe")
	}
	return filepath.Join("bin", "camel-coord")
}
