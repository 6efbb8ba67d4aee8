package plugin_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/creachadair/jrpc2"
	"github.com/creachadair/jrpc2/channel"
	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/plugin"
	"github.com/camel-coord/camel-coord/policy"
)

type object = map[string]any

// shim plays the shim's part against a real plugin and coordinator, on a simulated clock.
type shim struct {
	*testing.T
	start    time.Time
	store    *miniredis.Miniredis
	defaults policy.Patch
	client   *jrpc2.Client
	coord    *coordinator.Coordinator
	stop     func()
	verbs    map[string]string
	records  map[string]map[string]string

	mu     sync.Mutex
	stderr strings.Builder
	notes  []string
	dials  int
}

func simulate(t *testing.T, defaults string, test func(*shim)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &shim{T: t, start: time.Now(), store: miniredis.NewMiniRedis(), records: map[string]map[string]string{}}
		defer s.store.Close()
		var err error
		s.defaults, err = policy.ParseSpec(defaults)
		s.must(err)
		s.startChild()
		defer func() { s.stop() }()
		s.announce("task", "")
		test(s)
	})
}

func (s *shim) startChild() {
	in, toChild := io.Pipe()
	fromChild, out := io.Pipe()
	served := make(chan error)
	go func() {
		err := plugin.Serve(context.Background(), plugin.Options{In: in, Out: out, Stderr: s, Open: s.open})
		out.Close()
		served <- err
	}()
	s.client = jrpc2.NewClient(channel.Line(fromChild, toChild), &jrpc2.ClientOptions{OnNotify: s.noted})
	s.stop = func() {
		s.client.Close()
		s.must(<-served)
	}
	var greeting struct{ Records map[string]string }
	s.call("start", object{"protocol": 1}, &greeting)
	s.verbs = greeting.Records
}

func (s *shim) open(_ json.RawMessage, logger *slog.Logger) (plugin.Setup, error) {
	client := redis.NewClient(&redis.Options{
		Addr: "127.0.0.1:0", Protocol: 2, DisableIdentity: true, ContextTimeoutEnabled: true,
		Dialer: func(context.Context, string, string) (net.Conn, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.dials++
			return s.store.Dial()
		},
	})
	coord, err := coordinator.New(client, coordinator.Options{Logger: logger})
	s.coord = coord
	return plugin.Setup{Defaults: s.defaults, Coordinator: coord, Close: func() error {
		defer client.Close()
		return coord.Close()
	}}, err
}

func (s *shim) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stderr.Write(line)
}

func (s *shim) noted(req *jrpc2.Request) {
	var note struct{ Text string }
	s.must(req.UnmarshalParams(&note))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = append(s.notes, note.Text)
}

// said returns stderr and the notes, once the plugin has nothing left to do.
func (s *shim) said() (stderr string, notes []string) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stderr.String(), s.notes
}

func (s *shim) must(err error) {
	s.Helper()
	if err != nil {
		s.Error(err)
	}
}

func (s *shim) call(method string, params, result any) {
	s.Helper()
	s.must(s.client.CallResult(s.Context(), method, params, result))
}

func (s *shim) notify(method string, params any) {
	s.Helper()
	s.must(s.client.Notify(s.Context(), method, params))
	synctest.Wait()
}

func (s *shim) announce(task, parent string) {
	if s.records[task] == nil {
		s.records[task] = map[string]string{}
	}
	s.notify("task", object{"task": task, "parent": parent, "records": s.records[task]})
}

// try runs a command on a task and, as the shim does, sends back the record that it made.
func (s *shim) try(task, input string) (text string, ok bool) {
	s.Helper()
	verb, argument, _ := strings.Cut(input, " ")
	var reply struct{ Kind, Text string }
	s.call("command", object{"task": task, "verb": verb, "argument": argument, "logged": true}, &reply)
	if record := s.verbs[verb]; record != "" && reply.Kind == "success" {
		s.records[task][record] = reply.Text
		s.announce(task, "")
	}
	return reply.Text, reply.Kind == "success"
}

func (s *shim) camel(input string) string {
	s.Helper()
	text, ok := s.try("task", input)
	if !ok {
		s.Fatalf("/camel %s: %s", input, text)
	}
	return text
}

// admit returns the call's id, or zero for one that is left to the Harness.
func (s *shim) admit(extra object) int {
	params := object{"task": "task", "provider": "p", "model": "m", "since": time.Now().UnixMilli()}
	maps.Copy(params, extra)
	var reply struct{ Call int }
	s.call("admit", params, &reply)
	return reply.Call
}

// request makes a whole model call, which succeeds.
func (s *shim) request(extra object) {
	call := s.admit(extra)
	s.must(s.client.Notify(s.Context(), "answered", object{"call": call}))
	s.must(s.client.Notify(s.Context(), "ended", object{"call": call}))
}

// background starts work and lets it block. The result waits for it, and says when it ended.
func (s *shim) background(work func()) (ended func() time.Duration) {
	done := make(chan time.Duration, 1)
	go func() {
		work()
		done <- time.Since(s.start)
	}()
	synctest.Wait()
	return func() time.Duration { return <-done }
}

// wantTime allows for the coordinator's margin.
func (s *shim) wantTime(got, want time.Duration) {
	s.Helper()
	if got < want || got > want+1100*time.Millisecond {
		s.Errorf("it ended at %v, want %v", got, want)
	}
}

func (s *shim) wantWords(text string, words ...string) {
	s.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			s.Errorf("no %q in %q", word, text)
		}
	}
}
