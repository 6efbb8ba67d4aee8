package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/safetext"
	"github.com/camel-coord/camel-coord/internal/table"
)

const watchInterval = time.Second

func newQuotasCommand() *cobra.Command {
	var asJSON, watch bool
	cmd := &cobra.Command{
		Use:   "quotas",
		Short: "Show each route's limits, use, waiters and cooldown",
		Args:  cobra.NoArgs,
		RunE: withSession(func(ctx context.Context, s *session, _ []string) error {
			quotas, err := ask(ctx, s, s.coord.Quotas)
			switch {
			case err != nil:
				return err
			case watch:
				return s.watchQuotas(ctx, quotas, asJSON)
			case asJSON:
				return printJSON(s.out, quotas)
			}
			return table.Quotas(s.out, quotas)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON; with --watch, one line for each reading")
	cmd.Flags().BoolVar(&watch, "watch", false, "read again every second, until interrupted")
	cmd.AddCommand(newQuotasResetCommand())
	return cmd
}

// watchQuotas outlasts an outage, and shows it in place of stale figures.
func (s *session) watchQuotas(ctx context.Context, quotas coordinator.Quotas, asJSON bool) error {
	for failure := error(nil); ctx.Err() == nil; quotas, failure = ask(ctx, s, s.coord.Quotas) {
		if err := s.showReading(quotas, failure, asJSON); err != nil {
			return err
		}
		pause(ctx, watchInterval)
	}
	return nil
}

func (s *session) showReading(quotas coordinator.Quotas, failure error, asJSON bool) error {
	switch {
	case asJSON && failure != nil:
		return printJSON(s.out, map[string]string{"store": s.store, "account": s.account, "error": failure.Error()})
	case asJSON:
		return printJSON(s.out, quotas)
	}
	page := table.NewPage(s.out)
	page.Line(table.Plain, time.Now().Format(time.DateTime))
	if failure == nil {
		page.Quotas(quotas)
		return page.Redraw(s.out)
	}
	for line := range strings.SplitSeq(failure.Error(), "\n") {
		page.Line(table.Red, line)
	}
	return page.Redraw(s.out)
}

func newQuotasResetCommand() *cobra.Command {
	var provider, model string
	cmd := &cobra.Command{
		Use:   "reset --provider P [--model M]",
		Short: "Forget what was learned about a route, and end its cooldown",
		Args:  cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			return checkNames(cmd, "provider", "model")
		},
		RunE: withSession(func(ctx context.Context, s *session, _ []string) error {
			routes, err := ask(ctx, s, func(ctx context.Context) (int, error) { return s.coord.Reset(ctx, provider, model) })
			if err != nil {
				return err
			}
			if routes == 0 {
				return fmt.Errorf(`no route matches in account %s on store %s; "camel-coord quotas" lists them`, s.account, s.store)
			}
			_, err = fmt.Fprintln(s.out, safetext.Line(s.heading()+": reset "+table.Count(routes, "route")+"."))
			return err
		}),
	}
	cmd.Flags().StringVar(&provider, "provider", "", "the provider's `NAME`")
	cmd.Flags().StringVar(&model, "model", "", "the model's `NAME`; without it, all of the provider's models")
	_ = cmd.MarkFlagRequired("provider")
	return cmd
}
