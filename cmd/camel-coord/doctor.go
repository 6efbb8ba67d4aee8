package main

import (
	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/internal/config"
	"github.com/camel-coord/camel-coord/internal/doctor"
)

func newDoctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, the store and the plugin, and say how to mend each",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return doctor.Run(cmd.Context(), cmd.OutOrStdout(), config.Sources{Flags: cmd.Flags()}, versionLine())
		},
	}
}
