package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/camel-coord/camel-coord/plugin/dsh"
)

const manifestName = "package.json"

// manifest is a package.json.
type manifest map[string]any

func (m manifest) text(key string) string { return fmt.Sprint(m[key]) }

func (m manifest) file() (entry, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(m)
	return entry{manifestName, data.Bytes(), 0o644}, err
}

// shim is the plugin's package, the same that `camel-coord install` writes. Its
// version is the release's.
type shim struct {
	manifest
	files []entry
}

func readShim() (shim, error) {
	var s shim
	listed, err := dsh.Files.ReadDir(".")
	if err != nil {
		return s, err
	}
	for _, file := range listed {
		data, err := dsh.Files.ReadFile(file.Name())
		if err != nil {
			return s, err
		}
		if file.Name() != manifestName {
			s.files = append(s.files, entry{file.Name(), data, 0o644})
		} else if err := json.Unmarshal(data, &s.manifest); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s shim) binaryManifest(target platform) manifest {
	system, cpu := target.node()
	return manifest{
		"name":        fmt.Sprintf("%s-%s-%s", dsh.Name, system, cpu),
		"description": fmt.Sprintf("The camel-coord binary for %s on %s, which %s runs.", system, cpu, dsh.Name),
		"version":     s.manifest["version"],
		"license":     s.manifest["license"],
		"os":          []string{system},
		"cpu":         []string{cpu},
	}
}

// withBinaries names the binary packages in the shim's manifest. Unless they are
// going to the registry, they are optional peers, which no installer fetches:
// anyone could register those names and have their binary run.
func (s shim) withBinaries(forRegistry bool) manifest {
	versions, optional := manifest{}, manifest{}
	for _, target := range platforms {
		name := s.binaryManifest(target).text("name")
		versions[name], optional[name] = s.manifest["version"], manifest{"optional": true}
	}
	m := maps.Clone(s.manifest)
	if forRegistry {
		m["optionalDependencies"] = versions
	} else {
		m["peerDependencies"], m["peerDependenciesMeta"] = versions, optional
	}
	return m
}
