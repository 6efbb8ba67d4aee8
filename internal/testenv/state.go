package testenv

import (
	"context"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/embedded"
)

// StateDir returns an empty folder for an embedded store, and stops that store
// when the test ends. A plain temporary folder could be written to as it is removed.
func StateDir(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		if err := embedded.Stop(ctx, dir); err != nil {
			t.Errorf("stopping the embedded store: %v", err)
		}
	})
	return dir
}
