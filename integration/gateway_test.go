package integration

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/harnesstest"
	"github.com/camel-coord/camel-coord/internal/testenv"
)

func TestGatewaySharesALimitBetweenTheOpenAIClientAndAHarness(t *testing.T) {
	const limit, window, steps = 4, time.Second, 5
	provider := fakeprovider.New(fakeprovider.Options{Steps: steps, Limits: fakeprovider.Limits{Requests: limit, Window: window}})
	upstream, name := gatewayUpstream(t, provider), harnesstest.PiAI.Provider()
	env := []string{"CAMEL_REDIS_URL=" + testenv.Redis(t).URL, gatewayThrottle(limit, window)}
	gateway := startGateway(t, env, "--upstream", name+"="+upstream+"/v1")
	client := openai.NewClient(option.WithBaseURL(gateway.url+"/"+name), option.WithAPIKey("key"),
		option.WithHeader("X-Camel-Member", "script"), option.WithMaxRetries(0))

	harness := harnesstest.Headless(t, harnesstest.Options{ProviderURL: upstream, Adapter: harnesstest.PiAI, Plugin: true, Env: env}, "look around")
	// The script alone would use the whole limit, for as long as the Harness runs.
	var script sync.WaitGroup
	for range 2 {
		script.Go(func() {
			for !harness.Output().Closed {
				stream := client.Chat.Completions.NewStreaming(t.Context(), openai.ChatCompletionNewParams{
					Model: harnesstest.Model, Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Hello")},
				})
				var whole openai.ChatCompletionAccumulator
				for stream.Next() {
					whole.AddChunk(stream.Current())
				}
				if err := stream.Err(); err != nil || len(whole.Choices) != 1 || whole.Choices[0].Message.Content != fakeprovider.FinalText {
					t.Errorf("the client received %+v, %v", whole.Choices, err)
					return
				}
			}
		})
	}
	harness.Succeeds(t, fakeprovider.FinalText)
	script.Wait()

	calls := provider.Calls()
	atStep := func(n int) int { return slices.IndexFunc(calls, func(c fakeprovider.Call) bool { return c.Step == n }) }
	fromScript := func(c fakeprovider.Call) bool { return strings.HasPrefix(c.Header.Get("User-Agent"), "OpenAI/Go") }
	if tally := provider.Tally(); tally.Refused != 0 || tally.Accepted <= 2*limit {
		t.Fatalf("the provider counted %+v", tally)
	}
	if !slices.ContainsFunc(calls[atStep(1):atStep(steps)], fromScript) {
		t.Error("the client sent nothing between the Harness's steps")
	}
}

func TestGatewayWithNoPolicyOutlastsARefusalAndLearns(t *testing.T) {
	provider := fakeprovider.New(fakeprovider.Options{})
	provider.Enqueue(fakeprovider.Refusal(fakeprovider.TooManyRequests, time.Second))
	gateway := startGateway(t, nil, "--upstream", "p="+gatewayUpstream(t, provider))
	if answer := gateway.must(t, "/p/chat/completions", gatewayChat("m")); !strings.Contains(answer, "[DONE]") {
		t.Errorf("the answer was %s", answer)
	}
	if quotas := gateway.command(t, "quotas", "--json"); !strings.Contains(quotas, `"measured"`) {
		t.Errorf("the preset auto is not in force:\n%s", quotas)
	}
}
