package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/config"
	"github.com/camel-coord/camel-coord/internal/embedded"
	"github.com/camel-coord/camel-coord/internal/table"
)

func (r *report) checkStore(ctx context.Context, cfg config.Config) {
	client, name, err := cfg.Connect()
	if err != nil {
		r.fail("store", err.Error(), "Correct that setting.")
		return
	}
	defer client.Close()
	if origin := cfg.Origin[config.KeyRedisURL]; origin != "" {
		name += ", from " + origin
	}
	var roundTrip time.Duration
	reached := r.try(ctx, "store", name+": ", func(ctx context.Context) error {
		if err := client.Time(ctx).Err(); err != nil { // also connects, which is not to be timed
			return err
		}
		start := time.Now()
		defer func() { roundTrip = time.Since(start) }()
		return client.Time(ctx).Err()
	})
	if !reached {
		return
	}
	r.ok("store", fmt.Sprintf("%s, answers in %.2f ms", name, roundTrip.Seconds()*1000))
	if cfg.RedisURL == "" {
		for _, path := range embedded.Damaged(cfg.StateDir) {
			r.warn("snapshot", path+" could not be read, and was set aside", "Apply the declared limits again, then delete that file.")
		}
	} else {
		r.checkServer(ctx, client)
	}
	r.checkAccount(ctx, client, cfg)
}

// try makes one call to the store, and reports it only if it fails.
func (r *report) try(ctx context.Context, check, prefix string, call func(context.Context) error) bool {
	bounded, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	err := call(bounded)
	if err != nil && ctx.Err() == nil {
		cause, mend := Explain(err)
		r.fail(check, prefix+cause, mend)
	}
	return err == nil
}

// checkServer reads INFO, which hosted services allow more often than CONFIG.
func (r *report) checkServer(ctx context.Context, client redis.UniversalClient) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	text, err := client.Info(ctx).Result()
	if err != nil {
		r.warn("eviction", "cannot be checked: "+err.Error(), "Allow this user INFO, or see for yourself that maxmemory-policy is noeviction.")
		return
	}
	info := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		info[key] = value
	}
	limit, _ := strconv.ParseInt(info["maxmemory"], 10, 64)
	used, _ := strconv.ParseInt(info["used_memory"], 10, 64)
	const stopEvicting = "Set maxmemory-policy to noeviction in the server's config."
	switch eviction := cmp.Or(info["maxmemory_policy"], "not shown"); {
	case eviction != "noeviction" && limit > 0:
		r.fail("eviction", "maxmemory-policy is "+eviction+": a full Redis would forget counts, and hand out the quota again", stopEvicting)
	case eviction != "noeviction":
		r.warn("eviction", "maxmemory-policy is "+eviction+", which is safe only while maxmemory is unset", stopEvicting)
	case limit > 0 && used > limit/10*9:
		r.warn("eviction", fmt.Sprintf("none, but %d%% of maxmemory is in use, and a full Redis is an outage", used*100/limit), "Raise maxmemory.")
	default:
		r.ok("eviction", "none")
	}
	if info["aof_enabled"] == "1" {
		r.ok("persistence", "append-only file")
	} else {
		r.warn("persistence", "no append-only file, so a restart can lose declared limits and the day's counts", "Set appendonly to yes in the server's config.")
	}
}

func (r *report) checkAccount(ctx context.Context, client redis.UniversalClient, cfg config.Config) {
	coord, err := coordinator.New(client, coordinator.Options{Account: cfg.Account, Member: cfg.Member})
	if err != nil {
		r.fail("scripts", err.Error(), "Correct that setting.")
		return
	}
	defer coord.Close()
	if !r.try(ctx, "scripts", "", coord.Check) {
		return
	}
	r.ok("scripts", "they run, wake-ups can be received, and the stored format is ours")
	r.try(ctx, "routes", "", func(ctx context.Context) error { return r.checkRoutes(ctx, coord) })
}

func (r *report) checkRoutes(ctx context.Context, coord *coordinator.Coordinator) error {
	quotas, err := coord.Quotas(ctx)
	if err != nil {
		return err
	}
	limits, err := coord.Limits(ctx)
	if err != nil {
		return err
	}
	r.ok("routes", table.Count(len(quotas.Routes), "route")+" in use, "+table.Count(len(limits), "limit")+" declared")
	for _, warning := range quotas.Warnings {
		r.warn("routes", warning, "Give each provider one name in everyone's Harness profile and gateway.")
	}
	var used, unused []string
	for _, route := range quotas.Routes {
		used = append(used, route.Provider)
	}
	for _, limit := range limits {
		if !slices.Contains(used, limit.Provider) && !slices.Contains(unused, limit.Provider) {
			unused = append(unused, limit.Provider)
		}
	}
	if len(used) > 0 && len(unused) > 0 {
		r.warn("limits", "declared for "+strings.Join(unused, ", ")+", but no request has named such a provider lately",
			`If it is in use, spell it in the limits file as "camel-coord quotas" does.`)
	}
	return nil
}
