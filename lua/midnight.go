package lua

import (
	"fmt"
	"maps"
	"time"
)

// learnMidnights works out, on the store's clock, the midnights that a script
// asked for. Later calls carry them.
func (s *Store) learnMidnights(zones map[string]bool, now int64) error {
	if len(zones) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	midnights := map[string]int64{}
	maps.Copy(midnights, s.midnights)
	for zone := range zones {
		location, err := time.LoadLocation(zone)
		if err != nil {
			return fmt.Errorf("a declared limit resets in an unknown zone: %w", err)
		}
		midnights[zone] = nextMidnight(time.UnixMilli(now).In(location)).UnixMilli()
	}
	s.midnights = midnights
	return nil
}

// nextMidnight returns the first instant of the next calendar day.
func nextMidnight(now time.Time) time.Time {
	year, month, day := now.Date()
	next := time.Date(year, month, day+1, 0, 0, 0, 0, now.Location())
	if next.Day() == day {
		// The clocks skip midnight here, so the day starts with the change.
		_, next = next.ZoneBounds()
	}
	return next
}
