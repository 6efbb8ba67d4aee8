package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/internal/config"
	"github.com/camel-coord/camel-coord/internal/table"
	"github.com/camel-coord/camel-coord/policy"
)

func newLimitsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "limits",
		Short: "Declare the account's real limits, once for the whole team",
		Args:  cobra.NoArgs,
	}
	cmd.AddCommand(newLimitsApplyCommand(), newLimitsListCommand(), &cobra.Command{
		Use:   "clear",
		Short: "Remove all declared limits",
		Args:  cobra.NoArgs,
		RunE: withSession(func(ctx context.Context, s *session, _ []string) error {
			return s.replaceLimits(ctx, nil)
		}),
	})
	return cmd
}

func newLimitsApplyCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "apply FILE...",
		Short: "Replace all declared limits with those in YAML or JSON files (- is standard input)",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			limits, err := readLimitFiles(cmd.InOrStdin(), paths)
			if err != nil {
				return fmt.Errorf("%w\nThe stored limits were not changed", err)
			}
			if dryRun {
				return table.Limits(cmd.OutOrStdout(), table.Count(len(limits), "valid limit")+", not applied.", limits)
			}
			return withSession(func(ctx context.Context, s *session, _ []string) error {
				return s.replaceLimits(ctx, limits)
			})(cmd, paths)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the files and show their limits, without reaching the store")
	return cmd
}

func newLimitsListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show the declared limits",
		Args:  cobra.NoArgs,
		RunE: withSession(func(ctx context.Context, s *session, _ []string) error {
			limits, err := ask(ctx, s, s.coord.Limits)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(s.out, map[string]any{"limits": append([]policy.Limit{}, limits...)})
			}
			return table.Limits(s.out, s.heading()+": "+table.Count(len(limits), "limit")+" declared.", limits)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, `print JSON that "limits apply" accepts`)
	return cmd
}

func readLimitFiles(stdin io.Reader, paths []string) ([]policy.Limit, error) {
	var all []policy.Limit
	for _, path := range paths {
		limits, err := readLimitFile(stdin, path)
		if err != nil {
			return nil, err
		}
		all = append(all, limits...)
	}
	if err := policy.ValidateLimits(all); err != nil {
		return nil, fmt.Errorf("counting through all the files: %w", err)
	}
	return all, nil
}

func readLimitFile(stdin io.Reader, path string) ([]policy.Limit, error) {
	name, source := "standard input", stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		name, source = path, file
	}
	limits, err := config.ReadLimits(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return limits, nil
}

// replaceLimits also shows the limits that it drops, which may be a teammate's.
func (s *session) replaceLimits(ctx context.Context, limits []policy.Limit) error {
	dropped, err := ask(ctx, s, func(ctx context.Context) ([]policy.Limit, error) {
		// Limits that cannot be read must still be replaceable.
		before, _ := s.coord.Limits(ctx)
		return slices.DeleteFunc(slices.Clone(before), func(l policy.Limit) bool { return slices.Contains(limits, l) }), s.coord.SetLimits(ctx, limits)
	})
	if err != nil {
		return err
	}
	err = table.Limits(s.out, s.heading()+": "+table.Count(len(limits), "limit")+" declared.", limits)
	if err != nil || len(dropped) == 0 {
		return err
	}
	fmt.Fprintln(s.out)
	return table.Limits(s.out, "No longer in force:", dropped)
}
