package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/fakeprovider"
)

const (
	answerMark  = "#"
	refusalMark = "x"
)

// A round is one run of the workers against a fresh provider.
type round struct {
	out       io.Writer
	stateDir  string
	newWorker func() *exec.Cmd
	// shared gives all workers one account name. Nothing else differs between rounds.
	shared bool

	tally  fakeprovider.Tally
	quotas coordinator.Quotas
}

func (r *round) play(ctx context.Context) (err error) {
	provider := fakeprovider.New(fakeprovider.Options{
		Limits: fakeprovider.Limits{Requests: limit, Window: window, RetryAfter: true},
		Hold:   100 * time.Millisecond,
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{Handler: provider}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	var workers []*worker
	defer func() {
		for _, w := range workers {
			// Ctrl-C reaches the workers too, and is no failure of theirs.
			if failed := w.stop(); ctx.Err() == nil {
				err = errors.Join(err, failed)
			}
		}
	}()
	for i := range processes {
		j := job{StateDir: r.stateDir, URL: "http://" + listener.Addr().String(), Member: fmt.Sprint("worker-", i+1)}
		if j.Account = j.Member; r.shared {
			j.Account = sharedAccount
		}
		w, err := startWorker(r.newWorker(), j)
		if err != nil {
			return err
		}
		workers = append(workers, w)
	}
	began := time.Now()
	for _, w := range workers {
		w.begin()
	}
	return r.watch(ctx, provider, began)
}

// watch prints each window as it ends.
func (r *round) watch(ctx context.Context, provider *fakeprovider.Provider, began time.Time) error {
	edge := func(n int) time.Time { return began.Add(time.Duration(n) * window) }
	for n := 1; n <= windows; n++ {
		if n == windows && r.shared {
			if err := r.readQuotas(ctx, edge(n).Add(-window/2)); err != nil {
				return err
			}
		}
		if err := sleepUntil(ctx, edge(n)); err != nil {
			return err
		}
		tally := provider.TallyBetween(edge(n-1), edge(n))
		fmt.Fprintf(r.out, "%5v  %s%s\n", edge(n).Sub(began), strings.Repeat(answerMark, tally.Accepted), strings.Repeat(refusalMark, tally.Refused))
	}
	r.tally = provider.TallyBetween(began, edge(windows))
	return nil
}

func (r *round) readQuotas(ctx context.Context, at time.Time) error {
	if err := sleepUntil(ctx, at); err != nil {
		return err
	}
	c, closeStore, err := open(r.stateDir, sharedAccount, "observer")
	if err != nil {
		return err
	}
	defer closeStore()
	r.quotas, err = c.Quotas(ctx)
	return err
}

// result is the round's cells in the table of results.
func (r *round) result() string {
	return fmt.Sprintf("%d\t%d\t%d%%", r.tally.Accepted, r.tally.Refused, 100*r.tally.Accepted/(limit*windows))
}

func sleepUntil(ctx context.Context, at time.Time) error {
	select {
	case <-time.After(time.Until(at)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
