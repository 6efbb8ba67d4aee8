package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
)

// serve runs a store in this process, and returns once it listens.
func serve(t *testing.T, dir string, idle time.Duration) (exited <-chan error) {
	t.Helper()
	done := make(chan error, 1)
	var running sync.WaitGroup
	running.Go(func() { done <- Serve(t.Context(), dir, idle, t.Output()) })
	t.Cleanup(running.Wait)
	for {
		if _, err := folder(dir).address(); err == nil || len(done) > 0 {
			return done
		}
		time.Sleep(pollInterval)
	}
}

func open(t *testing.T, dir string) redis.UniversalClient {
	client := Client(dir)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func bareEngine(t *testing.T) (*engine, *redis.Client) {
	e, err := newEngine(nil)
	check(t, err)
	t.Cleanup(e.redis.Close)
	client := redis.NewClient(&redis.Options{Dialer: func(context.Context, string, string) (net.Conn, error) { return e.redis.Dial() }})
	t.Cleanup(func() { _ = client.Close() })
	return e, client
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryTypeSurvivesARestart(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	serve(t, dir, time.Hour)
	client := open(t, dir)
	for _, command := range [][]any{
		{"SET", "string", "\xff\x00 binary"},
		{"SET", "empty", ""},
		{"RPUSH", "list", "b", "a", "b"},
		{"SADD", "set", "x", "y"},
		{"HSET", "hash", "f", "1", "g", ""},
		{"ZADD", "zset", "1798761600123456", "m", "-0.5", "n"},
		{"XADD", "stream", "5-1", "k", "v"},
		{"XADD", "stream", "7-0", "k", "w", "l", "x"},
		{"PEXPIRE", "list", 3_600_000},
	} {
		check(t, client.Do(ctx, command...).Err())
	}
	read := func(client redis.UniversalClient) string {
		return strings.Join([]string{
			client.Get(ctx, "string").String(), client.Get(ctx, "empty").String(), client.LRange(ctx, "list", 0, -1).String(),
			client.SMembers(ctx, "set").String(), client.HGetAll(ctx, "hash").String(), client.TTL(ctx, "hash").String(),
			client.ZRangeWithScores(ctx, "zset", 0, -1).String(), client.XRange(ctx, "stream", "-", "+").String(),
		}, "\n")
	}
	before := read(client)
	check(t, Stop(ctx, dir))

	serve(t, dir, time.Hour)
	client = open(t, dir)
	if after := read(client); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	if ttl := client.PTTL(ctx, "list").Val(); ttl <= 50*time.Minute || ttl >= time.Hour {
		t.Errorf("the list has %v to live, want a little under an hour", ttl)
	}
}

func TestKeysExpireWhileRunningAndWhileStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, err := newEngine(nil)
		check(t, err)
		defer first.redis.Close()
		for name, ttl := range map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour} {
			check(t, first.redis.Set(name, "v"))
			first.redis.SetTTL(name, ttl)
		}
		time.Sleep(time.Second)
		first.expireIfDue()
		if got := strings.Join(first.redis.Keys(), " "); got != "hour minute" {
			t.Errorf("after a second: %s", got)
		}
		keys := first.export()

		time.Sleep(59 * time.Second)
		second, err := newEngine(nil)
		check(t, err)
		defer second.redis.Close()
		check(t, second.restore(keys))
		if got, ttl := strings.Join(second.redis.Keys(), " "), second.redis.TTL("hour"); got != "hour" || ttl != 59*time.Minute {
			t.Errorf("after a minute: %s, with %v to live", got, ttl)
		}
	})
}

func TestASnapshotNeverHoldsHalfAScript(t *testing.T) {
	e, client := bareEngine(t)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 300 {
			if err := client.Eval(t.Context(), `redis.call('INCR', 'a') return redis.call('INCR', 'z')`, nil).Err(); err != nil {
				t.Error(err)
			}
		}
	}()
	for {
		if keys := e.export(); len(keys) > 0 && (len(keys) != 2 || keys[0].String != keys[1].String) {
			t.Errorf("torn: %+v", keys)
			<-done
		}
		select {
		case <-done:
			return
		default:
		}
	}
}

