package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const mainPackage = "./cmd/camel-coord"

// platform is a target, by Go's names.
type platform struct{ os, arch string }

var platforms = []platform{
	{"linux", "amd64"},
	{"linux", "arm64"},
	{"darwin", "amd64"},
	{"darwin", "arm64"},
	{"windows", "amd64"},
	{"windows", "arm64"},
}

var licenseFile = regexp.MustCompile(`(?i)^(LICEN[CS]E|NOTICE|COPYING)([.-](txt|md|mit))?$`)

// node returns the platform as process.platform and process.arch name it.
func (p platform) node() (system, cpu string) {
	differing := map[string]string{"windows": "win32", "amd64": "x64"}
	return cmp.Or(differing[p.os], p.os), cmp.Or(differing[p.arch], p.arch)
}

func (p platform) goTool(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+p.os, "GOARCH="+p.arch), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}

func (p platform) compile(version string) (entry, error) {
	dir, err := os.MkdirTemp("", "camel-coord-dist")
	if err != nil {
		return entry{}, err
	}
	defer os.RemoveAll(dir)
	name := "camel-coord"
	if p.os == "windows" {
		name += ".exe"
	}
	path := filepath.Join(dir, name)
	if _, err := p.goTool("build", "-ldflags", "-s -w -X main.release="+version, "-o", path, mainPackage); err != nil {
		return entry{}, err
	}
	program, err := os.ReadFile(path)
	return entry{name, program, 0o755}, err
}

// notices gathers the licences of the modules linked in, which ask to travel with the binary.
func (p platform) notices() (entry, error) {
	listed, err := p.goTool("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}\n{{end}}{{end}}", mainPackage)
	if err != nil {
		return entry{}, err
	}
	var text []byte
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(listed, "\n"))) {
		module, dir, _ := strings.Cut(line, " ")
		files, err := os.ReadDir(dir)
		if err != nil {
			return entry{}, err
		}
		for _, file := range files {
			if !licenseFile.MatchString(file.Name()) {
				continue
			}
			license, err := os.ReadFile(filepath.Join(dir, file.Name()))
			if err != nil {
				return entry{}, err
			}
			text = fmt.Appendf(text, "==> %s/%s\n\n%s\n", module, file.Name(), license)
		}
	}
	return entry{"THIRD_PARTY_LICENSES", text, 0o644}, nil
}
