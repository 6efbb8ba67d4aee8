package main

import (
	"context"
	"encoding/json"
	"log/slog"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/config"
	"github.com/camel-coord/camel-coord/internal/telemetry"
	"github.com/camel-coord/camel-coord/plugin"
)

func newPluginCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "plugin",
		Short:  "Serve the Harness plugin on stdio; its shim starts this",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// If the Harness is killed, a write must not kill us before we give back our slots.
			signal.Ignore(syscall.SIGPIPE)
			return plugin.Serve(cmd.Context(), plugin.Options{
				In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(), Open: openPlugin,
			})
		},
	}
}

func openPlugin(row json.RawMessage, logger *slog.Logger) (plugin.Setup, error) {
	cfg, err := config.Load(config.Sources{Row: row})
	if err != nil {
		return plugin.Setup{}, err
	}
	providers, err := telemetry.Start(context.Background(), telemetry.WithLogger(logger))
	if err != nil {
		return plugin.Setup{}, err
	}
	coord, closeStore, err := cfg.Open(coordinator.Options{Logger: logger, TracerProvider: providers.Tracer, MeterProvider: providers.Meter})
	if err != nil {
		providers.Shutdown()
		return plugin.Setup{}, err
	}
	return plugin.Setup{Defaults: cfg.Defaults, Coordinator: coord, Close: func() error {
		defer providers.Shutdown()
		return closeStore()
	}}, nil
}
