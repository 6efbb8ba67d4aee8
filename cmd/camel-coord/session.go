package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/doctor"
	"github.com/camel-coord/camel-coord/internal/safetext"
	"github.com/camel-coord/camel-coord/internal/table"
	"github.com/camel-coord/camel-coord/policy"
)

// A session is a command's way to the store. It never falls back on local
// state: what a command prints is what the store said.
type session struct {
	coord          *coordinator.Coordinator
	account, store string
	out            io.Writer
}

// withSession makes a command's RunE.
func withSession(run func(ctx context.Context, s *session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		coord, closeAll, err := cfg.Open(coordinator.Options{})
		if err != nil {
			return err
		}
		defer func() { _ = closeAll() }()
		return run(cmd.Context(), &session{coord, cfg.Account, coord.Health().Store, cmd.OutOrStdout()}, args)
	}
}

// ask makes one call to the store, and names the store if that fails.
func ask[T any](ctx context.Context, s *session, call func(context.Context) (T, error)) (T, error) {
	bounded, cancel := context.WithTimeout(ctx, doctor.Patience)
	defer cancel()
	result, err := call(bounded)
	if err == nil || ctx.Err() != nil {
		return result, errors.Join(err, ctx.Err())
	}
	cause, mend := doctor.Explain(err)
	return result, fmt.Errorf("store %s: %s\n%s", s.store, safetext.Line(cause), mend)
}

func (s *session) heading() string { return table.Heading(s.account, s.store) }

func printJSON(w io.Writer, value any) error {
	line, err := safetext.JSON(value)
	if err == nil {
		_, err = fmt.Fprintln(w, line)
	}
	return err
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// checkNames refuses a flag given as blank, as from an unset shell variable, where
// it would quietly mean "all" or "none".
func checkNames(cmd *cobra.Command, flags ...string) error {
	for _, name := range flags {
		flag := cmd.Flags().Lookup(name)
		if value := flag.Value.String(); flag.Changed && (strings.TrimSpace(value) == "" || len(value) > policy.MaxNameBytes) {
			return usageErrorf("--%s must be a name of 1 to %d bytes", name, policy.MaxNameBytes)
		}
	}
	return nil
}
