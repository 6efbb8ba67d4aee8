package harnesstest

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/testenv"
)

// patience bounds every wait. It is long because test machines are often loaded.
const patience = 2 * time.Minute

// Event is a session's command/*, llm/*, turn/*, compaction/* or title event.
type Event struct {
	Session string
	Type    string
	Time    int64 // Unix milliseconds
	Data    struct {
		Name, Args, Kind, Text   string // of a command
		RetryID, PolicyKey, Mode string
		Retry, MaxRetries        int
		DelayMs                  float64
		Reason                   struct {
			Kind  string
			Error struct{ Code, Message string }
		}
	}
}

// Output is what a process has written so far.
type Output struct {
	Stdout, Stderr string
	Events         []Event
	// Closed is true once the Harness and the plugin's child, which shares its stderr, have both gone.
	Closed bool
}

// Process is a running Harness. It is stopped when the test ends, and fails the
// test if the retry invariant has fired.
type Process struct {
	// Home is its DSH_HOME.
	Home string
	cmd  *exec.Cmd

	mu      sync.Mutex
	output  Output
	changed chan struct{}
}

// Headless starts a Harness that runs one task and exits.
func Headless(t testing.TB, opts Options, task string) *Process {
	t.Helper()
	return start(t, opts, "headless", task)
}

func start(t testing.TB, opts Options, profile string, args ...string) *Process {
	t.Helper()
	dsh := Command(t)
	p := &Process{Home: opts.Home, changed: make(chan struct{})}
	if p.Home == "" && opts.Plugin {
		p.Home = NewHome(t, profile)
	} else if p.Home == "" {
		p.Home = t.TempDir()
	}
	p.cmd = testenv.Command(dsh, append([]string{"--profile", profile, "--patch", opts.writePatch(t)}, args...)...)
	p.cmd.Dir, p.cmd.Env = t.TempDir(), opts.env(t, p.Home)
	stdout, err := p.cmd.StdoutPipe()
	must(t, err)
	stderr, err := p.cmd.StderrPipe()
	must(t, err)
	must(t, p.cmd.Start())

	go func() {
		var readers sync.WaitGroup
		readers.Go(func() { p.read(stdout, (*Output).addStdout) })
		readers.Go(func() { p.read(stderr, func(o *Output, line string) { o.Stderr += line }) })
		readers.Wait()
		_ = p.cmd.Wait() // ExitCode reports it
		p.update(func(o *Output) { o.Closed = true })
	}()
	t.Cleanup(func() { p.cleanUp(t) })
	return p
}

func (p *Process) cleanUp(t testing.TB) {
	p.Signal(syscall.SIGKILL)
	output := p.Wait(t)
	fired := func(text string) bool { return strings.Contains(text, "invariant violated") }
	if fired(output.Stderr) || slices.ContainsFunc(output.Events, func(e Event) bool { return fired(e.Data.Reason.Error.Message) }) {
		t.Error("the Harness's retry invariant fired")
	}
	if t.Failed() {
		t.Logf("the Harness's stderr:\n%s", output.Stderr)
	}
}

func (p *Process) read(from io.Reader, add func(*Output, string)) {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadString('\n')
		p.update(func(o *Output) { add(o, line) })
		if err != nil {
			return
		}
	}
}

func (o *Output) addStdout(line string) {
	var event Event
	if data, ok := strings.CutPrefix(line, "@event "); ok {
		_ = json.Unmarshal([]byte(data), &event) // a field of another type is one that tests do not read
		o.Events = append(o.Events, event)
	} else {
		o.Stdout += line
	}
}

func (p *Process) update(edit func(*Output)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit(&p.output)
	close(p.changed)
	p.changed = make(chan struct{})
}

// Output returns what has been written so far.
func (p *Process) Output() Output {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output
}

// Await blocks until done is true of the output, and fails the test if it never is.
func (p *Process) Await(t testing.TB, what string, done func(Output) bool) Output {
	t.Helper()
	for timeout := time.After(patience); ; {
		p.mu.Lock()
		output, changed := p.output, p.changed
		p.mu.Unlock()
		if done(output) {
			return output
		}
		if output.Closed {
			t.Fatalf("the Harness exited before %s:\n%s%s", what, output.Stdout, output.Stderr)
		}
		select {
		case <-changed:
		case <-timeout:
			t.Fatalf("timed out waiting for %s:\n%s%s", what, output.Stdout, output.Stderr)
		}
	}
}

// AwaitStderr blocks until stderr holds text.
func (p *Process) AwaitStderr(t testing.TB, text string) {
	t.Helper()
	p.Await(t, text, func(o Output) bool { return strings.Contains(o.Stderr, text) })
}

// Wait blocks until the Harness and the plugin's child have exited.
func (p *Process) Wait(t testing.TB) Output {
	t.Helper()
	return p.Await(t, "the Harness and its child to exit", func(o Output) bool { return o.Closed })
}

// Succeeds waits for a headless task, and fails the test unless it printed text and exited with 0.
func (p *Process) Succeeds(t testing.TB, text string) Output {
	t.Helper()
	output := p.Wait(t)
	if p.ExitCode() != 0 || !strings.Contains(output.Stdout, text) {
		t.Errorf("the task failed with status %d:\n%s%s", p.ExitCode(), output.Stdout, output.Stderr)
	}
	return output
}

// ExitCode is valid after Wait.
func (p *Process) ExitCode() int { return p.cmd.ProcessState.ExitCode() }

// Signal signals the Harness, if it is still running.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// PID is the Harness's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }
