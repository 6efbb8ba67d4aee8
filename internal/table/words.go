package table

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/policy"
)

const day = 24 * time.Hour

// Duration rounds d to what a person cares about: 250ms, 4.2s, 3m20s, 5h12m, 20d.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return max(d, 0).Round(time.Millisecond).String()
	case d < 10*time.Second:
		return exact(d.Round(100 * time.Millisecond))
	case d < time.Hour:
		return exact(d.Round(time.Second))
	case d < 2*day:
		return exact(d.Round(time.Minute))
	}
	return fmt.Sprintf("%dd", d.Round(day)/day)
}

// exact drops the zero units that Go prints: 1h, not 1h0m0s.
func exact(d time.Duration) string {
	switch {
	case d > 0 && d%time.Hour == 0:
		return strings.TrimSuffix(d.String(), "0m0s")
	case d > 0 && d%time.Minute == 0:
		return strings.TrimSuffix(d.String(), "0s")
	}
	return d.String()
}

func millis(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }

// Count puts a noun in the right number: 1 route, 2 routes.
func Count[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

// allowance words a limit. With no window it is a calendar day's.
func allowance(unit policy.Unit, amount, windowMs int64) string {
	if unit == policy.Concurrent {
		return Count(amount, "open request")
	}
	period := "day"
	if windowMs != 0 {
		period = exact(millis(windowMs))
	}
	return Count(amount, strings.TrimSuffix(string(unit), "s")) + "/" + period
}
