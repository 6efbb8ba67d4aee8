// Package table renders quotas, limits and events for people to read. Every
// name passes through safetext on its way out.
package table

import (
	"cmp"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/clipperhouse/displaywidth"

	"github.com/camel-coord/camel-coord/internal/safetext"
)

// A Style is an ANSI text attribute.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

// widestColumn keeps one very long name from pushing every row aside.
const widestColumn = 60

type cell struct {
	text  string
	style Style
}

// A Page collects output, so that it is written in one piece.
type Page struct {
	text   strings.Builder
	colour bool
}

// NewPage returns a page that will be written to w. It has colour only if w is
// a terminal and NO_COLOR is unset.
func NewPage(w io.Writer) *Page {
	return &Page{colour: IsTerminal(w) && os.Getenv("NO_COLOR") == ""}
}

// IsTerminal reports whether w understands escape sequences. It sends nothing to find out.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(file.Fd()) && os.Getenv("TERM") != "dumb"
}

// Line adds one line of text.
func (p *Page) Line(style Style, text string) {
	p.text.WriteString(p.paint(cell{safetext.Line(text), style}) + "\n")
}

// WriteTo writes the page.
func (p *Page) WriteTo(w io.Writer) (int64, error) {
	n, err := io.WriteString(w, p.text.String())
	return int64(n), err
}

func (p *Page) flush(w io.Writer) error {
	_, err := p.WriteTo(w)
	return err
}

func (p *Page) paint(c cell) string {
	if !p.colour || c.style == Plain || c.text == "" {
		return c.text
	}
	return "\x1b[" + string(c.style) + "m" + c.text + "\x1b[0m"
}

// grid adds aligned rows under a header. Widths are in terminal cells, so that Chinese names line up.
func (p *Page) grid(header []string, rows [][]cell) {
	titles := make([]cell, len(header))
	for i, title := range header {
		titles[i] = cell{title, Bold}
	}
	rows = append([][]cell{titles}, rows...)
	widths := make([]int, len(header))
	for _, row := range rows {
		for i := range row {
			row[i].text = safetext.Line(row[i].text)
			widths[i] = max(widths[i], min(displaywidth.String(row[i].text), widestColumn))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, c := range row {
			line.WriteString(p.paint(c) + strings.Repeat(" ", max(widths[i]-displaywidth.String(c.text), 0)+2))
		}
		p.text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}

// Heading names the account and the store that something was read from.
func Heading(account, store string) string {
	return "Account " + account + ", store " + store
}

// RouteName joins a provider and a model.
func RouteName(provider, model string) string {
	return provider + "/" + cmp.Or(model, "(no model)")
}
