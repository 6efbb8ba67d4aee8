package integration

import (
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/harnesstest"
	"github.com/camel-coord/camel-coord/policy"
)

// declareLimits gives each of limitScenes, which TestHarnessTasks plays, its limit.
func declareLimits(t *testing.T, st *stage) {
	provider := st.options.Adapter.Provider()
	err := st.coordinator(t).SetLimits(t.Context(), []policy.Limit{
		{Provider: provider, Model: "tokens", Tokens: 1_000_000, WindowMs: 3_600_000},
		{Provider: provider, Model: "concurrency", Concurrent: 1},
		{Provider: provider, Model: "daily", Requests: 1, ResetsDaily: zoneFarFromMidnight()},
	})
	if err != nil {
		t.Fatal(err)
	}
}

func zoneFarFromMidnight() string {
	if hour := time.Now().UTC().Hour(); hour >= 6 && hour < 18 {
		return "UTC"
	}
	return "Etc/GMT+12"
}

const generousThrottle = `{"throttle":{"enabled":true,"maxRequests":1000000}}`

var limitScenes = scenes{
	"tokens": func(s *scene) {
		used := func() int {
			if routes := s.status().Routes; len(routes) == 1 && len(routes[0].Limits) == 1 {
				return int(routes[0].Limits[0].Used)
			}
			return 0
		}
		arrived, release := make(chan fakeprovider.Call, 1), make(chan struct{})
		s.provide(fakeprovider.Options{Script: func(call fakeprovider.Call) *fakeprovider.Answer {
			arrived <- call
			select {
			case <-release:
			case <-s.t.Context().Done():
			}
			return nil
		}})
		s.set(generousThrottle)
		s.Prompt(strings.Repeat("一段很长的提示 ", 5000))
		actual := (<-arrived).Tokens
		if held := used(); held < actual || held > actual*3/2 {
			s.t.Errorf("%d tokens are held for a request of %d", held, actual)
		}
		close(release)
		s.Completes()
		s.eventually("the reported usage to replace the estimate", func() bool { return used() == actual })
	},

	"concurrency": func(s *scene) {
		s.provide(fakeprovider.Options{Limits: fakeprovider.Limits{Concurrent: 1}, Hold: 500 * time.Millisecond})
		s.set(generousThrottle)
		s.probe("calls", harnesstest.Row{"count": 4}, nil)
		s.wantCalls(4)
		if tally := s.provider.Tally(); tally.Refused > 0 {
			s.t.Errorf("a slot was freed before its stream ended: %+v", tally)
		}
	},

	"daily": func(s *scene) {
		s.set(generousThrottle)
		s.Run("use up the day")
		words := []string{"1 request", "day", "declared", "0 left", "resets at"}
		wantWords(s.t, s.Command("/camel explain"), words...)
		s.Prompt("wait")
		wantWords(s.t, s.Await("command/done", 1, isWaitNote).Data.Text, words...)
		s.cancels(1)
	},
}
