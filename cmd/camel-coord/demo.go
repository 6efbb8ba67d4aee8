package main

import (
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/internal/demo"
)

func newDemoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch four processes share a quota, with and without coordination",
		Long: `Runs four real processes against a rate-limited provider on loopback: first each on
its own, then sharing one count. It takes about 20 seconds, needs no account or
Redis, ignores your settings and leaves nothing behind.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			return demo.Run(cmd.Context(), cmd.OutOrStdout(), func() *exec.Cmd { return exec.Command(self, "demo", "worker") })
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:    "worker",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return demo.Work(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	})
	return cmd
}
