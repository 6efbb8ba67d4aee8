// Package demo shows what sharing a quota changes, on real processes. It needs no
// account or network, and reads none of the user's settings.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"text/tabwriter"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/embedded"
	"github.com/camel-coord/camel-coord/internal/table"
)

const (
	processes = 4
	agents    = 3 // in each process
	limit     = 12
	window    = 2 * time.Second
	windows   = 5 // in each round

	sharedAccount = "demo"
)

// Run plays both rounds and prints what the provider counted. newWorker returns
// the command of a process that calls [Work].
func Run(ctx context.Context, out io.Writer, newWorker func() *exec.Cmd) (err error) {
	dir, err := os.MkdirTemp("", "camel-coord-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, removeStore(ctx, dir)) }()

	fmt.Fprintf(out, "A provider on loopback allows %d requests in any %v.\n", limit, window)
	fmt.Fprintf(out, "%d processes of %d agents each send all they can. Every process knows the limit.\n", processes, agents)
	fmt.Fprintf(out, "Each %s is an answer, and each %s a refusal (429).\n", answerMark, refusalMark)

	fmt.Fprintf(out, "\nWithout coordination: each process paces itself, as if the quota were its own\n")
	alone := round{out: out, stateDir: dir, newWorker: newWorker}
	if err := alone.play(ctx); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nWith camel-coord: the same processes take turns in one count\n")
	shared := round{out: out, stateDir: dir, newWorker: newWorker, shared: true}
	if err := shared.play(ctx); err != nil {
		return err
	}

	results := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(results, "\nAs the provider counted\tAnswered\tRefused\tQuota used\n")
	fmt.Fprintf(results, "Without coordination\t%s\n", alone.result())
	fmt.Fprintf(results, "With camel-coord\t%s\n", shared.result())
	if err := results.Flush(); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nWhat `camel-coord quotas` showed near the end:\n\n")
	return table.Quotas(out, shared.quotas)
}

// open returns a coordinator on the demo's store, and a function that closes it.
func open(stateDir, account, member string) (*coordinator.Coordinator, func(), error) {
	client := embedded.Client(stateDir)
	c, err := coordinator.New(client, coordinator.Options{Account: account, Member: member, Store: "embedded (the demo's own)"})
	if err != nil {
		return nil, nil, errors.Join(err, client.Close())
	}
	return c, func() { _, _ = c.Close(), client.Close() }, nil
}

func removeStore(ctx context.Context, dir string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return errors.Join(embedded.Stop(ctx, dir), os.RemoveAll(dir))
}
