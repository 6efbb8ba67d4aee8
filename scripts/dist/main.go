// Command dist builds a release: an archive for each platform, the npm tarballs,
// and their checksums. Run it from the top of the checkout, as `make dist` does.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// release collects the files of one version in a folder.
type release struct {
	dir, version string
	license      entry
	checksums    []byte
}

func main() {
	log.SetFlags(0)
	dir := flag.String("out", "dist", "the folder to write to")
	hostOnly := flag.Bool("host", false, "build only for this machine")
	forRegistry := flag.Bool("for-registry", false, "let the plugin's package fetch its binary from the npm registry")
	flag.Parse()

	targets := slices.DeleteFunc(slices.Clone(platforms), func(p platform) bool {
		return *hostOnly && p != platform{runtime.GOOS, runtime.GOARCH}
	})
	if len(targets) == 0 {
		log.Fatalf("dist: there is no package for %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	if err := build(*dir, targets, *forRegistry); err != nil {
		log.Fatal("dist: ", err)
	}
}

func build(dir string, targets []platform, forRegistry bool) error {
	shim, err := readShim()
	if err != nil {
		return err
	}
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	r := &release{dir: dir, version: shim.text("version"), license: entry{"LICENSE", license, 0o644}}
	if err := r.addPackage(shim.withBinaries(forRegistry), shim.files...); err != nil {
		return err
	}
	for _, target := range targets {
		if err := r.addPlatform(target, shim.binaryManifest(target)); err != nil {
			return fmt.Errorf("%s/%s: %w", target.os, target.arch, err)
		}
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), r.checksums, 0o644)
}

func (r *release) addPlatform(target platform, npm manifest) error {
	program, err := target.compile(r.version)
	if err != nil {
		return err
	}
	notices, err := target.notices()
	if err != nil {
		return err
	}
	name := fmt.Sprintf("camel-coord_%s_%s_%s", r.version, target.os, target.arch)
	extension, pack := ".tar.gz", tarGzip
	if target.os == "windows" {
		extension, pack = ".zip", zipped
	}
	if err := r.add(name+extension, pack, under(name, program, r.license, notices)); err != nil {
		return err
	}
	return r.addPackage(npm, append(under("bin", program), notices)...)
}

// addPackage writes what `npm pack` would, so a release needs only Go.
func (r *release) addPackage(npm manifest, files ...entry) error {
	description, err := npm.file()
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%s-%s.tgz", npm.text("name"), r.version)
	return r.add(name, tarGzip, under("package", append([]entry{description, r.license}, files...)...))
}

func (r *release) add(name string, pack func([]entry) ([]byte, error), entries []entry) error {
	data, err := pack(entries)
	if err != nil {
		return err
	}
	r.checksums = fmt.Appendf(r.checksums, "%x  %s\n", sha256.Sum256(data), name)
	fmt.Println(filepath.Join(r.dir, name))
	return os.WriteFile(filepath.Join(r.dir, name), data, 0o644)
}
