package coordinator

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/go-redis/redis_rate/v10"
	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/lua"
)

// A store that takes longer than this has stalled. The first call gets more time,
// since it may have to connect or start the store, and there is no share to fall
// back on yet.
const (
	callTimeout      = 2 * time.Second
	firstCallTimeout = 5 * time.Second
)

// engine runs the scripts: on the shared store, or in memory during an outage.
// One goroutine at a time makes its calls.
type engine struct {
	store    *lua.Store
	gate     *redis_rate.Limiter
	sequence int64
	born     int64

	// These are set only for the engine in memory.
	memory  *miniredis.Miniredis
	client  *redis.Client
	expired time.Time
}

func newEngine(client redis.UniversalClient, account string, clock func() time.Time) *engine {
	return &engine{store: lua.Open(client, account, clock), gate: redis_rate.NewLimiter(client)}
}

func newMemoryEngine(account string, clock func() time.Time) *engine {
	memory := miniredis.NewMiniRedis()
	client := redis.NewClient(&redis.Options{
		Addr:     "127.0.0.1:0", // never dialled, but go-redis would look a name up
		Dialer:   func(context.Context, string, string) (net.Conn, error) { return memory.Dial() },
		Protocol: 2, DisableIdentity: true, PoolSize: 1, ReadTimeout: -1, WriteTimeout: -1,
	})
	e := newEngine(client, account, clock)
	e.memory, e.client, e.expired = memory, client, time.Now()
	return e
}

func (e *engine) shared() bool { return e.memory == nil }

func (e *engine) close() {
	if e != nil && !e.shared() {
		_ = e.client.Close() // a pipe to our own memory
		e.memory.Close()
	}
}

func (e *engine) context() (context.Context, context.CancelFunc) {
	if e.born == 0 {
		return context.WithTimeout(context.Background(), firstCallTimeout)
	}
	return context.WithTimeout(context.Background(), callTimeout)
}

// number gives a call the next place in the engine's sequence.
func (e *engine) number(client string, call *lua.Call) {
	e.sequence++
	call.Client, call.Sequence, call.Born = client, e.sequence, e.born
}

// send makes a call, and sends it once more if only the connection has failed.
func (e *engine) send(call *lua.Call) (*lua.Reply, error) {
	if !e.shared() && time.Since(e.expired) > sweepEvery {
		e.memory.FastForward(time.Since(e.expired)) // miniredis expires keys no other way
		e.expired = time.Now()
	}
	ctx, cancel := e.context()
	defer cancel()
	reply, err := e.store.Drain(ctx, call)
	var answered redis.Error
	if err != nil && ctx.Err() == nil && !errors.As(err, &answered) && !errors.Is(err, ErrNewerFormat) {
		reply, err = e.store.Drain(ctx, call)
	}
	if err == nil && !reply.Emptied {
		e.born = reply.Born
	}
	return reply, err
}

// tryGate takes the route's next pass, or says how long until there is one.
func (e *engine) tryGate(route lua.Route, spacing time.Duration) (wait time.Duration, err error) {
	ctx, cancel := e.context()
	defer cancel()
	result, err := e.gate.Allow(ctx, e.store.GateKey(route), redis_rate.Limit{Rate: 1, Burst: 1, Period: spacing})
	if err != nil || result.Allowed > 0 {
		return 0, err
	}
	return max(result.RetryAfter, time.Millisecond), nil
}

func (e *engine) restore(restoration lua.Restoration) (*lua.Reply, error) {
	all := restoration.Routes
	for {
		restoration.Routes = takeFront(&all)
		ctx, cancel := e.context()
		reply, err := e.store.Restore(ctx, restoration)
		cancel()
		if err != nil || len(all) == 0 {
			return reply, err
		}
	}
}
