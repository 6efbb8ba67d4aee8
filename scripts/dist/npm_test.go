package main

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestThePluginNamesEveryBinaryAsNodeWould(t *testing.T) {
	s, err := readShim()
	if err != nil {
		t.Fatal(err)
	}
	const want = "darwin-arm64 darwin-x64 linux-arm64 linux-x64 win32-arm64 win32-x64"
	for forRegistry, key := range map[bool]string{true: "optionalDependencies", false: "peerDependencies"} {
		m := s.withBinaries(forRegistry)
		names := strings.Join(slices.Sorted(maps.Keys(m[key].(manifest))), " ")
		if got := strings.ReplaceAll(names, "dsh-camel-coord-", ""); got != want {
			t.Errorf("%s are %s", key, names)
		}
		if m["scripts"] != nil || m["dependencies"] != nil || (m["optionalDependencies"] != nil) != forRegistry {
			t.Errorf("installing would run or fetch something: %v", m)
		}
	}
}
