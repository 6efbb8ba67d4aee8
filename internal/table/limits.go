package table

import (
	"cmp"
	"io"
	"strings"

	"github.com/camel-coord/camel-coord/policy"
)

// Limits writes declared limits under a heading.
func Limits(w io.Writer, heading string, limits []policy.Limit) error {
	page := NewPage(w)
	page.Line(Plain, heading)
	if len(limits) == 0 {
		return page.flush(w)
	}
	rows := make([][]cell, len(limits))
	for i, l := range limits {
		unit, amount := l.Amount()
		counted := "per model"
		if l.Pooled {
			counted = "pooled"
		}
		var notes []string
		if l.ResetsDaily != "" {
			notes = append(notes, "resets at 00:00 "+l.ResetsDaily)
		}
		if l.ReserveMaxTokens {
			notes = append(notes, "reserves max_tokens")
		}
		rows[i] = []cell{
			{text: l.Provider},
			{text: cmp.Or(l.Model, "*")},
			{text: allowance(unit, amount, l.WindowMs)},
			{text: counted},
			{text: strings.Join(notes, "; ")},
		}
	}
	page.Line(Plain, "")
	page.grid([]string{"PROVIDER", "MODELS", "LIMIT", "COUNTED", "NOTES"}, rows)
	return page.flush(w)
}
