package camelhttp

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/coordinator"
)

// maxHold is how long a response that has said nothing yet is kept from the
// caller, in case it opens with a refusal. After it, keep-alives must get through.
const maxHold = 2 * time.Second

// watchedBody passes a response's bytes on unchanged. It reports the outcome as
// soon as they show it, and releases the permit when they end.
type watchedBody struct {
	source io.ReadCloser
	// held, late and err are what holdOpening took from source: its bytes, a read
	// that was still running when it gave up, and the error that ended source.
	held []byte
	late <-chan chunk
	err  error

	stopWatching func() bool
	mu           sync.Mutex // Close and the context can end the body during a Read
	scanner      *scanner
	permit       *coordinator.Permit // nil once released
}

type chunk struct {
	data []byte
	err  error
}

func watch(ctx context.Context, source io.ReadCloser, permit *coordinator.Permit, head response.Response) *watchedBody {
	b := &watchedBody{source: source, permit: permit}
	b.scanner = newScanner(head, func(verdict response.Verdict) {
		permit.Report(coordinator.Outcome{Verdict: verdict, Host: head.Host})
	})
	b.stopWatching = context.AfterFunc(ctx, func() { b.observe(nil, ctx.Err()) })
	return b
}

// holdOpening reads ahead until the response shows whether it opens with a
// refusal, which can be retried only while the caller has seen none of it.
func (b *watchedBody) holdOpening() {
	timeout := time.NewTimer(maxHold)
	defer timeout.Stop()
	for b.err == nil && len(b.held) < response.MaxBody && !b.opened() {
		next := make(chan chunk, 1)
		go func() {
			data := make([]byte, 4<<10)
			n, err := b.readSource(data)
			next <- chunk{data[:n], err}
		}()
		select {
		case c := <-next:
			b.held, b.err = append(b.held, c.data...), c.err
		case <-timeout.C:
			b.late = next
			return
		}
	}
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if len(b.held) == 0 && b.late != nil {
		c := <-b.late
		b.held, b.err, b.late = c.data, c.err, nil
	}
	if len(b.held) > 0 {
		n := copy(p, b.held)
		b.held = b.held[n:]
		return n, nil
	}
	if b.err != nil {
		return 0, b.err
	}
	return b.readSource(p)
}

func (b *watchedBody) Close() error {
	b.stopWatching()
	b.observe(nil, io.ErrClosedPipe)
	return b.source.Close()
}

func (b *watchedBody) readSource(p []byte) (int, error) {
	n, err := b.source.Read(p)
	b.observe(p[:n], err)
	return n, err
}

func (b *watchedBody) observe(data []byte, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.permit == nil {
		return
	}
	b.scanner.write(data)
	if err != nil {
		b.scanner.end(errors.Is(err, io.EOF))
		b.permit.Release(b.scanner.usage.tokens())
		b.permit = nil
	}
}

func (b *watchedBody) opened() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.scanner.opened
}

// verdict is the zero Verdict while the response has not shown its outcome.
func (b *watchedBody) verdict() response.Verdict {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.scanner.verdict
}
