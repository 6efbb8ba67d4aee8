package coordinator

import (
	"cmp"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/camel-coord/camel-coord/lua"
	"github.com/camel-coord/camel-coord/policy"
)

// Lua's JSON keeps 14 digits, so larger values are cut to these. They are as good
// as infinite.
const (
	largestCount  = 1e12
	largestTokens = 1e10
	longestSpan   = 10 * 365 * 24 * time.Hour
)

const unlimitedPatience = -1

// terms are the parts of a request that decide its admission. Requests on one
// route with equal terms wait in one line.
type terms struct {
	member string
	// task is set only where each task has a limit of its own.
	task          string
	pace          lua.Pace // zero if the request is not paced
	priority      Priority
	patience      int64
	ignoresStated bool
	windowMs      int64
}

func (c *Coordinator) termsOf(req *Request) (terms, error) {
	p := &req.Policy
	t := terms{
		member:        cmp.Or(req.Member, c.opts.Member),
		priority:      req.Priority,
		patience:      ceilMs(p.Retry.MaxLocalDelay),
		ignoresStated: !p.Retry.RespectRetryAfter,
	}
	if err := checkRequest(req); err != nil {
		return t, err
	}
	switch {
	case p.Adaptive.Enabled:
		a := &p.Adaptive
		t.pace = lua.Pace{
			Scope: policy.ScopeRoute, Limit: count(a.InitialRequests), WindowMs: ceilMs(a.Window),
			Strategy: a.Strategy, Min: count(a.MinRequests), Max: count(a.MaxRequests),
			Ratio: a.SafetyRatio, TTLMs: ceilMs(a.StateTTL),
		}
	case p.Throttle.Enabled:
		t.pace = lua.Pace{Scope: p.Throttle.Scope, Limit: count(p.Throttle.MaxRequests), WindowMs: ceilMs(p.Throttle.Window)}
		if p.Throttle.Scope == policy.ScopeTaskRoute {
			t.task = req.Task
		}
	}
	if p.Retry.Enabled && p.Retry.Mode == policy.Unlimited {
		t.patience = unlimitedPatience
	} else if !p.Enabled() {
		t.patience = 0
	}
	// An unpaced task's first retry delay is its nearest thing to a window.
	t.windowMs = cmp.Or(t.pace.WindowMs, ceilMs(min(p.Retry.FallbackDelay, time.Minute)), time.Minute.Milliseconds())
	return t, nil
}

func checkRequest(req *Request) error {
	if req.Provider == "" {
		return fmt.Errorf("%w request: it names no provider", ErrInvalid)
	}
	if req.Tokens < 0 || req.MaxTokens < 0 {
		return fmt.Errorf("%w request: a token count is negative", ErrInvalid)
	}
	if req.Priority < Normal || req.Priority > Background {
		return fmt.Errorf("%w request: unknown priority %d", ErrInvalid, req.Priority)
	}
	return cmp.Or(
		checkName("provider", req.Provider), checkName("model", req.Model),
		checkName("member", req.Member), checkName("task", req.Task),
		checkPace(&req.Policy),
	)
}

func checkName(what, name string) error {
	if len(name) > policy.MaxNameBytes {
		return fmt.Errorf("%w %s name: %d bytes is above the limit of %d", ErrInvalid, what, len(name), policy.MaxNameBytes)
	}
	if !utf8.ValidString(name) {
		return fmt.Errorf("%w %s name: it is not UTF-8", ErrInvalid, what)
	}
	return nil
}

// checkPace catches a Policy built by hand with a field left out.
func checkPace(p *policy.Policy) error {
	a, t := &p.Adaptive, &p.Throttle
	switch {
	case a.Enabled:
		if (a.Strategy != policy.AIMD && a.Strategy != policy.Measured) || a.Window <= 0 || a.StateTTL <= 0 ||
			a.MinRequests < 1 || a.MaxRequests < a.MinRequests || !(a.SafetyRatio > 0 && a.SafetyRatio <= 1) {
			return fmt.Errorf("%w policy: Adaptive is incomplete; start from policy.Auto or policy.Default", ErrInvalid)
		}
	case t.Enabled:
		switch t.Scope {
		case policy.ScopeGlobal, policy.ScopeProvider, policy.ScopeRoute, policy.ScopeTaskRoute:
		default:
			return fmt.Errorf("%w policy: unknown Throttle.Scope %q", ErrInvalid, t.Scope)
		}
		if t.MaxRequests < 1 || t.Window <= 0 {
			return fmt.Errorf("%w policy: Throttle needs a positive MaxRequests and Window", ErrInvalid)
		}
	}
	return nil
}

// estimate returns the tokens to hold for a request. A quarter more covers an
// estimate that is a fifth too low.
func estimate(req *Request) int64 {
	tokens := tokenCount(req.Tokens)
	if req.ExactTokens {
		return tokens
	}
	return tokens + (tokens+3)/4
}

func tokenCount(n int) int64 { return min(int64(n), largestTokens) }

func count(n int) int64 { return min(int64(n), largestCount) }

func ceilMs(d time.Duration) int64 {
	return (min(max(d, 0), longestSpan) + time.Millisecond - 1).Milliseconds()
}

func fromMs(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }
