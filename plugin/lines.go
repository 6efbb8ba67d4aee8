package plugin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync/atomic"

	"github.com/creachadair/jrpc2"
)

// MaxMessageBytes bounds one message from the shim. Prompts never cross, so only
// the argument of a command can come near it.
const MaxMessageBytes = 2 << 20

const methodTooLarge = "tooLarge"

// leadingID matches the start of a call as the shim writes it.
var leadingID = regexp.MustCompile(`^\{"jsonrpc":"2\.0",("id":\d{1,16},)`)

// lines frames messages by newline. It skips one that is too large and puts a
// call of methodTooLarge in its place, so that only its sender gets an error.
type lines struct {
	in     *bufio.Reader
	out    io.Writer
	closed atomic.Bool
}

func newLines(in io.Reader, out io.Writer) *lines {
	return &lines{in: bufio.NewReader(in), out: out}
}

func (l *lines) Recv() ([]byte, error) {
	var line []byte
	for {
		part, err := l.in.ReadSlice('\n')
		if len(line) <= MaxMessageBytes {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil:
			return nil, err
		case len(line) <= MaxMessageBytes:
			return line, nil
		}
		var id []byte
		if match := leadingID.FindSubmatch(line); match != nil {
			id = match[1]
		}
		return fmt.Appendf(nil, `{"jsonrpc":"2.0",%s"method":%q}`, id, methodTooLarge), nil
	}
}

// Send drops the replies of a child that is exiting. The shim must put those calls
// to the next child, and would take a reply as leave to go on.
func (l *lines) Send(message []byte) error {
	if l.closed.Load() {
		return io.ErrClosedPipe
	}
	_, err := l.out.Write(append(message, '\n'))
	return err
}

func (l *lines) Close() error {
	l.closed.Store(true)
	return nil
}

func refuseTooLarge(context.Context, *jrpc2.Request) (any, error) {
	return nil, fmt.Errorf("camel-coord takes messages of at most %d MiB; nothing was changed", MaxMessageBytes>>20)
}
