package policy

import (
	"fmt"
	"slices"
	"strings"
)

// PresetNames lists the names that [Preset] knows.
func PresetNames() []string { return []string{"recover", "bounded", "adaptive", "auto"} }

// Off returns the patch that turns everything off. Merged into an override it
// drops that override's routes, and as a layer it outranks the routes below it.
func Off() Patch {
	off := object{"enabled": false}
	return Patch{throttle: off, retry: off, adaptive: off, routes: []routePatch{}}
}

// Preset returns the patch of that name, if there is one.
func Preset(name string) (Patch, bool) {
	p := Off()
	p.retry = object{"enabled": true, "mode": string(Unlimited)}
	switch name {
	case "recover":
	case "bounded":
		p.retry = object{"enabled": true, "mode": string(Bounded), "maxRetries": 5.0}
	case "adaptive":
		p.adaptive, p.routes = object{"enabled": true, "strategy": string(AIMD)}, nil
	case "auto":
		p.adaptive, p.routes = object{"enabled": true, "strategy": string(Measured)}, nil
	default:
		return Patch{}, false
	}
	return p, true
}

// ParseSpec reads a preset's name, "off", or a JSON patch.
func ParseSpec(presetOrJSON string) (Patch, error) {
	spec := strings.TrimSpace(presetOrJSON)
	if strings.HasPrefix(spec, "{") {
		return ParsePatch([]byte(spec))
	}
	if spec == "off" {
		return Off(), nil
	}
	if p, ok := Preset(spec); ok {
		return p, nil
	}
	names := slices.Concat(PresetNames(), []string{"off"})
	return Patch{}, fmt.Errorf("%s is neither a JSON object nor one of %s", quote(spec), strings.Join(names, ", "))
}
