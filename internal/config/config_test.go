package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/camel-coord/camel-coord/policy"
)

// inputs are one value for each source.
type inputs struct {
	file, row string
	env       []string
	flags     []string
}

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func (in inputs) load(t *testing.T) (Config, error) {
	t.Helper()
	for _, name := range []string{"REDIS_URL", "ACCOUNT", "MEMBER", "OUTAGE", "POLICY", "STATE_DIR"} {
		t.Setenv("CAMEL_"+name, "")
	}
	t.Setenv("CAMEL_CONFIG", writeFile(t, in.file))
	for _, pair := range in.env {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	AddFlags(flags)
	if err := flags.Parse(in.flags); err != nil {
		t.Fatal(err)
	}
	return Load(Sources{Flags: flags, Row: []byte(in.row)})
}

func (in inputs) mustLoad(t *testing.T) Config {
	t.Helper()
	c, err := in.load(t)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr") {
		t.Errorf("got error %v, want %q and no password", err, want)
	}
}

func TestEachSourceOutranksTheOneBefore(t *testing.T) {
	var in inputs
	for _, step := range []struct {
		add             func()
		account, origin string
	}{
		{func() {}, "default", "built-in"},
		{func() { in.file = "account: 2024\noutage: wait" }, "2024", "config.yaml"},
		{func() { in.row = `{"account":"row"}` }, "row", "the plugin's row"},
		{func() { in.env = []string{"CAMEL_ACCOUNT= env "} }, "env", "CAMEL_ACCOUNT"},
		{func() { in.flags = []string{"--account=flag"} }, "flag", "--account"},
	} {
		step.add()
		c := in.mustLoad(t)
		if c.Account != step.account || !strings.HasSuffix(c.Origin[KeyAccount], step.origin) {
			t.Errorf("got %s from %s, want %s from %s", c.Account, c.Origin[KeyAccount], step.account, step.origin)
		}
		if (c.Outage == "wait") != (in.file != "") || !strings.Contains(c.Member, "@") {
			t.Errorf("with account %s, other keys are %s and %s", c.Account, c.Outage, c.Member)
		}
	}
}

func TestAnEmptyRedisFlagChoosesTheEmbeddedStore(t *testing.T) {
	in := inputs{file: "redis.url: redis://team"}
	if c := in.mustLoad(t); c.RedisURL != "redis://team" {
		t.Errorf("the file gives %q", c.RedisURL)
	}
	in.flags = []string{"--redis="}
	if c := in.mustLoad(t); c.RedisURL != "" {
		t.Errorf("the flag gives %q", c.RedisURL)
	}
}

func TestDefaultsMergeFieldByField(t *testing.T) {
	c := inputs{
		file: "defaults:\n  retry:\n  throttle: {enabled: true, maxRequests: 3, windowMs: 5000}\n  adaptive:\n    routes:\n" +
			"      - {provider: p, model: 4.5, enabled: true, maxRequests: 7}",
		row: `{"defaults":{"throttle":{"maxRequests":4},"retry":{"codes":null}}}`,
		env: []string{`CAMEL_POLICY={"throttle":{"scope":"global"},"adaptive":{"enabled":false}}`},
	}.mustLoad(t)
	got := policy.Layers{c.Defaults}.For("p", "4.5")
	if want := (policy.Throttle{Enabled: true, MaxRequests: 4, Window: 5 * time.Second, Scope: policy.ScopeGlobal}); got.Throttle != want {
		t.Errorf("got %+v", got.Throttle)
	}
	if got.Adaptive.Enabled || got.Adaptive.MaxRequests != 7 {
		t.Errorf("CAMEL_POLICY must turn the route off and keep its bounds; got %+v", got.Adaptive)
	}
}

func TestOptIn(t *testing.T) {
	const throttled = "defaults: {throttle: {enabled: true}}"
	for _, c := range []struct {
		in                 inputs
		spec               string
		throttle, adaptive bool
	}{
		{inputs{}, "", false, true},
		{inputs{file: "defaults: {adaptive: {enabled: false}}"}, "", false, true},
		{inputs{}, `{"adaptive":{"windowMs":2000}}`, false, true},
		{inputs{}, `{"throttle":{"enabled":true}}`, true, false},
		{inputs{file: throttled}, "", true, false},
		{inputs{file: throttled}, "off", false, false},
		{inputs{env: []string{"CAMEL_POLICY=off"}}, "", false, false},
	} {
		layers, err := c.in.mustLoad(t).OptIn(c.spec)
		if got := layers.For("p", "m"); err != nil || got.Throttle.Enabled != c.throttle || got.Adaptive.Enabled != c.adaptive {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestLoadNamesTheFault(t *testing.T) {
	for want, in := range map[string]inputs{
		`config.yaml: "acount": unknown key`:               {file: "acount: x"},
		`"redis.password": unknown key`:                    {file: "redis: {password: s3cret}"},
		`"redis.redis://…": unknown key`:                   {file: `redis: {"redis://:s3cret@host"}`},
		"redis must hold keys and values":                  {file: "redis: redis://:s3cret@host"},
		"the top level must hold":                          {file: "redis://:s3cret@host"},
		"redis.url: must be text":                          {file: "redis: {url: [s3cret]}"},
		"redis.url: is set twice":                          {file: "redis: {url: a}\nredis.url: b"},
		"not valid YAML or JSON: line 2":                   {file: "redis:\n\turl: redis://:s3cret@host"},
		`line 2: mapping key "account" already defined`:    {file: "account: a\naccount: b"},
		"defaults: throttle.maxRequests: must be":          {file: "defaults: {throttle: {maxRequests: }}"},
		"the plugin's row: defaults: retry.foo: unknown":   {row: `{"defaults":{"retry":{"foo":1}}}`},
		"the plugin's row: not valid JSON":                 {row: `{"redis":s3cret`},
		"defaults: retry.maxRetries: is required":          {row: `{"defaults":{"retry":{"mode":"bounded"}}}`},
		`CAMEL_POLICY: "fast" is neither`:                  {env: []string{"CAMEL_POLICY=fast"}},
		"outage (from CAMEL_OUTAGE): must be share or":     {env: []string{"CAMEL_OUTAGE=stop"}},
		"account (from --account): must be a name":         {flags: []string{"--account", " "}},
		"member (from --member): must be a name":           {flags: []string{"--member", strings.Repeat("m", 257)}},
		"redis.url (from CAMEL_REDIS_URL): must start":     {env: []string{"CAMEL_REDIS_URL=http://:s3cret@host"}},
		"certificate files are set, so the URL must start": {file: "redis: {url: 'redis://host', tls: {caFile: ca.pem}}"},
		"config file: open":                                {flags: []string{"--config", filepath.Join(t.TempDir(), "none.yaml")}},
	} {
		_, err := in.load(t)
		wantError(t, err, want)
	}
}

func TestTheFileNeedNotExistUnlessNamed(t *testing.T) {
	home := t.TempDir()
	c := inputs{env: []string{"CAMEL_CONFIG=", "HOME=" + home, "XDG_CONFIG_HOME=", "XDG_STATE_HOME=", "AppData=" + home, "LocalAppData=" + home}}.mustLoad(t)
	if !strings.HasPrefix(c.File, home) || !strings.HasPrefix(c.StateDir, home) {
		t.Errorf("got %s and %s, want both under %s", c.File, c.StateDir, home)
	}
	t.Setenv("CAMEL_CONFIG", c.File)
	if _, err := Load(Sources{FileMayBeMissing: true}); err != nil {
		t.Error(err)
	}
}
