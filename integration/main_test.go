// Package integration tests camel-coord as real processes, against real servers.
package integration

import (
	"os"
	"strings"
	"testing"
)

// TestMain keeps the developer's own settings away from the processes under
// test, which would otherwise reach that developer's Redis or collector.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		ours := strings.HasPrefix(name, "CAMEL_") && !strings.HasPrefix(name, "CAMEL_TEST_")
		if ours || strings.HasPrefix(name, "OTEL_") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}
