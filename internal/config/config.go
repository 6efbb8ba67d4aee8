// Package config reads the settings that all interfaces share, and connects to
// the store that they name. No message from it holds a password.
package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"
	"github.com/spf13/pflag"

	"github.com/camel-coord/camel-coord/policy"
)

// The keys that hold text. The only other key is "defaults".
const (
	KeyRedisURL = "redis.url"
	KeyAccount  = "account"
	KeyMember   = "member"
	KeyOutage   = "outage"

	keyCAFile   = "redis.tls.caFile"
	keyCertFile = "redis.tls.certFile"
	keyKeyFile  = "redis.tls.keyFile"
)

// Config is the settings in force.
type Config struct {
	// RedisURL is empty for the embedded store. It may hold a password, so show
	// the name that [Config.Connect] returns instead.
	RedisURL string
	TLS      TLSFiles
	Account  string
	Member   string
	Outage   string
	// StateDir is the embedded store's folder.
	StateDir string
	// File is where the config file is looked for. It need not exist.
	File string
	// Defaults is the policy under any task's override, CAMEL_POLICY included.
	Defaults policy.Patch
	// Origin says where the value of each text key came from.
	Origin map[string]string

	written, fromEnv policy.Patch // the two parts of Defaults
}

// Sources are the inputs of [Load] besides the environment and the file.
type Sources struct {
	// Flags holds the flags of [AddFlags]. It may be nil.
	Flags *pflag.FlagSet
	// Row is the config of the plugin's row in a Harness profile.
	Row json.RawMessage
	// FileMayBeMissing is for a command that is about to create the file.
	// Otherwise a file that the user named must exist.
	FileMayBeMissing bool
}

// Load reads the settings. A flag outranks the environment, which outranks the
// plugin's row, then the file, then the built-in value.
func Load(sources Sources) (Config, error) {
	path, named := filePath(sources.Flags)
	file, err := fileLayer(path, named && !sources.FileMayBeMissing)
	if err != nil {
		return Config{}, err
	}
	row, err := rowLayer(sources.Row)
	if err != nil {
		return Config{}, err
	}

	c := Config{File: path, StateDir: stateDir(), Origin: map[string]string{}}
	k := koanf.New(".")
	for _, l := range []layer{builtInLayer(), file, row, envLayer(), flagLayer(sources.Flags)} {
		if err := k.Load(confmap.Provider(l.values, "."), nil); err != nil {
			return Config{}, err
		}
		for key := range l.values {
			c.Origin[key] = l.origin(key)
		}
		c.written = c.written.Merge(l.defaults)
	}
	c.RedisURL, c.Outage = k.String(KeyRedisURL), k.String(KeyOutage)
	c.Account, c.Member = k.String(KeyAccount), k.String(KeyMember)
	c.TLS = TLSFiles{CA: k.String(keyCAFile), Cert: k.String(keyCertFile), Key: k.String(keyKeyFile)}

	if err := c.validate(); err != nil {
		return Config{}, err
	}
	if err := c.loadPolicy(); err != nil {
		return Config{}, err
	}
	return c, nil
}

func (c *Config) loadPolicy() error {
	name := "defaults"
	if spec := env("CAMEL_POLICY"); spec != "" {
		var err error
		if c.fromEnv, err = policy.ParseSpec(spec); err != nil {
			return fmt.Errorf("CAMEL_POLICY: %w", hideURLs(err))
		}
		name = "CAMEL_POLICY over defaults"
	}
	c.Defaults = policy.Layers{c.written, c.fromEnv}.Flatten()
	if err := (policy.Layers{c.Defaults}).Validate(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// OptIn returns the policy of a command whose use is itself the opt-in, with
// spec (a preset, JSON or nothing) on top. If that turns nothing on, the preset
// auto goes under CAMEL_POLICY and spec, which can then tune it or turn it off.
func (c Config) OptIn(spec string) (policy.Layers, error) {
	var top policy.Patch
	if spec != "" {
		var err error
		if top, err = policy.ParseSpec(spec); err != nil {
			return nil, err
		}
	}
	layers := policy.Layers{c.Defaults, top}
	if !layers.Enabled() {
		auto, _ := policy.Preset("auto")
		layers = policy.Layers{c.written, auto, c.fromEnv, top}
	}
	return layers, layers.Validate()
}

func (c Config) validate() error {
	for _, name := range [][2]string{{KeyAccount, c.Account}, {KeyMember, c.Member}} {
		if key, value := name[0], name[1]; value == "" || len(value) > policy.MaxNameBytes {
			return c.fault(key, fmt.Errorf("must be a name of 1 to %d bytes", policy.MaxNameBytes))
		}
	}
	if c.Outage != "share" && c.Outage != "wait" {
		return c.fault(KeyOutage, errors.New("must be share or wait"))
	}
	if c.RedisURL == "" {
		return nil
	}
	_, err := c.server()
	return err
}

// fault blames a key, and says where its value was set.
func (c Config) fault(key string, err error) error {
	if origin := c.Origin[key]; origin != "" {
		return fmt.Errorf("%s (from %s): %w", key, origin, err)
	}
	return fmt.Errorf("%s: %w", key, err)
}

// env treats a blank variable as unset.
func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// absolute keeps a path right for a child process that starts in another folder.
func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
