package main

import (
	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/internal/embedded"
)

// newStoreCommand reads no settings: the store starts with an empty environment,
// and serves clients whose settings differ.
func newStoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "store STATE-DIR",
		Short:  "Run the embedded store, which other commands start when they need it",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return embedded.Serve(cmd.Context(), args[0], embedded.IdleExit, cmd.ErrOrStderr())
		},
	}
}
