package embedded

import (
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
)

// Expiring keys walks them all, so it takes at most a fiftieth of the time,
// within these bounds. A key can expire early or late by that interval.
const (
	minExpiryInterval = 10 * time.Millisecond
	maxExpiryInterval = time.Second
)

// changesNothing lists the commands in use that miniredis does not mark as
// read-only. A script's own commands are looked at one by one.
var changesNothing = map[string]bool{
	"CLIENT": true, "ECHO": true, "EVAL": true, "EVALSHA": true, "HELLO": true, "INFO": true, "PING": true,
	"PUBLISH": true, "SCRIPT": true, "SUBSCRIBE": true, "TIME": true, "UNSUBSCRIBE": true,
}

// engine is miniredis with what it lacks: expiry, and a consistent view of its keys.
type engine struct {
	redis  *miniredis.Miniredis
	server *server.Server
	// changed is signalled just before each write.
	changed  chan struct{}
	shutdown func()

	// atomic is held by each script and transaction, so that a snapshot, which
	// takes miniredis's own lock anew for each key, never holds half of one.
	atomic sync.Mutex
	inside sync.Map // the *server.Peer that holds atomic

	expiredAt      time.Time // guarded by atomic
	expiryInterval time.Duration
}

func newEngine(shutdown func()) (*engine, error) {
	e := &engine{redis: miniredis.NewMiniRedis(), changed: make(chan struct{}, 1), shutdown: shutdown, expiredAt: wallClock()}
	// Dialling is the one way to start miniredis with no listener of its own.
	conn, err := e.redis.Dial()
	if err != nil {
		return nil, err
	}
	e.server = e.redis.Server()
	e.server.SetPreHook(e.intercept)
	return e, conn.Close()
}

// intercept sees each command first, and reports whether it has dealt with it.
func (e *engine) intercept(peer *server.Peer, command string, args ...string) bool {
	if !changesNothing[command] && !e.server.IsReadOnlyCommand(command) {
		select {
		case e.changed <- struct{}{}:
		default:
		}
	}
	switch command {
	case "SHUTDOWN":
		e.shutdown()
		return true
	case "EVAL", "EVALSHA", "EXEC":
		if _, again := e.inside.LoadOrStore(peer, nil); again {
			return false
		}
		defer e.inside.Delete(peer)
		e.atomic.Lock()
		defer e.atomic.Unlock()
		e.server.Dispatch(peer, append([]string{command}, args...))
		return true
	}
	return false
}

// expireIfDue runs as commands arrive rather than on a timer, so an idle store does no work.
func (e *engine) expireIfDue() {
	e.atomic.Lock()
	defer e.atomic.Unlock()
	if time.Since(e.expiredAt).Abs() >= e.expiryInterval {
		e.expire()
	}
}

func (e *engine) expire() {
	now := wallClock()
	e.redis.FastForward(max(0, now.Sub(e.expiredAt)))
	e.expiredAt = now
	e.expiryInterval = min(max(50*time.Since(now), minExpiryInterval), maxExpiryInterval)
}

// wallClock drops the monotonic reading, which stands still while a laptop sleeps.
func wallClock() time.Time { return time.Now().Round(0) }
