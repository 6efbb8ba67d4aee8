package integration

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/coordinator/camelhttp"
	"github.com/camel-coord/camel-coord/internal/config"
	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/policy"
)

const (
	fleetJobVariable = "CAMEL_TEST_FLEET_JOB"
	fleetProvider    = "fake"
	fleetModel       = "m"
	fleetMemberField = "Fleet-Member"
)

// fleetJob is what a worker process is to do. Its store comes from CAMEL_* variables.
type fleetJob struct {
	ProviderURL string
	Policy      policy.Policy
	// Uneven spreads request sizes from 20 to 2,000 tokens, each misjudged by up to a fifth.
	Uneven bool
	Seed   uint64
}

// fleetStatus is a worker's answer to each command.
type fleetStatus struct {
	Done, Pending int
	Failures      []string
	Health        coordinator.Health
}

type fleetAgents struct {
	job    fleetJob
	client *http.Client

	mu     sync.Mutex
	random *rand.Rand
	status fleetStatus
}

// runFleetWorker obeys lines on stdin until it ends: "send N" makes N requests at
// once, "loop N" starts N agents that never stop, and "status" only gets the answer.
func runFleetWorker(encodedJob string) error {
	var job fleetJob
	if err := json.Unmarshal([]byte(encodedJob), &job); err != nil {
		return err
	}
	settings, err := config.Load(config.Sources{})
	if err != nil {
		return err
	}
	c, closeStore, err := settings.Open(coordinator.Options{Logger: slog.Default()})
	if err != nil {
		return err
	}
	agents := &fleetAgents{job: job, random: rand.New(rand.NewPCG(job.Seed, 0)), client: &http.Client{
		Transport: &camelhttp.Transport{
			Coordinator: c, Provider: fleetProvider, Policy: func(string, string) policy.Policy { return job.Policy },
		},
	}}

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		verb, count, _ := strings.Cut(lines.Text(), " ")
		n, _ := strconv.Atoi(count)
		agents.mu.Lock()
		for range n {
			agents.status.Pending++
			running.Go(func() { agents.work(ctx, verb == "loop") })
		}
		agents.status.Health = c.Health()
		_ = json.NewEncoder(os.Stdout).Encode(agents.status)
		agents.mu.Unlock()
	}
	cancel()
	running.Wait()
	return closeStore()
}

func (a *fleetAgents) work(ctx context.Context, repeat bool) {
	for again := true; again && ctx.Err() == nil; {
		err := a.ask(ctx)
		again = repeat && err == nil
		a.mu.Lock()
		if err != nil {
			a.status.Failures = append(a.status.Failures, err.Error())
		} else {
			a.status.Done++
		}
		if !again {
			a.status.Pending--
		}
		a.mu.Unlock()
	}
}

func (a *fleetAgents) ask(ctx context.Context) error {
	tokens, apparent := a.size()
	body := fmt.Sprintf(`{"model":%q,"stream":true,"messages":[{"role":"user","content":"`, fleetModel)
	body += strings.Repeat("a", max(0, 4*apparent-len(body))) + `"}]}`
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.job.ProviderURL+"/chat/completions", strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set(fakeprovider.TokensHeader, strconv.Itoa(tokens))
	req.Header.Set(fleetMemberField, os.Getenv("CAMEL_MEMBER"))
	resp, err := a.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("status %d", resp.StatusCode)
	}
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}

// size returns what the provider will charge, and what the request will look like.
func (a *fleetAgents) size() (tokens, apparent int) {
	if !a.job.Uneven {
		return 20, 20
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	size := 20 * math.Pow(100, a.random.Float64())
	return int(size), int(size * (0.8 + 0.4*a.random.Float64()))
}
