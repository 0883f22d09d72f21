package sshtest

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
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
	// Channels counts the channels of any kind that clients have opened. Only Serve can see them.
	Channels atomic.Int64
	// WantsPassword makes a server of Serve take only Password, and Passwords counts those that it is given.
	WantsPassword atomic.Bool
	Passwords     atomic.Int64
	// TurnAway is how many more connections are hung up on at once, as by a server with too many logins.
	TurnAway atomic.Int64

	delay atomic.Int64 // a time.Duration
	mu    sync.Mutex
	open  map[net.Conn]bool
}

func (l *Link) start(t testing.TB, server string) {
	l.open = map[net.Conn]bool{}
	ctx := t.Context()
	l.address = listen(t, func(near net.Conn) {
		if l.TurnAway.Add(-1) >= 0 {
			return
		}
		far, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		l.Connections.Add(1)
		l.mu.Lock()
		l.open[near] = true
		l.mu.Unlock()
		var copying sync.WaitGroup
		copying.Go(func() { l.relay(ctx, far, near) })
		l.relay(ctx, near, far)
		copying.Wait()
	})
}

// Delay makes every byte take this long in each direction, without lowering throughput. Call it before connecting.
func (l *Link) Delay(oneWay time.Duration) { l.delay.Store(int64(oneWay)) }

// readsInFlight bounds a relay's queue. It holds more than an SSH window, so the window is what limits a sender.
const readsInFlight = 4096

// relay copies until from ends and all that it sent is delivered, then closes both. Once ctx ends, nothing is delayed.
func (l *Link) relay(ctx context.Context, to, from net.Conn) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	queue := make(chan chunk, readsInFlight)
	go func() { // the loop below waits for its end
		defer close(queue)
		buffer := make([]byte, 32<<10)
		for {
			n, err := from.Read(buffer)
			l.Bytes.Add(int64(n))
			queue <- chunk{bytes.Clone(buffer[:n]), time.Now().Add(time.Duration(l.delay.Load()))}
			if err != nil {
				return
			}
		}
	}()
	for c := range queue {
		select {
		case <-time.After(time.Until(c.due)):
		case <-ctx.Done():
		}
		// After a failure the opposite relay closes both ends, once it has delivered what is on its way.
		_, _ = to.Write(c.data)
	}
	_, _ = to.Close(), from.Close()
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
