package adaptive_test

import (
	"flag"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/policy"
)

var (
	wholeTable = flag.Bool("table", false, "simulate every provider, and print the table of docs/learning.md")
	seeds      = flag.Int("seeds", 1, "how many runs each simulated provider gets")
)

const windows = 60

// scenario is one provider, and what eight processes must reach against it.
type scenario struct {
	name   string
	limits fakeprovider.Limits
	// dip is the limit during the middle third of the run, if not zero.
	dip int
	// outsider is the share of the limit that another client asks for.
	outsider float64
	noise    float64

	minUsed, maxRefusals float64
	// always puts the scenario among the ordinary tests.
	always bool
}

func scenarios() (all []scenario) {
	for _, limit := range []int{5, 20, 40, 120} {
		for _, algorithm := range []fakeprovider.Algorithm{fakeprovider.Sliding, fakeprovider.Fixed, fakeprovider.Bucket} {
			s := scenario{
				name: fmt.Sprintf("%s %d", algorithm, limit), limits: fakeprovider.Limits{Algorithm: algorithm, Requests: limit},
				minUsed: 96, maxRefusals: 2,
			}
			if limit == 5 {
				s.minUsed, s.maxRefusals, s.always = 95, 4, algorithm == fakeprovider.Sliding
			}
			all = append(all, s)
		}
	}
	forty := fakeprovider.Limits{Requests: 40}
	return append(all,
		scenario{name: "40, 15, 40", limits: forty, dip: 15, minUsed: 92, maxRefusals: 3},
		scenario{name: "20, refusals count", limits: fakeprovider.Limits{Requests: 20, CountRefusals: true}, minUsed: 80, maxRefusals: 8},
		scenario{name: "40, an outsider", limits: forty, outsider: 0.25, minUsed: 80, maxRefusals: 8},
		// Here the bound is on the refusals that the fleet itself causes.
		scenario{name: "40, 5% noise", limits: forty, noise: 0.05, minUsed: 70, maxRefusals: 1},
	)
}

// result is the percentage of the quota used, and the refusals per 100 successes.
type result struct{ used, refusals, injected float64 }

func (s scenario) run(t *testing.T, seed uint64) (r result) {
	simulate(t, s.limits, seed, func(w *world) {
		w.noise = s.noise
		taken := new(atomic.Int64)
		if s.outsider > 0 {
			taken = w.outsider(s.outsider * float64(s.limits.Requests))
		}
		w.team("member", 8, policy.Auto())

		quota := 0
		for third := range 3 {
			limit := s.limits.Requests
			if third == 1 && s.dip > 0 {
				limit = s.dip
			}
			w.judge.Change(func(l *fakeprovider.Limits) { l.Requests = limit })
			time.Sleep(windows / 3 * window)
			quota += windows / 3 * limit
		}
		hundreds := float64(w.accepted.Load()) / 100
		r = result{
			used:     100 * float64(w.accepted.Load()) / float64(int64(quota)-taken.Load()),
			refusals: float64(w.refused.Load()) / hundreds,
			injected: float64(w.injected.Load()) / hundreds,
		}
	})
	return r
}

func TestEightProcessesLearnAnUnknownLimit(t *testing.T) {
	for _, s := range scenarios() {
		if !s.always && !*wholeTable {
			continue
		}
		for _, retryAfter := range []bool{false, true} {
			s.limits.RetryAfter = retryAfter
			t.Run(fmt.Sprintf("%s/retry-after=%t", s.name, retryAfter), s.check)
		}
	}
}

// check judges the mean of the runs, and prints it with the worst of them.
func (s scenario) check(t *testing.T) {
	t.Parallel()
	var mean result
	var used, refusals []float64
	for seed := range uint64(*seeds) {
		r, n := s.run(t, seed+1), float64(*seeds)
		mean = result{mean.used + r.used/n, mean.refusals + r.refusals/n, mean.injected + r.injected/n}
		used, refusals = append(used, r.used), append(refusals, r.refusals)
	}
	row := fmt.Sprintf("| %s | %t | %.1f%% (%.1f%%) | %.2f (%.2f) |",
		s.name, s.limits.RetryAfter, mean.used, slices.Min(used), mean.refusals, slices.Max(refusals))
	if s.noise > 0 {
		row += fmt.Sprintf(" besides %.2f at random", mean.injected)
	}
	if *wholeTable {
		fmt.Println(row)
	}
	if mean.used < s.minUsed || mean.refusals > s.maxRefusals {
		t.Errorf("%s: want at least %v%% used and at most %v refusals", row, s.minUsed, s.maxRefusals)
	}
}
