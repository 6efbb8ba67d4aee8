package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-redis/redis_rate/v10"

	"github.com/camel-coord/camel-coord/lua"
	"github.com/camel-coord/camel-coord/policy"
)

// SetLimits replaces the account's declared limits, for running processes and
// waiting requests too. With none, it clears them.
func (c *Coordinator) SetLimits(ctx context.Context, limits []policy.Limit) error {
	if err := policy.ValidateLimits(limits); err != nil {
		return err
	}
	return c.remote.store.Declare(ctx, limits)
}

// Limits returns the account's declared limits.
func (c *Coordinator) Limits(ctx context.Context) ([]policy.Limit, error) {
	return c.remote.store.Limits(ctx)
}

// Reset forgets a route's learned and stated limits and its cooldown, or with no
// model, those of all the provider's routes. Requests already sent still count.
// It returns how many routes it found.
func (c *Coordinator) Reset(ctx context.Context, provider, model string) (routes int, err error) {
	if provider == "" {
		return 0, fmt.Errorf("%w reset: it names no provider", ErrInvalid)
	}
	if err := cmp.Or(checkName("provider", provider), checkName("model", model), c.flush(ctx)); err != nil {
		return 0, err
	}
	return c.remote.store.Reset(ctx, provider, model)
}

// Check tries what admission needs of the store: scripts that write, wakes and the
// gate. It uses no quota.
func (c *Coordinator) Check(ctx context.Context) error {
	store := c.remote.store
	probe := lua.Call{Client: c.id + "-check", Sequence: time.Now().UnixMilli()}
	if _, err := store.Drain(ctx, &probe); err != nil {
		return fmt.Errorf("running a script: %w", err)
	}
	subscription := store.Subscribe(ctx, probe.Client)
	defer func() { _ = subscription.Close() }()
	if _, err := subscription.Receive(ctx); err != nil {
		return fmt.Errorf("subscribing to wake-ups: %w", err)
	}
	if _, err := c.remote.gate.Allow(ctx, store.GateKey(lua.Route{}), redis_rate.PerSecond(1)); err != nil {
		return fmt.Errorf("passing the gate: %w", err)
	}
	return nil
}
