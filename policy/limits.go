package policy

import (
	"cmp"
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // teammates must know the same zones, on Windows and in bare containers too
)

const (
	// MaxLimits bounds the limits that one account declares.
	MaxLimits = 1000
	// MaxCount bounds a declared count, so that sums of them stay exact in Lua.
	MaxCount = 1_000_000_000_000

	maxLimitWindowMs = 366 * 24 * 60 * 60 * 1000
)

// ParseLimits reads and validates a JSON document of the form {"limits": [...]}.
func ParseLimits(data []byte) ([]Limit, error) {
	document, err := decode(data)
	if err != nil {
		return nil, err
	}
	top, _ := document.(object)
	var entries []any
	if err := assign([]setting{list("limits", MaxLimits, &entries)}, top, ""); err != nil {
		return nil, err
	}
	if entries == nil {
		return nil, errors.New(`expected the key "limits" at the top, with a list of entries under it`)
	}
	limits := make([]Limit, len(entries))
	for i, entry := range entries {
		values, ok := entry.(object)
		if !ok {
			return nil, entryError(i, "", mustBe("an object", entry))
		}
		if err := assign(limits[i].settings(), values, ""); err != nil {
			provider, _ := values["provider"].(string)
			return nil, entryError(i, provider, err)
		}
	}
	if err := ValidateLimits(limits); err != nil {
		return nil, err
	}
	return limits, nil
}

// ValidateLimits reports the first fault in a set of limits, naming its entry
// (counted from 1) and key.
func ValidateLimits(limits []Limit) error {
	if len(limits) > MaxLimits {
		return fmt.Errorf("limits: has %d entries, and may have at most %d", len(limits), MaxLimits)
	}
	seen := map[Limit]int{}
	for i, l := range limits {
		if err := l.validate(); err != nil {
			return entryError(i, l.Provider, err)
		}
		if first, repeated := seen[l.subject()]; repeated {
			unit, _ := l.Amount()
			return entryError(i, l.Provider, fmt.Errorf("%s: entry %d already limits the same models over the same period", unit, first+1))
		}
		seen[l.subject()] = i
	}
	return nil
}

func entryError(index int, provider string, err error) error {
	if provider == "" {
		return fmt.Errorf("limits entry %d: %w", index+1, err)
	}
	return fmt.Errorf("limits entry %d (%s): %w", index+1, quote(provider), err)
}

// Amount returns what the limit counts, and how many it allows.
func (l Limit) Amount() (Unit, int64) {
	switch {
	case l.Tokens != 0:
		return Tokens, l.Tokens
	case l.Concurrent != 0:
		return Concurrent, l.Concurrent
	}
	return Requests, l.Requests
}

// subject is equal for two limits that count the same thing.
func (l Limit) subject() Limit {
	l.Model = cmp.Or(l.Model, "*")
	l.Requests, l.Tokens, l.Concurrent = min(l.Requests, 1), min(l.Tokens, 1), min(l.Concurrent, 1)
	l.ReserveMaxTokens = false
	return l
}

func (l Limit) validate() error {
	if l.Provider == "" {
		return errors.New("provider: is required")
	}
	if err := checkName(l.Provider); err != nil {
		return fmt.Errorf("provider: %w", err)
	}
	if err := checkName(cmp.Or(l.Model, "*")); err != nil {
		return fmt.Errorf("model: %w", err)
	}
	unit, amount := l.Amount()
	switch {
	case amount == 0:
		return errors.New("needs one of requests, tokens and concurrent")
	case amount < 0 || amount > MaxCount:
		return fmt.Errorf("%s: must be from 1 to %d, not %d", unit, int64(MaxCount), amount)
	case l.Requests != 0 && unit != Requests, l.Concurrent != 0 && unit != Concurrent:
		return errors.New("has more than one of requests, tokens and concurrent; give each its own entry")
	case l.ReserveMaxTokens && unit != Tokens:
		return errors.New("reserveMaxTokens: applies only to a limit on tokens")
	}
	return l.validatePeriod(unit)
}

func (l Limit) validatePeriod(unit Unit) error {
	windowed, daily := l.WindowMs != 0, l.ResetsDaily != ""
	switch {
	case unit == Concurrent && (windowed || daily):
		return errors.New("concurrent: takes neither windowMs nor resetsDaily")
	case unit != Concurrent && windowed == daily:
		return fmt.Errorf("%s: needs either windowMs or resetsDaily, and not both", unit)
	case l.WindowMs < 0 || l.WindowMs > maxLimitWindowMs:
		return fmt.Errorf("windowMs: must be from 1 to %d (366 days), not %d", int64(maxLimitWindowMs), l.WindowMs)
	case daily && !isZone(l.ResetsDaily):
		return fmt.Errorf("resetsDaily: %s is not an IANA time zone such as UTC or America/Los_Angeles", quote(l.ResetsDaily))
	}
	return nil
}

// isZone refuses "Local" and its like, which mean another day on each teammate's machine.
func isZone(name string) bool {
	_, err := time.LoadLocation(name)
	return err == nil && name != "Local" && name != "localtime"
}
