//go:build !linux

package testenv

import "os/exec"

// Command is [exec.Command]. Only Linux can tie a process's life to its parent's.
func Command(name string, args ...string) *exec.Cmd { return exec.Command(name, args...) }
