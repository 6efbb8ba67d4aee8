package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/camel-coord/camel-coord/policy"
)

var (
	textKeys  = []string{KeyRedisURL, keyCAFile, keyCertFile, keyKeyFile, KeyAccount, KeyMember, KeyOutage}
	envNames  = map[string]string{KeyRedisURL: "CAMEL_REDIS_URL", KeyAccount: "CAMEL_ACCOUNT", KeyMember: "CAMEL_MEMBER", KeyOutage: "CAMEL_OUTAGE"}
	flagNames = map[string]string{KeyRedisURL: "redis", KeyAccount: "account", KeyMember: "member"}
)

// AddFlags defines the flags that [Load] reads.
func AddFlags(flags *pflag.FlagSet) {
	flags.String("config", "", "config `FILE` (CAMEL_CONFIG)")
	flags.String("redis", "", "`URL` of the team's Redis; without one, the embedded store (CAMEL_REDIS_URL)")
	flags.String("account", "", "`NAME` of the shared account, never a key (CAMEL_ACCOUNT; default \"default\")")
	flags.String("member", "", "`NAME` of who is asking, for fair shares (CAMEL_MEMBER; default user@host)")
}

// A layer is what one source sets.
type layer struct {
	values   map[string]any // text, by dotted key
	defaults policy.Patch
	origin   func(key string) string
}

func newLayer(origin string) layer {
	return layer{values: map[string]any{}, origin: func(string) string { return origin }}
}

func builtInLayer() layer {
	name := "user"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	l := newLayer("built-in")
	l.values = map[string]any{KeyAccount: "default", KeyOutage: "share", KeyMember: name + "@" + cmp.Or(host, "localhost")}
	return l
}

func envLayer() layer {
	l := layer{values: map[string]any{}, origin: func(key string) string { return envNames[key] }}
	for key, name := range envNames {
		if value := env(name); value != "" {
			l.values[key] = value
		}
	}
	return l
}

func flagLayer(flags *pflag.FlagSet) layer {
	l := layer{values: map[string]any{}, origin: func(key string) string { return "--" + flagNames[key] }}
	for key, name := range flagNames {
		if value, given := flagValue(flags, name); given {
			l.values[key] = value
		}
	}
	return l
}

func flagValue(flags *pflag.FlagSet, name string) (value string, given bool) {
	if flags == nil || !flags.Changed(name) {
		return "", false
	}
	return strings.TrimSpace(flags.Lookup(name).Value.String()), true
}

func rowLayer(row json.RawMessage) (layer, error) {
	const origin = "the plugin's row"
	if len(row) > maxFileBytes {
		return layer{}, fmt.Errorf("%s: %w", origin, errTooLarge)
	}
	var document any
	if len(row) > 0 && json.Unmarshal(row, &document) != nil {
		return layer{}, errors.New(origin + ": not valid JSON")
	}
	return documentLayer(origin, document)
}

func fileLayer(path string, required bool) (layer, error) {
	root, err := readYAMLFile(path)
	if errors.Is(err, fs.ErrNotExist) && !required {
		return newLayer(path), nil
	}
	if err != nil {
		return layer{}, fmt.Errorf("config file: %w", err)
	}
	document, err := plainValue(root)
	if err != nil {
		return layer{}, fmt.Errorf("%s: %w", path, err)
	}
	l, err := documentLayer(path, document)
	for _, key := range []string{keyCAFile, keyCertFile, keyKeyFile} {
		if file, _ := l.values[key].(string); file != "" && !filepath.IsAbs(file) {
			l.values[key] = filepath.Join(filepath.Dir(path), file)
		}
	}
	return l, err
}

func documentLayer(origin string, document any) (layer, error) {
	l := newLayer(origin)
	if err := l.read("", document); err != nil {
		return layer{}, fmt.Errorf("%s: %w", origin, hideURLs(err))
	}
	return l, nil
}

// read takes in the value at a dotted key. It never quotes a value, which may be a password.
func (l *layer) read(key string, value any) error {
	switch {
	case key == "defaults":
		return l.readDefaults(value)
	case slices.Contains(textKeys, key):
		return l.readText(key, value)
	case key != "" && key != "redis" && key != "redis.tls":
		return fmt.Errorf("%.48q: unknown key; use %s, defaults", key, strings.Join(textKeys, ", "))
	}
	section, ok := value.(map[string]any)
	if !ok && value != nil {
		return fmt.Errorf("%s must hold keys and values, with a plain space after each colon, as in %q", cmp.Or(key, "the top level"), "redis: {url: ...}")
	}
	for _, child := range slices.Sorted(maps.Keys(section)) {
		if err := l.read(strings.TrimPrefix(key+"."+child, "."), section[child]); err != nil {
			return err
		}
	}
	return nil
}

func (l *layer) readText(key string, value any) error {
	if value == nil {
		return nil
	}
	text, ok := value.(string)
	if !ok {
		return fmt.Errorf("%s: must be text", key)
	}
	if _, repeated := l.values[key]; repeated {
		return fmt.Errorf("%s: is set twice", key)
	}
	l.values[key] = strings.TrimSpace(text)
	return nil
}

func (l *layer) readDefaults(value any) error {
	if value == nil {
		return nil
	}
	dropEmptySections(value)
	data, err := json.Marshal(value)
	if err == nil {
		l.defaults, err = policy.ParsePatch(data)
	}
	if err != nil {
		return fmt.Errorf("defaults: %w", err)
	}
	return nil
}

// dropEmptySections treats a YAML section with nothing under it as absent, as
// the Harness does. A single setting left blank is still a mistake.
func dropEmptySections(value any) {
	section, _ := value.(map[string]any)
	for _, key := range []string{"throttle", "retry", "adaptive", "codes", "routes"} {
		if child := section[key]; child == nil {
			delete(section, key)
		} else {
			dropEmptySections(child)
		}
	}
}
