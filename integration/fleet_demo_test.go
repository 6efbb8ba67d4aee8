//go:build unix

package integration

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/camel-coord/camel-coord/internal/testenv"
)

// demoCommand gives the demo settings that it must ignore, and one folder, which it must leave empty.
func demoCommand(t *testing.T) *exec.Cmd {
	dir := t.TempDir()
	t.Cleanup(func() {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("the demo left %v", left)
		}
	})
	cmd := testenv.Command(testenv.Binary(t), "demo")
	cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "CAMEL_REDIS_URL=not a URL", "CAMEL_POLICY=nonsense"}
	return cmd
}

func TestDemoShowsTheDifference(t *testing.T) {
	t.Parallel()
	out, err := demoCommand(t).CombinedOutput()
	fleetMust(t, err)
	for _, want := range []string{
		`Without coordination +[1-9]\d* +[1-9]\d* +\d+%`,
		`With camel-coord +[1-9]\d* +0 +\d+%`,
		`demo.*free-model`,
	} {
		if !regexp.MustCompile(want).Match(out) {
			t.Errorf("nothing matches %s in:\n%s", want, out)
		}
	}
}

func TestDemoCleansUpWhenInterrupted(t *testing.T) {
	t.Parallel()
	cmd := demoCommand(t)
	out, err := cmd.StdoutPipe()
	fleetMust(t, err)
	fleetMust(t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.Contains(lines.Text(), "2s  #") {
			fleetMust(t, cmd.Process.Signal(syscall.SIGINT))
		}
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
}
