package lua

import (
	"context"
	"encoding/json"

	"github.com/redis/go-redis/v9"
)

// Wake is a message from the scripts to a process.
type Wake struct {
	// Line should ask again InMs after the store's time At.
	Line int64 `json:"line"`
	At   int64 `json:"at"`
	InMs int64 `json:"inMs"`
	// Limits says that the declared limits have changed.
	Limits bool `json:"limits"`
	// Reset names a route that was forgotten, or with no model, a provider.
	Reset *Route `json:"reset"`
	Peer  *Peer  `json:"peer"`
}

// Peer says that a client has joined or left the active ones of a Snapshot.Home.
type Peer struct {
	Home   string `json:"home"`
	Client string `json:"client"`
	Joined bool   `json:"joined"`
}

// Subscribe listens for the wakes that are meant for a client or for everyone.
func (s *Store) Subscribe(ctx context.Context, client string) *redis.PubSub {
	return s.client.Subscribe(ctx, s.prefix+"wake", s.prefix+"wake:"+client)
}

// ParseWake reads a published message.
func ParseWake(message *redis.Message) (Wake, error) {
	var wake Wake
	err := json.Unmarshal([]byte(message.Payload), &wake)
	return wake, err
}
