// Package safetext makes text that others wrote safe to print.
package safetext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Line returns s as one line that a terminal shows rather than obeys. Control
// characters, direction overrides and invalid bytes appear as Go escapes.
func Line(s string) string {
	var line strings.Builder
	line.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&line, `\x%02x`, s[0])
		case strconv.IsGraphic(r):
			line.WriteRune(r)
		default:
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
		s = s[size:]
	}
	return line.String()
}
