package lua

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// Entry is one of the Call.Events, with the id that the stream gave it.
type Entry struct {
	ID   string
	Text string
}

// EventsAfter returns the oldest entries after an id, waiting up to block for one.
func (s *Store) EventsAfter(ctx context.Context, id string, count int, block time.Duration) ([]Entry, error) {
	if block < time.Millisecond {
		block = -1 // to Redis, zero means for ever
	}
	streams, err := s.client.XRead(ctx, &redis.XReadArgs{
		Streams: []string{s.prefix + "events", id}, Count: int64(count), Block: block,
	}).Result()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	} else if err != nil || len(streams) == 0 {
		return nil, err
	}
	return entries(streams[0].Messages), nil
}

// EventsBefore returns the newest entries before an id, newest first. With no id it
// starts at the end.
func (s *Store) EventsBefore(ctx context.Context, id string, count int) ([]Entry, error) {
	end := "+"
	if id != "" {
		end = "(" + id
	}
	messages, err := s.client.XRevRangeN(ctx, s.prefix+"events", end, "-", int64(count)).Result()
	return entries(messages), err
}

func entries(messages []redis.XMessage) []Entry {
	list := make([]Entry, len(messages))
	for i, message := range messages {
		text, _ := message.Values["event"].(string)
		list[i] = Entry{ID: message.ID, Text: text}
	}
	return list
}
