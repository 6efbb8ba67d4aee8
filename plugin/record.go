package plugin

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/policy"
)

// A task's override and its pause are records. Each is the last line of the text
// of the command that made it, which the Harness stores. An event type of our own
// would make the session impossible to open again.
const (
	configRecord  = "camel/config"
	controlRecord = "camel/control"
	recordVersion = 1
)

// recordOfVerb names the record that a command changes.
var recordOfVerb = map[string]string{
	"set": configRecord, "preset": configRecord, "off": configRecord, "reset": configRecord,
	"pause": controlRecord, "resume": controlRecord,
}

type config struct {
	Version  int           `json:"version"`
	Override *policy.Patch `json:"override"`
	Source   string        `json:"source"`
}

type control struct {
	Version     int    `json:"version"`
	PausedUntil *int64 `json:"pausedUntil"` // Unix milliseconds
}

// withRecord appends a record to a command's summary.
func withRecord(summary, name string, record any) (string, error) {
	data, err := json.Marshal(record)
	if len(data) > policy.MaxPatchBytes {
		return "", fmt.Errorf("a task's override may be at most %d KiB", policy.MaxPatchBytes>>10)
	}
	return fmt.Sprintf("%s\n%s %s", summary, name, data), err
}

func readRecord(text, name string, record any) error {
	data, found := strings.CutPrefix(text[strings.LastIndexByte(text, '\n')+1:], name+" ")
	if !found {
		return fmt.Errorf("its %s line is missing", name)
	}
	var header struct{ Version int }
	if err := json.Unmarshal([]byte(data), &header); err != nil {
		return err
	}
	if header.Version != recordVersion {
		return fmt.Errorf("it has version %d, and this camel-coord reads version %d", header.Version, recordVersion)
	}
	return json.Unmarshal([]byte(data), record)
}

// stored is what a task's records say.
type stored struct {
	override    *policy.Patch
	unreadable  error // of the override
	pausedUntil time.Time
}

func readStored(records map[string]string) stored {
	var s stored
	if text, ok := records[configRecord]; ok {
		var record config
		if s.unreadable = readRecord(text, configRecord, &record); s.unreadable == nil {
			s.override = record.Override
		}
	}
	// A pause that cannot be read is no pause: it could have no end.
	var record control
	if readRecord(records[controlRecord], controlRecord, &record) == nil && record.PausedUntil != nil {
		s.pausedUntil = time.UnixMilli(*record.PausedUntil)
	}
	return s
}
