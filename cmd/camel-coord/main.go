// Command camel-coord makes many agents share one LLM account's quota.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/internal/config"
)

func commands() []*cobra.Command {
	return []*cobra.Command{
		newDemoCommand(),
		newAcquireCommand(),
		newDoctorCommand(),
		newEventsCommand(),
		newLimitsCommand(),
		newQuotasCommand(),
		newStoreCommand(),
		newInstallCommand(),
		newUninstallCommand(),
		newClassifyCommand(),
		newPluginCommand(),
		newServeCommand(),
		newVersionCommand(),
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(execute(ctx, newRootCommand()))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "camel-coord",
		Short: "Share one LLM account's quota between many agents",
		Long: `camel-coord makes many agents, on one machine or many, share one LLM account's quota.

Start with "camel-coord demo", then "camel-coord install --profile NAME".`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate(fmt.Sprintln(versionLine()))
	config.AddFlags(root.PersistentFlags())
	root.AddCommand(commands()...)
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if !cmd.Runnable() {
			// Otherwise cobra answers a mistyped subcommand with help and success.
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
	return root
}

// loadConfig reads the settings, with the persistent flags on top.
func loadConfig(cmd *cobra.Command) (config.Config, error) {
	return config.Load(config.Sources{Flags: cmd.Flags()})
}
