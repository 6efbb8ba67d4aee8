package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/gateway"
	"github.com/camel-coord/camel-coord/internal/table"
	"github.com/camel-coord/camel-coord/internal/telemetry"
)

type serveFlags struct {
	listen, policy   string
	upstreams, hosts []string
	maxBodyMiB       uint16
}

func newServeCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Pace any HTTP client through a proxy, and show a status page",
		Long: `Forward /NAME/... to the upstream called NAME, pacing each request that names a model.
Clients send their own provider keys. The same port serves a status page, /metrics and /healthz.

To listen beyond loopback, set ` + gateway.TokenVariable + `. Clients then send it as X-Camel-Token.`,
		Example: `  camel-coord serve --upstream groq=https://api.groq.com/openai/v1
  OPENAI_BASE_URL=http://127.0.0.1:7373/groq python script.py`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return serve(cmd, flags) },
	}
	cmd.Flags().StringVar(&flags.listen, "listen", "127.0.0.1:7373", "`ADDRESS` to listen on")
	cmd.Flags().StringArrayVar(&flags.upstreams, "upstream", nil, "a provider, as `NAME=URL`; repeat for more")
	cmd.Flags().StringVar(&flags.policy, "policy", "", "`PRESET|JSON` over the configured policy (auto if none is on)")
	cmd.Flags().StringSliceVar(&flags.hosts, "allow-host", nil, "a `NAME` besides localhost by which clients reach the gateway")
	cmd.Flags().Uint16Var(&flags.maxBodyMiB, "max-body-mib", 32, "refuse a request body above `N` MiB")
	return cmd
}

func serve(cmd *cobra.Command, flags serveFlags) (err error) {
	upstreams, err := gateway.ParseUpstreams(flags.upstreams)
	if err != nil {
		return usageErrorf("%w", err)
	}
	if flags.maxBodyMiB == 0 {
		return usageErrorf("--max-body-mib must be at least 1")
	}
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	layers, err := cfg.OptIn(flags.policy)
	if err != nil {
		return usageErrorf("%w", err)
	}
	access := gateway.Access{Token: strings.TrimSpace(os.Getenv(gateway.TokenVariable)), Hosts: flags.hosts}
	listener, err := access.Listen(flags.listen)
	if err != nil {
		return err
	}
	defer listener.Close()

	logger := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	providers, err := telemetry.Start(cmd.Context(), telemetry.WithPrometheus(), telemetry.WithLogger(logger))
	if err != nil {
		return err
	}
	defer providers.Shutdown()
	coord, closeStore, err := cfg.Open(coordinator.Options{Logger: logger, TracerProvider: providers.Tracer, MeterProvider: providers.Meter})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeStore()) }()

	out := cmd.OutOrStdout()
	fmt.Fprintln(out, table.Heading(cfg.Account, coord.Health().Store))
	for _, upstream := range upstreams {
		fmt.Fprintf(out, "http://%s/%s -> %s\n", listener.Addr(), upstream.Name, upstream.URL)
	}
	fmt.Fprintf(out, "Status page: http://%s/\n", listener.Addr())
	return gateway.Serve(cmd.Context(), listener, gateway.Options{
		Coordinator: coord, Policy: layers.For, Upstreams: upstreams, Access: access,
		MaxBody: int64(flags.maxBodyMiB) << 20, Metrics: providers.Scrape, Logger: logger,
	})
}
