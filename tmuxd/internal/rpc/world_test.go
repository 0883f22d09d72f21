package rpc

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/wire"
)

const timeout = 10 * time.Second

// world is a client and a server on a fake clock, joined by a link that a test can cut or hold up.
// The server's send types each letter of its text as a line, after the gate.
type world struct {
	*testing.T
	client *Client

	mu     sync.Mutex
	server *Server
	conn   net.Conn // the client's end
	down   bool
	// delay holds up each line from the client.
	delay  time.Duration
	events []string
}

func inWorld(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t}
		w.replaceServer(Config{})
		w.client = NewClient(w.dial, false)
		defer w.client.Close()
		test(w)
	})
}

// replaceServer makes the next connection reach a new server.
func (w *world) replaceServer(config Config) *Server {
	s := NewServer(w.Context(), config)
	w.Cleanup(s.wait)
	Handle(s, wire.Send, func(ctx context.Context, _ Exchange[wire.GateEvent], in sessions.Input) (o sessions.Observation, err error) {
		w.consume(ctx)
		for i, letter := range in.Text {
			if g := gate.From(ctx); g != nil {
				if err := g(ctx, gate.Entry{Line: i + 1, Text: string(letter)}); err != nil {
					w.note("refused: " + string(fault.From(err).Code))
					return o, err
				}
			}
			w.note("typed " + string(letter))
		}
		sleep(ctx, in.Timeout)
		return sessions.Observation{Output: in.Text}, ctx.Err()
	})
	Handle(s, wire.Screen, func(ctx context.Context, _ Exchange[wire.None], req sessions.ScreenRequest) (sessions.ScreenView, error) {
		w.consume(ctx)
		time.Sleep(req.Timeout)
		return sessions.ScreenView{}, nil
	})
	Handle(s, wire.Info, func(_ context.Context, _ Exchange[wire.None], _ wire.None) (sessions.Info, error) {
		w.note("info")
		return sessions.Info{}, nil
	})
	w.set(func() { w.server = s })
	return s
}

func (w *world) consume(ctx context.Context) {
	receipt.From(ctx).Add(receipt.Receipt{Commit: func() { w.note("commit") }, Undo: func() { w.note("undo") }})
}

func (w *world) set(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) note(event string) { w.set(func() { w.events = append(w.events, event) }) }

// saw checks what has happened since it was last called, once nothing more can without time passing.
func (w *world) saw(want ...string) {
	w.Helper()
	synctest.Wait()
	var got []string
	w.set(func() { got, w.events = w.events, nil })
	if !slices.Equal(got, want) {
		w.Fatalf("saw %q, want %q", got, want)
	}
}

func (w *world) dial(context.Context, bool) (io.ReadWriteCloser, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.down {
		return nil, fault.Passing(fault.DaemonUnavailable, "the link is down")
	}
	near, far := net.Pipe()
	s := w.server
	s.workers.Go(func() { s.serve(far) })
	w.conn = near
	return slowConn{near, w}, nil
}

type slowConn struct {
	net.Conn
	w *world
}

func (c slowConn) Write(p []byte) (int, error) {
	var delay time.Duration
	c.w.set(func() { delay = c.w.delay })
	time.Sleep(delay)
	return c.Conn.Write(p)
}

// cut drops the connection, and keeps the link down if staysDown.
func (w *world) cut(staysDown bool) {
	w.set(func() {
		w.down = staysDown
		_ = w.conn.Close()
	})
}

// send takes a second after typing.
func (w *world) send(ctx context.Context, text string) error {
	o, err := Call(ctx, w.client, wire.Send, "s", sessions.Input{Text: text, Wait: sessions.Wait{Timeout: time.Second}}, timeout)
	if err == nil && o.Output != text {
		w.Errorf("the answer to %q is %q", text, o.Output)
	}
	return err
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}
