// Package doctor checks a user's setup, and says how to mend what is wrong.
package doctor

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"runtime"
	"time"

	"github.com/camel-coord/camel-coord/internal/config"
	"github.com/camel-coord/camel-coord/internal/install"
	"github.com/camel-coord/camel-coord/internal/table"
	"github.com/camel-coord/camel-coord/policy"
)

// Patience is how long a command waits for one answer from the store.
const Patience = 4 * time.Second

// A report prints each finding as it is made, so that a slow check shows itself.
type report struct {
	out      io.Writer
	failures int
}

// Run makes every check that it can. It returns an error if one failed; a warning
// is not a failure. version is what this binary's version command prints.
func Run(ctx context.Context, out io.Writer, sources config.Sources, version string) error {
	r := &report{out: out}
	if cfg, err := config.Load(sources); err != nil {
		r.fail("config", err.Error(), "Correct that setting. The store is checked once the config loads.")
	} else {
		r.checkConfig(cfg)
		r.checkStore(ctx, cfg)
	}
	r.checkPlugin(ctx, version)
	if ctx.Err() == nil && r.failures > 0 {
		return fmt.Errorf("%s failed", table.Count(r.failures, "check"))
	}
	return ctx.Err()
}

func (r *report) ok(check, finding string) { r.print(table.Green, "ok", check, finding, "") }

func (r *report) warn(check, finding, mend string) {
	r.print(table.Yellow, "warn", check, finding, mend)
}

func (r *report) fail(check, finding, mend string) {
	r.failures++
	r.print(table.Red, "FAIL", check, finding, mend)
}

func (r *report) print(style table.Style, verdict, check, finding, mend string) {
	page := table.NewPage(r.out)
	page.Line(style, fmt.Sprintf("%-5s %-12s %s", verdict, check, finding))
	if mend != "" {
		page.Line(table.Plain, fmt.Sprintf("%18s %s", "", mend))
	}
	_, _ = page.WriteTo(r.out)
}

func (r *report) checkConfig(cfg config.Config) {
	switch info, err := os.Stat(cfg.File); {
	case err != nil:
		r.ok("config", "no file at "+cfg.File+", and none is needed")
	case runtime.GOOS != "windows" && info.Mode()&0o044 != 0 && cfg.Origin[config.KeyRedisURL] == cfg.File && hasPassword(cfg.RedisURL):
		r.warn("config", cfg.File+" holds a password, and other users can read it", "Run: chmod 600 "+cfg.File)
	default:
		r.ok("config", cfg.File)
	}
	r.ok("names", fmt.Sprintf("account %s (%s), member %s (%s)", cfg.Account, cfg.Origin[config.KeyAccount], cfg.Member, cfg.Origin[config.KeyMember]))
	if (policy.Layers{cfg.Defaults}).Enabled() {
		r.ok("policy", "enabled by the config file or CAMEL_POLICY")
	} else {
		r.warn("policy", "the config file and CAMEL_POLICY enable nothing, so the plugin is idle unless its row or a task does",
			`Type "/camel preset auto" in a task, or set CAMEL_POLICY=auto.`)
	}
}

func hasPassword(redisURL string) bool {
	u, err := url.Parse(redisURL)
	if err != nil {
		return false
	}
	_, inUser := u.User.Password()
	return inUser || u.Query().Has("password")
}

func (r *report) checkPlugin(ctx context.Context, version string) {
	installations, err := install.Check(ctx)
	if err != nil {
		r.warn("plugin", "cannot read the Harness's profiles: "+err.Error(), "Set DSH_HOME to the Harness's folder.")
	} else if len(installations) == 0 {
		r.warn("plugin", "no Harness profile has it", "Run: camel-coord install --profile NAME")
	}
	for _, in := range installations {
		switch profile := "profile " + in.Profile + ": "; {
		case in.Problem != "":
			r.fail("plugin", profile+in.Problem, "Run: "+in.Mend)
		case in.Version != version:
			r.warn("plugin", profile+"has "+in.Version+", and this is "+version, "Run: camel-coord install --profile "+in.Profile)
		default:
			r.ok("plugin", profile+in.Version)
		}
	}
}
