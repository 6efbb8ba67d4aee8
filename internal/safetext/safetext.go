// Package safetext makes text that others wrote safe to print.
package safetext

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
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

// JSON returns value as one line of JSON that is as safe to print as a [Line].
// The encoder alone leaves DEL, C1 controls and direction overrides as they are.
func JSON(value any) (string, error) {
	data, err := json.Marshal(value)
	var line strings.Builder
	line.Grow(len(data))
	for _, r := range string(data) {
		if strconv.IsGraphic(r) {
			line.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&line, `\u%04x`, unit)
		}
	}
	return line.String(), err
}
