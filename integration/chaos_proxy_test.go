//go:build unix

package integration

import (
	"bytes"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"
)

// faultyLink is a TCP proxy in front of a Redis.
type faultyLink struct {
	url string
	// latency is added to each reply.
	latency atomic.Int64
	// toLose is how many more scripts will run and have their reply lost with their connection.
	toLose atomic.Int64
}

func newFaultyLink(t *testing.T, upstream string) *faultyLink {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	fleetMust(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	link := &faultyLink{url: "redis://" + listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go link.carry(client, upstream)
		}
	}()
	return link
}

func (l *faultyLink) carry(client net.Conn, upstream string) {
	defer client.Close()
	server, err := net.Dial("tcp", upstream)
	if err != nil {
		return
	}
	defer server.Close()

	var doomed atomic.Bool
	go func() {
		defer server.Close()
		for chunk := range readChunks(client) {
			if bytes.Contains(chunk.data, []byte("evalsha")) && l.toLose.Add(-1) >= 0 {
				doomed.Store(true)
			}
			_, _ = server.Write(chunk.data)
		}
	}()
	for chunk := range readChunks(server) {
		if doomed.Load() {
			return
		}
		time.Sleep(time.Until(chunk.at.Add(time.Duration(l.latency.Load()))))
		_, _ = client.Write(chunk.data)
	}
}

type linkChunk struct {
	data []byte
	at   time.Time
}

// readChunks reads ahead, so that the delays of successive chunks overlap as on a real link.
func readChunks(r io.Reader) <-chan linkChunk {
	chunks := make(chan linkChunk, 1024)
	go func() {
		defer close(chunks)
		buffer := make([]byte, 64<<10)
		for {
			n, err := r.Read(buffer)
			if err != nil {
				return
			}
			chunks <- linkChunk{bytes.Clone(buffer[:n]), time.Now()}
		}
	}()
	return chunks
}
