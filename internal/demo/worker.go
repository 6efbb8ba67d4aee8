package demo

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/camel-coord/camel-coord/coordinator/camelhttp"
	"github.com/camel-coord/camel-coord/policy"
)

// A worker reads a line with its job, and writes a line when it is ready. It
// begins at the next line, and ends with its input, so it cannot outlive the demo.
type job struct{ StateDir, URL, Account, Member string }

// Work is a worker process.
func Work(ctx context.Context, in io.Reader, out io.Writer) error {
	lines := bufio.NewScanner(in)
	lines.Scan()
	var j job
	if err := json.Unmarshal(lines.Bytes(), &j); err != nil {
		return fmt.Errorf("reading the demo's job: %w", err)
	}
	c, closeStore, err := open(j.StateDir, j.Account, j.Member)
	if err != nil {
		return err
	}
	defer closeStore()
	if err := c.Check(ctx); err != nil {
		return err
	}
	fmt.Fprintln(out, "ready")
	if !lines.Scan() {
		return nil
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		lines.Scan()
		stop()
	}()
	paced := policy.Throttled(limit, window)
	paced.Retry.Enabled = true
	client := &http.Client{Transport: &camelhttp.Transport{
		Coordinator: c, Provider: "demo", Policy: func(string, string) policy.Policy { return paced },
	}}
	group, working := errgroup.WithContext(ctx)
	for range agents {
		group.Go(func() error {
			for {
				if err := ask(working, client, j.URL); err != nil {
					return err
				}
			}
		})
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func ask(ctx context.Context, client *http.Client, url string) error {
	const body = `{"model":"free-model","stream":true,"messages":[{"role":"user","content":"Hello"}]}`
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/chat/completions", strings.NewReader(body))
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}

// worker is the demo's end of a worker process.
type worker struct {
	cmd   *exec.Cmd
	input io.WriteCloser
}

// startWorker returns once the process is ready to begin.
func startWorker(cmd *exec.Cmd, j job) (*worker, error) {
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	w := &worker{cmd, input}
	if json.NewEncoder(input).Encode(j) != nil || !bufio.NewScanner(output).Scan() {
		return nil, errors.Join(fmt.Errorf("%s did not start", j.Member), w.stop())
	}
	return w, nil
}

// begin leaves it to stop to report a worker that has died.
func (w *worker) begin() { _, _ = fmt.Fprintln(w.input) }

func (w *worker) stop() error {
	_ = w.input.Close()
	if err := w.cmd.Wait(); err != nil {
		return fmt.Errorf("a worker failed: %w", err)
	}
	return nil
}
