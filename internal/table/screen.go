package table

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"
)

// Redraw writes the page over the one before it on a terminal, cut to fit. In a
// pipe it follows that one, after an empty line.
func (p *Page) Redraw(w io.Writer) error {
	frame := p.text.String() + "\n"
	if file, ok := w.(*os.File); ok && IsTerminal(w) {
		_, height, _ := term.GetSize(file.Fd())
		frame = screenful(p.text.String(), height)
	}
	_, err := io.WriteString(w, frame)
	return err
}

// screenful leaves the terminal in its usual modes, so that an exit at any moment needs no cleanup.
func screenful(text string, height int) string {
	const home, wrapOff, wrapOn, clearLine, clearBelow = "\x1b[H", "\x1b[?7l", "\x1b[?7h", "\x1b[K", "\x1b[J"
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if fits := height - 1; fits > 1 && len(lines) > fits {
		lines = append(lines[:fits-1], fmt.Sprintf("… and %d more lines", len(lines)-fits+1))
	}
	return home + wrapOff + clearLine + strings.Join(lines, "\n"+clearLine) + "\n" + clearBelow + wrapOn
}
