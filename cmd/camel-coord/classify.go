package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/internal/classify"
)

func newClassifyCommand() *cobra.Command {
	var (
		provider, at string
		asJSON       bool
	)
	cmd := &cobra.Command{
		Use:   "classify",
		Short: "Say what a provider's response means for the quota",
		Long: `Classify reads one HTTP response from standard input, as "curl -i" prints it, and
shows its class, the wait that it names and the limits that it states.`,
		Example: "  curl -si https://api.groq.com/openai/v1/chat/completions ... | camel-coord classify --provider groq",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			arrived, err := time.Parse(time.RFC3339, at)
			if at != "" && err != nil {
				return usageErrorf("--at must be a time such as 2027-01-31T09:30:00Z, not %q", at)
			}
			r, err := classify.Parse(cmd.InOrStdin())
			if err != nil {
				return err
			}
			r.Provider = provider
			if at != "" {
				r.At = arrived
				r.Header.Del("Date") // or it would overrule the flag
			}
			if asJSON {
				return classify.JSON(cmd.OutOrStdout(), response.Read(r))
			}
			return classify.Text(cmd.OutOrStdout(), response.Read(r))
		},
	}
	cmd.Flags().StringVar(&provider, "provider", "", "the provider's `name` or host (default: told from the response, where it can be)")
	cmd.Flags().StringVar(&at, "at", "", "the `time` when the response arrived, in RFC 3339 (default: its Date header, or now)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object: class, waitMs and limits")
	return cmd
}
