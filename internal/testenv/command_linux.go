package testenv

import (
	"os/exec"
	"syscall"
)

// Command is [exec.Command] for a process that must not outlive a test binary
// that panics or times out, when no cleanup runs.
func Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}
