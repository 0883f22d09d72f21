package sshtest

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// listen serves loopback connections until the test ends, and returns the address.
func listen(t testing.TB, serve func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			serving.Go(func() {
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				serve(conn)
				_ = conn.Close()
			})
		}
	})
	t.Cleanup(func() {
		cancel()
		_ = listener.Close()
		serving.Wait()
	})
	return listener.Addr().String()
}

// Link relays connections to a server.
type Link struct {
	address string
	// Connections and Bytes count what it has carried.
	Connections, Bytes atomic.Int64

	mu   sync.Mutex
	open map[net.Conn]bool
}

func newLink(t testing.TB, server string) *Link {
	l := &Link{open: map[net.Conn]bool{}}
	l.address = listen(t, func(near net.Conn) {
		far, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		l.Connections.Add(1)
		l.mu.Lock()
		l.open[near] = true
		l.mu.Unlock()
		var copying sync.WaitGroup
		copying.Go(func() { l.relay(far, near) })
		l.relay(near, far)
		copying.Wait()
	})
	return l
}

func (l *Link) relay(to, from net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		l.Bytes.Add(int64(n))
		if _, writeErr := to.Write(buffer[:n]); err != nil || writeErr != nil {
			_, _ = to.Close(), from.Close()
			return
		}
	}
}

// Cut drops every connection.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn := range l.open {
		_ = conn.Close()
	}
	clear(l.open)
}
