package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/internal/config"
	"github.com/camel-coord/camel-coord/internal/install"
	"github.com/camel-coord/camel-coord/policy"
)

func newInstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install --profile NAME",
		Short: "Add the plugin to a Harness profile, or upgrade it",
		Long: `Add the plugin to a DeepSeek Harness profile, with a copy of this binary. Run it again to upgrade.

--redis, --account and --member are saved in the config file, so that the plugin
and the command line use the same store.`,
		Example: "  camel-coord install --profile web --redis redis://127.0.0.1:6379",
		Args:    cobra.NoArgs,
	}
	target := targetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := config.Load(config.Sources{Flags: cmd.Flags(), FileMayBeMissing: true})
		if err != nil {
			return err
		}
		self, err := os.Executable()
		if err != nil {
			return err
		}
		dir, err := install.Install(cmd.Context(), target(), self)
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		fmt.Fprintf(out, "Installed in %s. Restart the Harness to load it.\n", dir)
		if err := saveFlags(cmd, cfg); err != nil {
			return err
		}
		if !(policy.Layers{cfg.Defaults}).Enabled() {
			fmt.Fprintln(out, `It does nothing until a policy is enabled: type "/camel preset auto" in a task, or set CAMEL_POLICY=auto.`)
		}
		return nil
	}
	return cmd
}

// saveFlags writes the settings that were given as flags to the config file.
func saveFlags(cmd *cobra.Command, cfg config.Config) error {
	values := map[string]string{}
	for flag, setting := range map[string][2]string{
		"redis":   {config.KeyRedisURL, cfg.RedisURL},
		"account": {config.KeyAccount, cfg.Account},
		"member":  {config.KeyMember, cfg.Member},
	} {
		if cmd.Flags().Changed(flag) {
			values[setting[0]] = setting[1]
		}
	}
	if len(values) == 0 {
		return nil
	}
	if err := config.Save(cfg.File, values); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Saved the settings in %s.\n", cfg.File)
	if cmd.Flags().Changed("config") {
		fmt.Fprintln(cmd.OutOrStdout(), "Set CAMEL_CONFIG to that file where the Harness runs.")
	}
	return nil
}

func newUninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall --profile NAME",
		Short: "Remove the plugin from a Harness profile",
		Long:  "Remove the plugin from a DeepSeek Harness profile. Sessions and the config file stay as they are.",
		Args:  cobra.NoArgs,
	}
	target := targetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		removed, err := install.Uninstall(cmd.Context(), target())
		if err != nil {
			return err
		}
		message := "Removed the plugin from profile %s.\n"
		if !removed {
			message = "Profile %s does not have the plugin.\n"
		}
		fmt.Fprintf(cmd.OutOrStdout(), message, target().Profile)
		return nil
	}
	return cmd
}

func targetFlags(cmd *cobra.Command) func() install.Target {
	profile := cmd.Flags().String("profile", "", "`NAME` of the Harness profile, such as web or headless")
	harness := cmd.Flags().String("dsh", "dsh", "`COMMAND` that runs the Harness")
	_ = cmd.MarkFlagRequired("profile")
	return func() install.Target {
		command := strings.Fields(*harness)
		if _, err := os.Stat(*harness); err == nil {
			command = []string{*harness} // a path, which may hold spaces
		}
		return install.Target{Profile: *profile, Harness: command}
	}
}
