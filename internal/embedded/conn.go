package embedded

import (
	"net"
	"time"
)

// writeTimeout bounds how long a client that has stopped reading holds up the
// others: miniredis publishes to subscribers with its one lock held.
const writeTimeout = 500 * time.Millisecond

// clientConn is a client's connection, as miniredis gets it.
type clientConn struct {
	net.Conn
	onRead, onClose func()
}

func (c *clientConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.onRead()
	return n, err
}

func (c *clientConn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(writeTimeout))
	n, err := c.Conn.Write(p)
	if err != nil {
		_ = c.Close()
	}
	return n, err
}

func (c *clientConn) Close() error {
	c.onClose()
	return c.Conn.Close()
}
