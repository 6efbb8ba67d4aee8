package lua

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/policy"
)

// Declare runs declare.lua. No limits clears them.
func (s *Store) Declare(ctx context.Context, limits []policy.Limit) error {
	input := struct {
		calendar
		List []policy.Limit `json:"list,omitempty"`
	}{s.calendar(), limits}
	return s.run(ctx, declareScript(), input, new(struct{}))
}

// Limits returns the declared limits.
func (s *Store) Limits(ctx context.Context) ([]policy.Limit, error) {
	if err := s.checkFormat(ctx); err != nil {
		return nil, err
	}
	text, err := s.client.Get(ctx, s.prefix+"limits").Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var document struct {
		List []policy.Limit `json:"list"`
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, fmt.Errorf("the stored limits are unreadable; apply them again: %w", err)
	}
	return document.List, nil
}

// Reset runs reset.lua, for one route or, with no model, for a whole provider.
func (s *Store) Reset(ctx context.Context, provider, model string) (routes int, err error) {
	input := struct {
		calendar
		Provider string `json:"provider"`
		Model    string `json:"model,omitempty"`
	}{s.calendar(), provider, model}
	var reply struct {
		Routes int `json:"routes"`
	}
	err = s.run(ctx, resetScript(), input, &reply)
	return reply.Routes, err
}

// Restoration is a process's copies of what a store has lost.
type Restoration struct {
	calendar
	// Limits is a Declared.Document.
	Limits string `json:"limits,omitempty"`
	Routes []Copy `json:"routes,omitempty"`
}

// Copy is a route's documents as they were at the time At.
type Copy struct {
	Route
	Documents
	At int64 `json:"at"`
	// HoldMs keeps the route closed until that long after the store's data began.
	HoldMs int64 `json:"holdMs,omitempty"`
}

// Restore runs restore.lua. Of the reply only Now and Born are set.
func (s *Store) Restore(ctx context.Context, restoration Restoration) (*Reply, error) {
	restoration.calendar = s.calendar()
	reply := new(Reply)
	return reply, s.run(ctx, restoreScript(), restoration, reply)
}
