package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/doctor"
	"github.com/camel-coord/camel-coord/internal/safetext"
	"github.com/camel-coord/camel-coord/internal/table"
)

type eventsFlags struct {
	task           string
	last           int
	follow, asJSON bool
}

func newEventsCommand() *cobra.Command {
	var f eventsFlags
	cmd := &cobra.Command{
		Use:   "events",
		Short: "Show recent waits, refusals, retries and quota changes",
		Args:  cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if f.last < 1 {
				return usageErrorf("--last must be at least 1")
			}
			return checkNames(cmd, "task")
		},
	}
	cmd.RunE = withSession(func(ctx context.Context, s *session, _ []string) error {
		return f.run(ctx, s, cmd.ErrOrStderr())
	})
	cmd.Flags().StringVar(&f.task, "task", "", "only the events of the task with this `ID`")
	cmd.Flags().IntVar(&f.last, "last", 100, "start with the latest `N` events")
	cmd.Flags().BoolVarP(&f.follow, "follow", "f", false, "go on printing events as they happen, until interrupted")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print one JSON object a line")
	return cmd
}

// run keeps remarks on stderr, so that stdout holds one event a line and nothing else.
func (f eventsFlags) run(ctx context.Context, s *session, stderr io.Writer) error {
	query := coordinator.EventQuery{Task: f.task, Max: f.last}
	read := func(ctx context.Context) ([]coordinator.Event, error) { return s.coord.Events(ctx, query) }
	events, err := ask(ctx, s, read)
	if err != nil {
		return err
	}
	if !f.asJSON {
		fmt.Fprintln(stderr, safetext.Line(s.heading()+": "+table.Count(len(events), "recent event")+"."))
	}
	for failing := false; ; failing = err != nil {
		for _, event := range events {
			if err := f.print(s.out, event); err != nil {
				return err
			}
			query.After = event.ID
		}
		if !f.follow {
			return nil
		}
		query.After, query.Max, query.Block = cmp.Or(query.After, "0-0"), 0, doctor.Patience/2
		if events, err = ask(ctx, s, read); ctx.Err() != nil {
			return nil
		}
		if err != nil && !failing {
			fmt.Fprintf(stderr, "camel-coord: %v\nTrying again until it answers.\n", err)
		}
		if err != nil {
			pause(ctx, time.Second)
		}
	}
}

func (f eventsFlags) print(w io.Writer, event coordinator.Event) error {
	if f.asJSON {
		return printJSON(w, event)
	}
	_, err := fmt.Fprintln(w, table.Event(event))
	return err
}
