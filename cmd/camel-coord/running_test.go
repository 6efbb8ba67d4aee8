//go:build unix

package main

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/testenv"
)

const oneAnHour = `--policy={"throttle":{"enabled":true,"maxRequests":1,"windowMs":3600000}}`

// A process is a running command, with stdout and stderr read as one.
type process struct {
	t     *testing.T
	cmd   *exec.Cmd
	lines *bufio.Scanner
	seen  strings.Builder
}

func start(t *testing.T, server *testenv.Server, args ...string) *process {
	t.Helper()
	cmd := testenv.Command(testenv.Binary(t), args...)
	cmd.Env = []string{"HOME=" + t.TempDir(), "CAMEL_REDIS_URL=" + server.URL}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	hung := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { hung.Reset(0) })
	return &process{t: t, cmd: cmd, lines: bufio.NewScanner(out)}
}

// prints reads on to the next line that matches.
func (p *process) prints(pattern string) *process {
	p.t.Helper()
	for re := regexp.MustCompile(pattern); p.lines.Scan(); {
		p.seen.WriteString(p.lines.Text() + "\n")
		if re.MatchString(p.lines.Text()) {
			return p
		}
	}
	p.t.Fatalf("%v did not print %q:\n%s", p.cmd.Args, pattern, &p.seen)
	return nil
}

func (p *process) signal(s os.Signal) *process {
	_ = p.cmd.Process.Signal(s)
	return p
}

func (p *process) exitsWith(code int) {
	p.t.Helper()
	for p.lines.Scan() {
		p.seen.WriteString(p.lines.Text() + "\n")
	}
	if err := p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != code {
		p.t.Errorf("%v: got %v, want exit code %d:\n%s", p.cmd.Args, err, code, &p.seen)
	}
	if strings.ContainsAny(p.seen.String(), "\x1b\u009b") {
		p.t.Errorf("%v sent an escape into a pipe: %q", p.cmd.Args, &p.seen)
	}
}

func TestAWaitIsVisibleAndCanBeInterrupted(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	acquire := []string{"acquire", "--provider=p", "--model=\x1b[2J\u009b", "--member=\x1b]0;x", oneAnHour}
	follow := start(t, server, "events", "--follow").prints("0 recent events")
	start(t, server, acquire...).exitsWith(0)

	waiting := start(t, server, acquire...).prints(`p/\\x1b\[2J\\u009b: waiting about \S+ for the limit of 1 requests? per 1h`)
	watch := start(t, server, "quotas", "--watch").prints(`1 request/1h +configured +1 `)
	start(t, server, "quotas", "--json").prints(`"waiting":1`).exitsWith(0)

	waiting.signal(os.Interrupt).exitsWith(exitInterrupted)
	watch.prints(`^p/\S+ +1 +1 request/1h +configured +0 `).signal(os.Interrupt).exitsWith(0)
	follow.prints(`cancelled .*member=\\x1b`).signal(syscall.SIGTERM).exitsWith(0)
}

func TestWatchersOutlastAnOutage(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	watch := start(t, server, "quotas", "--watch", "--json").prints(`"routes"`)
	follow := start(t, server, "events", "--follow").prints("recent events")
	server.Kill()
	watch.prints(`"error"`)
	follow.prints("Trying again")
	server.Restart(t)
	watch.prints(`"routes"`).signal(os.Interrupt).exitsWith(0)

	acquire := []string{"acquire", "--provider=p", "--model=m", oneAnHour}
	start(t, server, acquire...).exitsWith(0)
	start(t, server, acquire...).prints("waiting").signal(os.Interrupt).exitsWith(exitInterrupted)
	follow.prints("cancelled").signal(os.Interrupt).exitsWith(0)
}

func TestAFrozenRedisIsAFailure(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	if err := server.Process().Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	start(t, server, "quotas").prints("no answer within").exitsWith(exitFailure)
}

func TestDoctorFindsWhatIsWrongWithAServer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flags, finding, mend string
		code                 int
	}{
		"sound":      {"--appendonly yes", "^ok +eviction", "^ok +persistence", 0},
		"evicting":   {"--maxmemory 100mb --maxmemory-policy allkeys-lru", "^FAIL +eviction", "noeviction", 1},
		"password":   {"--requirepass s3cret", "^FAIL +store .*NOAUTH", "Add the password", 1},
		"no scripts": {"--user default on nopass ~* &* +@all -@scripting", "^FAIL +scripts .*NOPERM", "permissions", 1},
		"no channel": {"--user default on nopass ~* resetchannels +@all", "^FAIL +scripts", "permissions", 1},
		"no INFO":    {"--user default on nopass ~* &* +@all -info", "^warn +eviction", "^ok +scripts", 0},
	} {
		t.Run(name, func(t *testing.T) {
			start(t, testenv.Redis(t, strings.Fields(c.flags)...), "doctor").prints(c.finding).prints(c.mend).exitsWith(c.code)
		})
	}
}
