// Package integration tests camel-coord as real processes, against real servers.
package integration

import (
	"log"
	"os"
	"strings"
	"testing"
)

// TestMain is also the entry of the fleet's worker processes.
//
// It keeps the developer's own settings away from the processes under test,
// which would otherwise reach that developer's Redis or collector.
func TestMain(m *testing.M) {
	if job := os.Getenv(fleetJobVariable); job != "" {
		if err := runFleetWorker(job); err != nil {
			log.Fatal(err)
		}
		os.Exit(0)
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		ours := strings.HasPrefix(name, "CAMEL_") && !strings.HasPrefix(name, "CAMEL_TEST_")
		if ours || strings.HasPrefix(name, "OTEL_") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}
