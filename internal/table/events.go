package table

import (
	"fmt"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/safetext"
)

// Event returns an event as one line. Lines are not aligned to each other, so
// that they can be printed as they come.
func Event(e coordinator.Event) string {
	parts := []string{e.At.Local().Format(time.DateTime), fmt.Sprintf("%-15s", e.Kind)}
	if e.Provider != "" {
		parts = append(parts, RouteName(e.Provider, e.Model))
	}
	if e.Member != "" {
		parts = append(parts, "member="+e.Member)
	}
	if e.Task != "" {
		parts = append(parts, "task="+e.Task)
	}
	if e.WaitMs > 0 {
		parts = append(parts, "wait="+Duration(millis(e.WaitMs)))
	}
	if e.Previous > 0 {
		parts = append(parts, fmt.Sprintf("limit=%d->%d", e.Previous, e.Limit))
	} else if e.Limit > 0 {
		parts = append(parts, fmt.Sprintf("limit=%d", e.Limit))
	}
	return safetext.Line(strings.TrimRight(strings.Join(append(parts, e.Detail), "  "), " "))
}
