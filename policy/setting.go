package policy

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxNameBytes bounds a provider's or model's name, a pattern and a failure code.
	MaxNameBytes = 256
	// MaxDelay is the longest wait that a Node timer can hold.
	MaxDelay = math.MaxInt32 * time.Millisecond

	maxSafeInteger = 1<<53 - 1
	maxCodes       = 100
	// forever stands in for any longer window or lifetime. It leaves room to
	// multiply a window without overflowing a time.Duration.
	forever = 10 * 365 * 24 * time.Hour
)

// object is a decoded JSON object.
type object = map[string]any

// A setting binds a key to a struct field. Checking a value and applying it are
// the same step, so the two cannot disagree.
type setting struct {
	key string
	set func(value any) error
	get func() any // nil when the field has no value
}

// assign sets the fields that values names. Errors start with prefix and the key.
func assign(settings []setting, values object, prefix string) error {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		i := slices.IndexFunc(settings, func(s setting) bool { return s.key == key })
		if i < 0 {
			return unknownKey(prefix, key, settings)
		}
		if err := settings[i].set(values[key]); err != nil {
			return fmt.Errorf("%s%s: %w", prefix, key, err)
		}
	}
	return nil
}

func read(settings []setting) object {
	values := object{}
	for _, s := range settings {
		if value := s.get(); value != nil {
			values[s.key] = value
		}
	}
	return values
}

func unknownKey(prefix, key string, settings []setting) error {
	known := make([]string, len(settings))
	for i, s := range settings {
		known[i] = s.key
	}
	return fmt.Errorf("%s%s: unknown key; use %s", prefix, strings.Trim(quote(key), `"`), strings.Join(known, ", "))
}

func mustBe(want string, got any) error {
	var shown string
	switch got := got.(type) {
	case nil:
		shown = "null"
	case string:
		shown = "the text " + quote(got)
	case []any:
		shown = "a list"
	case object:
		shown = "an object"
	case float64:
		shown = strconv.FormatFloat(got, 'g', 16, 64)
	default:
		shown = fmt.Sprint(got)
	}
	return fmt.Errorf("must be %s, not %s", want, shown)
}

// quote keeps a user's text short and harmless inside a message.
func quote(s string) string {
	const most = 48
	if len(s) > most {
		s = strings.ToValidUTF8(s[:most], "") + "…"
	}
	return strconv.Quote(s)
}

func boolean(key string, field *bool) setting {
	return setting{key, func(value any) error {
		b, ok := value.(bool)
		if !ok {
			return mustBe("true or false", value)
		}
		*field = b
		return nil
	}, func() any { return *field }}
}

func number(key, want string, valid func(float64) bool, field *float64) setting {
	return setting{key, func(value any) error {
		n, ok := value.(float64)
		if !ok || !valid(n) {
			return mustBe(want, value)
		}
		*field = n
		return nil
	}, func() any { return *field }}
}

func ratio(key string, field *float64) setting {
	return number(key, "above 0 and at most 1", func(n float64) bool { return n > 0 && n <= 1 }, field)
}

func count[T int | int64](key string, field *T) setting {
	return setting{key, func(value any) error {
		n, ok := value.(float64)
		if !ok || n < 1 || n != math.Trunc(n) {
			return mustBe("a positive whole number", value)
		}
		if n > maxSafeInteger {
			return mustBe("at most "+strconv.FormatInt(maxSafeInteger, 10), value)
		}
		*field = T(n)
		return nil
	}, func() any {
		if *field == 0 {
			return nil
		}
		return float64(*field)
	}}
}

// duration rounds up to a whole millisecond, the store's unit.
func duration(key string, field *time.Duration) setting {
	return setting{key, func(value any) error {
		ms, ok := value.(float64)
		if !ok || ms <= 0 {
			return mustBe("a positive number of milliseconds", value)
		}
		*field = time.Duration(min(math.Ceil(ms), float64(forever.Milliseconds()))) * time.Millisecond
		return nil
	}, func() any { return float64(field.Milliseconds()) }}
}

func delay(key string, field *time.Duration) setting {
	s := duration(key, field)
	return setting{key, func(value any) error {
		if ms, ok := value.(float64); ok && ms > math.MaxInt32 {
			return mustBe("at most "+strconv.Itoa(math.MaxInt32), value)
		}
		return s.set(value)
	}, s.get}
}

func choice[T ~string](key string, field *T, options ...T) setting {
	return setting{key, func(value any) error {
		s, _ := value.(string)
		chosen := T(strings.TrimSpace(s))
		if !slices.Contains(options, chosen) {
			return mustBe(fmt.Sprintf("one of %v", options), value)
		}
		*field = chosen
		return nil
	}, func() any { return string(*field) }}
}

func name(key string, field *string) setting {
	return setting{key, func(value any) error {
		s, ok := value.(string)
		if !ok {
			return mustBe("text", value)
		}
		*field = strings.TrimSpace(s)
		return checkName(*field)
	}, func() any { return *field }}
}

func checkName(s string) error {
	switch {
	case strings.TrimSpace(s) == "":
		return errors.New("must not be blank")
	case len(s) > MaxNameBytes:
		return fmt.Errorf("is longer than %d bytes", MaxNameBytes)
	}
	return nil
}

func codes(key string, field *[]string) setting {
	return setting{key, func(value any) error {
		list, ok := value.([]any)
		if !ok {
			return mustBe("a list of failure codes", value)
		}
		if len(list) == 0 || len(list) > maxCodes {
			return fmt.Errorf("must hold 1 to %d codes", maxCodes)
		}
		*field = make([]string, len(list))
		for i, item := range list {
			code := &(*field)[i]
			if err := name(key, code).set(item); err != nil {
				return fmt.Errorf("each code %w", err)
			}
			if slices.Contains((*field)[:i], *code) {
				return fmt.Errorf("repeats %s", quote(*code))
			}
		}
		return nil
	}, func() any {
		list := make([]any, len(*field))
		for i, code := range *field {
			list[i] = code
		}
		return list
	}}
}
