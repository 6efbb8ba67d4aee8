package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Layers is a stack of patches over the built-in values, lowest first: the
// plugin's defaults, then a task's override. A layer's entry for a route
// outranks that layer's adaptive section, and yields to the next layer's.
type Layers []Patch

// For returns the policy in force on a route.
func (l Layers) For(provider, model string) Policy {
	p := Default()
	var adaptive object
	for _, layer := range l {
		apply(p.Throttle.settings(), layer.throttle)
		apply(p.Retry.settings(), layer.retry)
		adaptive = merged(adaptive, layer.adaptive)
		if i := slices.IndexFunc(layer.routes, route{provider, model}.is); i >= 0 {
			maps.Copy(adaptive, layer.routes[i].values)
		}
	}
	p.Adaptive = resolveAdaptive(adaptive)
	return p
}

func (r route) is(entry routePatch) bool { return r == entry.route }

// apply sets values that were checked when their patch was made.
func apply(settings []setting, values object) {
	for _, s := range settings {
		if value, ok := values[s.key]; ok {
			_ = s.set(value)
		}
	}
}

// resolveAdaptive fills in the built-in values, which depend on the strategy.
func resolveAdaptive(values object) Adaptive {
	a := Default().Adaptive
	apply(a.settings(), values)
	if a.Strategy == Measured {
		a = Auto().Adaptive
		a.Enabled = false
		apply(a.settings(), values)
	}
	if values["initialRequests"] == nil {
		a.InitialRequests = max(a.MinRequests, min(a.InitialRequests, a.MaxRequests))
	}
	return a
}

// Flatten returns one patch that gives the same policy as l on every route.
// Unlike [Patch.Merge] it keeps the routes of all layers.
func (l Layers) Flatten() Patch {
	var flat Patch
	var routes []routePatch
	index := map[route]int{}
	for _, layer := range l {
		for _, r := range routes {
			for key := range layer.adaptive {
				delete(r.values, key)
			}
		}
		for _, r := range layer.routes {
			if _, known := index[r.route]; !known {
				index[r.route] = len(routes)
				routes = append(routes, routePatch{r.route, object{}})
			}
			maps.Copy(routes[index[r.route]].values, r.values)
		}
		flat = flat.Merge(layer)
	}
	flat.routes = routes
	return flat
}

// unnamed returns the policy of a route that no layer names.
func (l Layers) unnamed() Policy { return l.For("", "") }

func (p Patch) resolveRoute(r routePatch) Adaptive {
	return resolveAdaptive(merged(p.adaptive, r.values))
}

// Enabled reports whether anything is on, for any route.
func (l Layers) Enabled() bool {
	base, flat := l.unnamed(), l.Flatten()
	return base.Enabled() || slices.ContainsFunc(flat.routes, func(r routePatch) bool {
		return flat.resolveRoute(r).Enabled
	})
}

// Effective returns the layers as one patch with every key filled in.
func (l Layers) Effective() Patch {
	base, flat := l.unnamed(), l.Flatten()
	routes := make([]routePatch, len(flat.routes))
	for i, r := range flat.routes {
		a := flat.resolveRoute(r)
		routes[i] = routePatch{r.route, read(a.settings())}
	}
	return Patch{read(base.Throttle.settings()), read(base.Retry.settings()), read(base.Adaptive.settings()), routes}
}

// Validate checks the rules that span keys, in general and on each route named.
// It passes over a lower layer's route that is off, so that [Off] can never be refused.
func (l Layers) Validate() error {
	base, flat := l.unnamed(), l.Flatten()
	if base.Retry.Mode == Bounded && base.Retry.MaxRetries == 0 {
		return errors.New("retry.maxRetries: is required when retry.mode is bounded")
	}
	if err := base.Adaptive.checkBounds(); err != nil {
		return fmt.Errorf("adaptive.%w", err)
	}
	for _, r := range flat.routes {
		a := flat.resolveRoute(r)
		if err := a.checkBounds(); err != nil && (a.Enabled || slices.ContainsFunc(l[len(l)-1].routes, r.is)) {
			return fmt.Errorf("adaptive.routes[%s].%w", quote(r.provider+"/"+r.model), err)
		}
	}
	return nil
}

func (a *Adaptive) checkBounds() error {
	switch {
	case a.MinRequests > a.MaxRequests:
		return fmt.Errorf("minRequests: %d is above maxRequests, which is %d", a.MinRequests, a.MaxRequests)
	case a.InitialRequests > a.MaxRequests:
		return fmt.Errorf("initialRequests: %d is above maxRequests, which is %d", a.InitialRequests, a.MaxRequests)
	case a.InitialRequests < a.MinRequests:
		return fmt.Errorf("initialRequests: %d is below minRequests, which is %d", a.InitialRequests, a.MinRequests)
	}
	return nil
}
