package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/internal/config"
	"github.com/camel-coord/camel-coord/internal/safetext"
)

// Exit codes. The last two follow timeout(1) and the shell.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitTimeout     = 124
	exitInterrupted = 130
)

// An exitError is a failure with an exit code of its own.
type exitError struct {
	error
	code int
}

func usageErrorf(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitUsage}
}

// execute runs the command line, reports any failure and returns the exit code.
func execute(ctx context.Context, root *cobra.Command) int {
	started := false
	markStart(root, &started)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	code, message := exitFailure, err.Error()
	if own, ok := errors.AsType[exitError](err); ok {
		code = own.code
	} else if !started {
		code = exitUsage
	}
	if code == exitUsage {
		message = fmt.Sprintf("%s\nSee %q.", config.HideURLs(strings.TrimSpace(message)), cmd.CommandPath()+" --help")
	}
	for line := range strings.SplitSeq("camel-coord: "+message, "\n") {
		root.PrintErrln(safetext.Line(strings.ReplaceAll(line, "\t", "  ")))
	}
	return code
}

// markStart tells cobra's complaints about the command line from a command's own
// failures: cobra gives them no type, but they all come before RunE.
func markStart(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		markStart(child, started)
	}
}
