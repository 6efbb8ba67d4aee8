package policy

import (
	"encoding/json"
	"fmt"
	"maps"
)

const (
	// MaxPatchBytes bounds the JSON that [ParsePatch] reads.
	MaxPatchBytes = 256 << 10
	// MaxRoutes bounds the entries of one adaptive.routes list.
	MaxRoutes = 1000
)

// Patch is a partial set of settings, each valid by itself. The zero value sets
// nothing. A Patch never changes once made, so it can be shared freely.
type Patch struct {
	throttle, retry, adaptive object
	// routes is nil when unset. An empty list is a value: it replaces an earlier one.
	routes []routePatch
}

type route struct{ provider, model string }

type routePatch struct {
	route
	values object
}

// ParsePatch reads a JSON object with any of the sections throttle, retry and
// adaptive. An error starts with the path of the key at fault. Rules that span
// keys are left to [Layers.Validate], since another layer may satisfy them.
func ParsePatch(data []byte) (Patch, error) {
	if len(data) > MaxPatchBytes {
		return Patch{}, fmt.Errorf("a policy may be at most %d KiB, and this one is %d KiB", MaxPatchBytes>>10, len(data)>>10)
	}
	return decodePatch(data)
}

func decodePatch(data []byte) (Patch, error) {
	document, err := decode(data)
	if err != nil {
		return Patch{}, err
	}
	sections, ok := document.(object)
	if !ok {
		return Patch{}, fmt.Errorf("a policy %w", mustBe("an object", document))
	}
	var p Patch
	err = assign([]setting{section("throttle", &p.throttle), section("retry", &p.retry), section("adaptive", &p.adaptive)}, sections, "")
	if err != nil {
		return Patch{}, err
	}
	if err := p.check(); err != nil {
		return Patch{}, err
	}
	return p, nil
}

// decode cuts the library's message short, since it can quote a number of any length.
func decode(data []byte) (document any, err error) {
	if err := json.Unmarshal(data, &document); err != nil {
		return nil, fmt.Errorf("not valid JSON: %.120s", err.Error())
	}
	return document, nil
}

func section(key string, field *object) setting {
	return setting{key: key, set: func(value any) error {
		values, ok := value.(object)
		if !ok {
			return mustBe("an object", value)
		}
		*field = values
		return nil
	}}
}

func list(key string, most int, field *[]any) setting {
	return setting{key: key, set: func(value any) error {
		items, ok := value.([]any)
		if !ok {
			return mustBe("a list", value)
		}
		if len(items) > most {
			return fmt.Errorf("has %d entries, and may have at most %d", len(items), most)
		}
		*field = items
		return nil
	}}
}

// check tries every value on a scratch policy, and moves the routes to their own field.
func (p *Patch) check() error {
	var scratch Policy
	var routes []any
	if err := assign(scratch.Throttle.settings(), p.throttle, "throttle."); err != nil {
		return err
	}
	if err := assign(scratch.Retry.settings(), p.retry, "retry."); err != nil {
		return err
	}
	if err := assign(append(scratch.Adaptive.settings(), list("routes", MaxRoutes, &routes)), p.adaptive, "adaptive."); err != nil {
		return err
	}
	if routes == nil {
		return nil
	}
	delete(p.adaptive, "routes")
	var err error
	p.routes, err = parseRoutes(routes)
	return err
}

func parseRoutes(items []any) ([]routePatch, error) {
	routes := make([]routePatch, len(items))
	seen := map[route]int{}
	for i, item := range items {
		path, r := fmt.Sprintf("adaptive.routes[%d]", i), &routes[i]
		if err := section(path, &r.values).set(item); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if err := assign(append(r.settings(), new(Adaptive).settings()...), r.values, path+"."); err != nil {
			return nil, err
		}
		for _, key := range []string{"provider", "model"} {
			if r.values[key] == nil {
				return nil, fmt.Errorf("%s.%s: is required", path, key)
			}
			delete(r.values, key)
		}
		if first, repeated := seen[r.route]; repeated {
			return nil, fmt.Errorf("%s: repeats the provider and model of adaptive.routes[%d]", path, first)
		}
		seen[r.route] = i
	}
	return routes, nil
}

// Merge returns p with the settings of over on top, field by field. A routes
// list in over replaces the one in p.
func (p Patch) Merge(over Patch) Patch {
	p.throttle = merged(p.throttle, over.throttle)
	p.retry = merged(p.retry, over.retry)
	p.adaptive = merged(p.adaptive, over.adaptive)
	if over.routes != nil {
		p.routes = over.routes
	}
	return p
}

func merged(under, over object) object {
	values := make(object, len(under)+len(over))
	maps.Copy(values, under)
	maps.Copy(values, over)
	return values
}

// IsZero reports whether the patch sets nothing.
func (p Patch) IsZero() bool {
	return len(p.throttle)+len(p.retry)+len(p.adaptive) == 0 && p.routes == nil
}

// MarshalJSON writes the patch as [ParsePatch] reads it.
func (p Patch) MarshalJSON() ([]byte, error) {
	adaptive := p.adaptive
	if p.routes != nil {
		routes := make([]object, len(p.routes))
		for i, r := range p.routes {
			routes[i] = merged(r.values, read(r.settings()))
		}
		adaptive = merged(adaptive, object{"routes": routes})
	}
	return json.Marshal(struct {
		Throttle object `json:"throttle,omitempty"`
		Retry    object `json:"retry,omitempty"`
		Adaptive object `json:"adaptive,omitempty"`
	}{p.throttle, p.retry, adaptive})
}

// UnmarshalJSON reads what MarshalJSON wrote, with the checks of [ParsePatch]
// but for the one on size: merging can outgrow it.
func (p *Patch) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	patch, err := decodePatch(data)
	if err == nil {
		*p = patch
	}
	return err
}
