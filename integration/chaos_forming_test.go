//go:build unix

package integration

import (
	"testing"

	"github.com/camel-coord/camel-coord/internal/testenv"
)

// The first processes to join have not been back to the store since the others did.
func TestChaosKilledAsTheFleetForms(t *testing.T) {
	fleetParallel(t)
	server := testenv.Redis(t)
	f := chaosFleet(t, onRedis(server.URL))
	f.hire(8)
	f.all("loop 3")
	f.awaitWaiting(24)
	f.judge(func() {
		server.Kill()
		f.rideOut()
		server.Restart(t)
	})
}
