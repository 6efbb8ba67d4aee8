// Package lua owns the Redis scripts and keys, and gives each script one typed call.
//
// Every script takes the account's meta key and one JSON argument, and returns
// JSON. Times are milliseconds on the store's clock; waits cross the wire as
// durations. The keys are described in docs/storage.md.
//
// Programs should use package coordinator. This one follows the scripts, and
// changes with them.
package lua

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// Margin is how long after its grant a request is assumed to take to arrive,
// unless it is proved to have arrived sooner. scripts/lib/log.lua applies it.
const Margin = time.Second

// ErrNewerFormat is returned, with nothing changed, when a later release has
// written the account's keys.
var ErrNewerFormat = errors.New("the store holds a newer format than this release of camel-coord reads: upgrade it")

// Store is one account's keys on one Redis.
type Store struct {
	client redis.UniversalClient
	prefix string
	keys   []string
	clock  func() time.Time

	mu        sync.Mutex
	midnights map[string]int64 // replaced, never changed
}

// Open returns the store of an account. A nil clock means Redis's own, which is
// the only one that several processes can share.
func Open(client redis.UniversalClient, account string, clock func() time.Time) *Store {
	prefix := "camel:v1:{" + url.QueryEscape(account) + "}:"
	return &Store{client: client, prefix: prefix, keys: []string{prefix + "meta"}, clock: clock}
}

// GateKey is the name of a route's gate. redis_rate puts "rate:" before it.
func (s *Store) GateKey(route Route) string {
	return s.prefix + "gate:" + url.QueryEscape(route.Provider) + ":" + url.QueryEscape(route.Model)
}

// calendar is the part of every input that tells the time.
type calendar struct {
	Now       int64            `json:"now,omitempty"`
	Midnights map[string]int64 `json:"midnights,omitempty"`
}

func (s *Store) calendar() calendar {
	s.mu.Lock()
	c := calendar{Midnights: s.midnights}
	s.mu.Unlock()
	if s.clock != nil {
		c.Now = s.clock().UnixMilli()
	}
	return c
}

func (s *Store) run(ctx context.Context, script *redis.Script, input, reply any) error {
	argument, err := json.Marshal(input)
	if err != nil {
		return err
	}
	command := script.Run(ctx, s.client, s.keys, argument)
	text, err := command.Text()
	if err != nil {
		if strings.Contains(err.Error(), "CAMEL_FORMAT") {
			return ErrNewerFormat
		}
		return err
	}
	if err := json.Unmarshal([]byte(text), reply); err != nil {
		return fmt.Errorf("reading the script's reply: %w", err)
	}
	return nil
}
