package testenv

import (
	"bufio"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// Server is a real Redis or Valkey process on loopback. It ends with its test.
type Server struct {
	Addr string // host:port
	URL  string // redis://host:port
	Dir  string // its working folder

	program string
	flags   []string
	cmd     *exec.Cmd
}

// Redis starts a redis-server that saves nothing, unless flags say otherwise.
func Redis(t testing.TB, flags ...string) *Server {
	t.Helper()
	return StartServer(t, "redis-server", flags...)
}

// StartServer is [Redis] for any of the servers that [Tool] knows. A first flag
// that is not an option names a config file.
func StartServer(t testing.TB, name string, flags ...string) *Server {
	t.Helper()
	s := &Server{program: Tool(t, name), flags: flags, Dir: t.TempDir()}
	t.Cleanup(s.Kill)
	for {
		s.Addr = FreeAddr(t)
		s.URL = "redis://" + s.Addr
		log, ready := s.launch(t)
		if ready {
			return s
		}
		if !strings.Contains(log, "Address already in use") {
			t.Fatalf("%s did not start:\n%s", name, log)
		}
	}
}

// Restart starts the server again on the same address, killing it first if it runs.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Kill()
	if log, ready := s.launch(t); !ready {
		t.Fatalf("%s did not restart:\n%s", s.program, log)
	}
}

// Kill ends the server as a crash would.
func (s *Server) Kill() {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}

// Process returns the running server, for sending it signals.
func (s *Server) Process() *os.Process { return s.cmd.Process }

// Client returns a new client, which is closed when the test ends.
func (s *Server) Client(t testing.TB) *redis.Client { return client(t, s.Addr) }

// launch starts the process and reads its log until it is ready or has ended.
func (s *Server) launch(t testing.TB) (log string, ready bool) {
	t.Helper()
	host, port, _ := net.SplitHostPort(s.Addr)
	// Later options win, and a config file must come before them all.
	at := 0
	if len(s.flags) > 0 && !strings.HasPrefix(s.flags[0], "--") {
		at = 1
	}
	args := slices.Insert(slices.Clone(s.flags), at, "--bind", host, "--port", port, "--dir", s.Dir, "--save", "")
	cmd := Command(s.program, args...)
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s.cmd = cmd

	var seen strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(out, &seen)); lines.Scan(); {
		if line := lines.Text(); strings.Contains(line, "Ready to accept") || strings.Contains(line, "Sentinel ID") {
			go func() { _, _ = io.Copy(io.Discard, out) }()
			return "", true
		}
	}
	s.Kill()
	return seen.String(), false
}

// EachStore runs f on an empty miniredis, Redis 7, Redis 8 and Valkey, as subtests.
func EachStore(t *testing.T, f func(t *testing.T, client redis.UniversalClient)) {
	t.Helper()
	t.Run("miniredis", func(t *testing.T) { f(t, client(t, miniredis.RunT(t).Addr())) })
	for _, store := range []struct{ name, program string }{
		{"redis7", "redis-server-7"},
		{"redis8", "redis-server"},
		{"valkey", "valkey-server"},
	} {
		t.Run(store.name, func(t *testing.T) { f(t, StartServer(t, store.program).Client(t)) })
	}
}

// client has the options that the product uses: contexts bound calls, and nothing is resent.
func client(t testing.TB, addr string) *redis.Client {
	c := redis.NewClient(&redis.Options{Addr: addr, ContextTimeoutEnabled: true, MaxRetries: -1, DialerRetries: 1})
	t.Cleanup(func() { _ = c.Close() })
	return c
}
