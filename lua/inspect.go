package lua

import (
	"context"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/policy"
)

// inspectChunk keeps one inspection short enough not to hold up admissions.
const inspectChunk = 100

// Inspection is the reply of inspect.lua.
type Inspection struct {
	Now    int64           `json:"now"`
	Routes []Report        `json:"routes"`
	Zones  map[string]bool `json:"zones"`
}

// Report describes one route.
type Report struct {
	Route
	Hosts         []string       `json:"hosts"`
	Pace          *Usage         `json:"pace"`
	Learned       []Learned      `json:"learned"`
	Limits        []Usage        `json:"limits"`
	Waiters       []Waiter       `json:"waiters"`
	Members       map[string]int `json:"members"`
	CooldownMs    int64          `json:"cooldownMs"`
	CooldownClass string         `json:"cooldownClass"`
	GateMs        int64          `json:"gateMs"`
	IdleMs        int64          `json:"idleMs"`
}

// Learned is one strategy's limit for one window.
type Learned struct {
	Strategy policy.Strategy `json:"strategy"`
	WindowMs int64           `json:"windowMs"`
	Requests int64           `json:"requests"`
	AgeMs    int64           `json:"ageMs"`
}

// Waiter is one line in a queue.
type Waiter struct {
	Member   string `json:"member"`
	Task     string `json:"task"`
	WaitedMs int64  `json:"waitedMs"`
	Requests int    `json:"requests"`
}

type inspectInput struct {
	calendar
	*Route
	Scopes   []string `json:"scopes,omitempty"`
	ReadOnly bool     `json:"readOnly"`
}

// Inspect describes one route, whether or not it has been used.
func (s *Store) Inspect(ctx context.Context, route Route) (Inspection, error) {
	return s.inspect(ctx, inspectInput{Route: &route})
}

// InspectAll describes every listed route.
func (s *Store) InspectAll(ctx context.Context) (Inspection, error) {
	all, err := s.inspect(ctx, inspectInput{})
	if err != nil {
		return all, err
	}
	scopes, err := s.client.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: s.prefix + "routes", ByScore: true, Start: "(" + strconv.FormatInt(all.Now, 10), Stop: "+inf",
	}).Result()
	if err != nil {
		return all, err
	}
	for chunk := range slices.Chunk(scopes, inspectChunk) {
		part, err := s.inspect(ctx, inspectInput{Scopes: chunk})
		if err != nil {
			return all, err
		}
		all.Routes = append(all.Routes, part.Routes...)
	}
	return all, nil
}

func (s *Store) checkFormat(ctx context.Context) error {
	_, err := s.inspect(ctx, inspectInput{})
	return err
}

func (s *Store) inspect(ctx context.Context, input inspectInput) (Inspection, error) {
	input.ReadOnly = true
	for {
		input.calendar = s.calendar()
		var reply Inspection
		if err := s.run(ctx, inspectScript(), input, &reply); err != nil || len(reply.Zones) == 0 {
			return reply, err
		}
		if err := s.learnMidnights(reply.Zones, reply.Now); err != nil {
			return reply, err
		}
	}
}