func TestOnlyWritesCauseASave(t *testing.T) {
	e, client := bareEngine(t)
	check(t, client.Eval(t.Context(), `redis.call('TIME') return redis.call('LLEN', 'a')`, nil).Err())
	if len(e.changed) > 0 {
		t.Error("a script that only reads counts as a change")
	}
	check(t, client.Eval(t.Context(), `return redis.call('RPUSH', 'a', 1)`, nil).Err())
	if len(e.changed) == 0 {
		t.Error("a script that writes does not count as a change")
	}
}

func TestStrangersAreTurnedAway(t *testing.T) {
	dir := t.TempDir()
	serve(t, dir, time.Hour)
	a, err := folder(dir).address()
	check(t, err)
	if !strings.HasPrefix(a.Addr, "127.0.0.1:") {
		t.Errorf("listens on %s", a.Addr)
	}
	for name, opening := range map[string]string{
		"a wrong password": authCommand(strings.Repeat("x", len(a.Password))),
		"no password":      strings.Repeat("*1\r\n$4\r\nPING\r\n", 5),
		"a huge length":    "*1\r\n$99999999999999\r\n" + strings.Repeat("x", 50),
	} {
		conn, err := net.Dial("tcp", a.Addr)
		check(t, err)
		_, err = io.WriteString(conn, opening)
		check(t, err)
		if reply, _ := io.ReadAll(conn); len(reply) > 0 {
			t.Errorf("%s got %q", name, reply)
		}
		_ = conn.Close()
	}
	check(t, open(t, dir).Ping(t.Context()).Err())
}

func TestASubscriberThatStopsReadingIsDropped(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	serve(t, dir, time.Hour)
	stalled, err := folder(dir).connect(ctx)
	check(t, err)
	defer stalled.Close()
	_, err = io.WriteString(stalled, "*2\r\n$9\r\nSUBSCRIBE\r\n$1\r\nc\r\n")
	check(t, err)
	check(t, expect(stalled, "*3"))

	client, message := open(t, dir), strings.Repeat("x", 1<<18)
	for range 1000 {
		receivers, err := client.Publish(ctx, "c", message).Result()
		check(t, err)
		if receivers == 0 {
			return
		}
	}
	t.Error("still subscribed after 250 MB")
}

func TestExitsOnlyOnceIdle(t *testing.T) {
	const idle = 500 * time.Millisecond
	dir := t.TempDir()
	exited := serve(t, dir, idle)
	client := open(t, dir)
	check(t, client.Ping(t.Context()).Err())
	select {
	case <-exited:
		t.Fatal("exited with a connection open")
	case <-time.After(3 * idle):
	}
	check(t, client.Close())
	check(t, <-exited)
	if _, err := folder(dir).address(); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("its address is still there: %v", err)
	}
}

func TestExitsWhenItsFolderIsRemovedAndLeavesTheNextOneAlone(t *testing.T) {
	dir := t.TempDir()
	exited := serve(t, dir, time.Hour)
	check(t, open(t, dir).Ping(t.Context()).Err())
	check(t, os.RemoveAll(dir))
	check(t, os.Mkdir(dir, 0o700))
	serve(t, dir, time.Hour)

	check(t, <-exited)
	check(t, open(t, dir).Ping(t.Context()).Err())
	if _, err := os.Stat(folder(dir).path(snapshotFile)); err == nil {
		t.Error("the old store saved into the new folder")
	}
}

// An export is encoded while scripts go on, so it must share nothing with the live keys.
func TestAnExportIsUntouchedByLaterWrites(t *testing.T) {
	e, client := bareEngine(t)
	write := func(value string) {
		for _, command := range [][]any{
			{"RPUSH", "list", value},
			{"LSET", "list", 0, value},
			{"SADD", "set", value},
			{"HSET", "hash", "f", value},
			{"ZADD", "zset", 1, value},
			{"XADD", "stream", "MAXLEN", 1, "*", "k", value},
		} {
			check(t, client.Do(t.Context(), command...).Err())
		}
	}
	write("old")
	keys := e.export()
	before := fmt.Sprint(keys)
	write("new")
	if after := fmt.Sprint(keys); after != before {
		t.Errorf("exported:\n%s\nit became:\n%s", before, after)
	}
}
