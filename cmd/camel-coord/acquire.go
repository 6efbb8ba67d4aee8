package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/safetext"
	"github.com/camel-coord/camel-coord/internal/table"
	"github.com/camel-coord/camel-coord/internal/telemetry"
	"github.com/camel-coord/camel-coord/policy"
)

type acquireFlags struct {
	provider, model, task, policy string
	tokens                        int
	timeout                       time.Duration
}

func newAcquireCommand() *cobra.Command {
	var f acquireFlags
	cmd := &cobra.Command{
		Use:   "acquire --provider P --model M",
		Short: "Wait for a slot, so that a script's next request fits the quota",
		Long: `Wait for a slot on a route, take it and exit. Send the request straight afterwards.

It only paces: it reports no outcome, so it follows what others have learned and
learns nothing itself. With no policy enabled it uses the preset auto.

Exit codes: 0 go ahead, 1 failure, 2 wrong usage, 124 no slot within --timeout, 130 interrupted.`,
		Example: `  camel-coord acquire --provider groq --model llama-3.3-70b-versatile --tokens 2000 && ./ask.sh
  camel-coord acquire --provider zai --model glm --policy '{"throttle":{"enabled":true,"maxRequests":5}}'`,
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return f.check(cmd) },
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.provider, "provider", "", "the provider's `NAME`, as teammates write it")
	flags.StringVar(&f.model, "model", "", "the model's `NAME`")
	flags.StringVar(&f.policy, "policy", "", "a `PRESET|JSON` patch over the configured policy")
	flags.IntVar(&f.tokens, "tokens", 0, "charge `N` tokens to the limits on tokens")
	flags.DurationVar(&f.timeout, "timeout", 0, "give up unless a slot comes within `D`, such as 30s or 5m")
	flags.StringVar(&f.task, "task", "", "an `ID` for events, spans and the scope task-route")
	_ = cmd.MarkFlagRequired("provider")
	_ = cmd.MarkFlagRequired("model")
	_ = cmd.RegisterFlagCompletionFunc("policy", cobra.FixedCompletions(policy.PresetNames(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (f *acquireFlags) check(cmd *cobra.Command) error {
	if f.tokens < 0 || f.tokens > policy.MaxCount {
		return usageErrorf("--tokens must be from 0 to %d", policy.MaxCount)
	}
	if cmd.Flags().Changed("timeout") && f.timeout <= 0 {
		return usageErrorf("--timeout must be positive; leave it out to wait as long as it takes")
	}
	return checkNames(cmd, "provider", "model", "task")
}

func (f *acquireFlags) run(cmd *cobra.Command) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	layers, err := cfg.OptIn(f.policy)
	if err != nil {
		return usageErrorf("--policy: %w", err)
	}
	if spec := layers[len(layers)-1]; !spec.IsZero() && layers.Enabled() && !(policy.Layers{cfg.Defaults, spec}).Enabled() {
		cmd.PrintErrln(`camel-coord: --policy enables nothing, so the preset auto applies under it; add "enabled": true to choose`)
	}
	log.SetFlags(0) // slog's default logger writes through package log
	log.SetPrefix("camel-coord: ")
	providers, err := telemetry.Start(cmd.Context())
	if err != nil {
		return err
	}
	defer providers.Shutdown()
	coord, closeAll, err := cfg.Open(coordinator.Options{Logger: slog.Default(), TracerProvider: providers.Tracer, MeterProvider: providers.Meter})
	if err != nil {
		return err
	}
	defer func() { _ = closeAll() }()
	return f.acquire(cmd.Context(), coord, layers.For(f.provider, f.model), cmd.ErrOrStderr())
}

func (f *acquireFlags) acquire(ctx context.Context, coord *coordinator.Coordinator, p policy.Policy, stderr io.Writer) error {
	route := safetext.Line(table.RouteName(f.provider, f.model))
	if !p.Paced() {
		fmt.Fprintf(stderr, "camel-coord: the policy enables neither throttle nor adaptive for %s, so it is not paced\n", route)
	}
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	lastCause := ""
	permit, err := coord.Acquire(ctx, coordinator.Request{
		Provider: f.provider, Model: f.model, Task: f.task, Policy: p, Tokens: f.tokens, ExactTokens: true,
		OnWait: func(wait coordinator.Wait) {
			if cause := waitCause(wait); cause != lastCause {
				lastCause = cause
				fmt.Fprintf(stderr, "camel-coord: %s: waiting%s for %s\n", route, outlook(wait), cause)
			}
		},
	})
	switch timeout := table.Duration(f.timeout); {
	case errors.Is(err, coordinator.ErrDeadline):
		need := strings.TrimSuffix(err.Error(), ": "+coordinator.ErrDeadline.Error())
		return exitError{fmt.Errorf("%s: no slot within %s: %s", route, timeout, need), exitTimeout}
	case errors.Is(err, context.DeadlineExceeded):
		return exitError{fmt.Errorf("%s: no slot within %s", route, timeout), exitTimeout}
	case err != nil:
		return err
	}
	permit.Release(0)
	return nil
}

func waitCause(wait coordinator.Wait) string {
	switch {
	case wait.Limit != nil:
		return "the limit of " + safetext.Line(wait.Limit.String())
	case wait.Reason == coordinator.ReasonCooldown:
		return "a cooldown, after the provider refused a request"
	case wait.Reason == coordinator.ReasonOutage:
		return "a turn while the store is away"
	}
	return "its turn"
}

func outlook(wait coordinator.Wait) (text string) {
	if wait.For > 0 {
		text = " about " + table.Duration(wait.For)
	}
	if wait.Ahead > 0 {
		text += " behind " + table.Count(wait.Ahead, "request")
	}
	return text
}
