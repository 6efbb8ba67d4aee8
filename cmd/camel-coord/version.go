package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by a release build, with -ldflags "-X main.release=...".
var release string

// version is the release, or else what the Go tool recorded about the source.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return release
}

func versionLine() string {
	return fmt.Sprintf("camel-coord %s (%s, %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), versionLine())
			return err
		},
	}
}
