package plugin

import (
	"strings"
	"testing"
)

// Whatever a session log holds, the override read from it is stored and read back unchanged.
func FuzzRecord(f *testing.F) {
	f.Add("Updated.\n" + `camel/config {"version":1,"override":{"retry":{"codes":["a\nb"]}},"source":"api"}`)
	f.Add(`camel/config {"version":1,"override":null}`)
	f.Add(`camel/control {"version":1,"pausedUntil":-5}`)
	f.Fuzz(func(t *testing.T, text string) {
		restore := func(text string) (string, error) {
			s := readStored(map[string]string{configRecord: text, controlRecord: text})
			if s.unreadable != nil {
				return "", s.unreadable
			}
			return withRecord("Summary.", configRecord, config{Version: recordVersion, Override: s.override})
		}
		if once, err := restore(text); err == nil {
			if twice, err := restore(once); err != nil || twice != once || strings.Count(once, "\n") != 1 {
				t.Errorf("%q became %q: %v", once, twice, err)
			}
		}
	})
}
