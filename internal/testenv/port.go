package testenv

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// FreeAddr returns a loopback address that nothing listens on. The port is below
// those that the system hands out, so that no connection takes it while its
// server restarts.
func FreeAddr(t testing.TB) string {
	t.Helper()
	var err error
	for range 100 {
		var l net.Listener
		addr := "127.0.0.1:" + strconv.Itoa(10_000+rand.IntN(10_000))
		if l, err = net.Listen("tcp", addr); err == nil {
			_ = l.Close()
			return addr
		}
	}
	t.Fatal(err)
	return ""
}
