package plugin

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"sync"

	"github.com/camel-coord/camel-coord/internal/safetext"
)

// console writes one-line messages to the Harness's stderr. It is also the
// [slog.Handler] of the coordinator, so that its outage lines look the same.
type console struct {
	out io.Writer

	mu     sync.Mutex
	warned map[string]bool
}

func consoleLine(text string) string { return "camel-coord: " + safetext.Line(text) + "\n" }

func (c *console) say(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = io.WriteString(c.out, consoleLine(text))
}

// sayOnce is for trouble that every request would report again.
func (c *console) sayOnce(text string) {
	const remembered = 100
	c.mu.Lock()
	repeat := c.warned[text]
	if c.warned == nil || len(c.warned) > remembered {
		c.warned = map[string]bool{}
	}
	c.warned[text] = true
	c.mu.Unlock()
	if !repeat {
		c.say(text)
	}
}

func (c *console) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (c *console) Handle(_ context.Context, record slog.Record) error {
	parts := []string{record.Message}
	record.Attrs(func(attr slog.Attr) bool {
		parts = append(parts, attr.String())
		return true
	})
	c.say(strings.Join(parts, " "))
	return nil
}

func (c *console) WithAttrs([]slog.Attr) slog.Handler { return c }
func (c *console) WithGroup(string) slog.Handler      { return c }
