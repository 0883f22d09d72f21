package rpc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/heap"
	"pty-mcp/internal/sys/version"
	"pty-mcp/tmuxd/internal/wire"
)

const (
	maxPeers   = 512
	maxIDBytes = 128
	// maxRunning bounds one connection's requests, and maxRunningBytes their size.
	maxRunning      = 2048
	maxRunningBytes = 128 << 20
)

// Peer is one connection to a server.
type Peer struct {
	server *Server
	// number is higher for a later connection.
	number  int64
	conn    net.Conn
	life    context.Context
	hangUp  context.CancelFunc
	writing sync.Mutex

	mu sync.Mutex
	// cancels holds the running requests that are not in the ledger.
	cancels      map[string]context.CancelFunc
	running      int
	runningBytes int
	surroundings wire.Surroundings
}

// Surroundings returns what the peer has said of its environment and folder.
func (p *Peer) Surroundings() wire.Surroundings {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.surroundings
}

func (p *Peer) connected() bool { return p.life.Err() == nil }

// serve returns when the connection has ended.
func (s *Server) serve(conn net.Conn) {
	p := &Peer{server: s, number: s.accepted.Add(1), conn: conn, cancels: map[string]context.CancelFunc{}}
	p.life, p.hangUp = context.WithCancel(s.life)
	defer p.hangUp()
	context.AfterFunc(p.life, func() { _ = conn.Close() })
	defer s.peers.Add(-1)
	if s.peers.Add(1) > maxPeers {
		return
	}
	greeting := wire.Greeting{Protocol: wire.Version, Version: version.Version, PID: os.Getpid(), Clock: s.clock(), Features: s.config.Features}
	if p.write(wire.Encode(greeting)) == nil {
		p.receive()
	}
}

func (p *Peer) receive() {
	reader, pinging := bufio.NewReaderSize(p.conn, 16<<10), false
	for {
		line, err := wire.ReadLine(reader, wire.MaxLine)
		if errors.Is(err, wire.ErrLineTooLong) {
			_ = p.write(errorLine("", fault.New(fault.InputTooLarge, "a line may have %d bytes", wire.MaxLine)))
		}
		if err != nil {
			return
		}
		var r wire.Request
		err = json.Unmarshal(line, &r)
		clear(line) // it may hold a secret
		if err != nil {
			_ = p.write(errorLine("", fault.New(fault.InvalidParams, "the line is not a request")))
			continue
		}
		pinging = pinging || r.Op == wire.OpPing
		if pinging {
			_ = p.conn.SetReadDeadline(time.Now().Add(deadAfter + time.Minute))
		}
		p.dispatch(&r)
	}
}

// write blocks only this peer's own requests, and hangs up on a peer that has stopped reading.
func (p *Peer) write(line []byte) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	for len(line) > 0 {
		_ = p.conn.SetWriteDeadline(time.Now().Add(deadAfter))
		n, err := p.conn.Write(line[:min(len(line), 64<<10)])
		if err != nil {
			p.hangUp()
			return err
		}
		line = line[n:]
	}
	return nil
}

func errorLine(id string, err error) []byte {
	return wire.Encode(wire.Response{ID: id, Error: fault.From(err)})
}

func (p *Peer) dispatch(r *wire.Request) {
	switch r.Op {
	case wire.OpAck:
		p.server.ledger.acknowledge(r.ID)
	case wire.OpCancel:
		p.cancel(r.ID)
	case wire.OpPing:
		_ = p.write(wire.Encode(wire.Response{Clock: p.server.clock()}))
	case wire.OpContext:
		var given wire.Surroundings
		if json.Unmarshal(r.Params, &given) == nil {
			p.mu.Lock()
			p.surroundings = given
			p.mu.Unlock()
		}
	case wire.OpVerdict:
		p.server.takeVerdict(r)
	default:
		if err := p.start(r); err != nil {
			clear(r.Params)
			_ = p.write(errorLine(r.ID, err))
		}
	}
}

func (p *Peer) cancel(id string) {
	p.mu.Lock()
	cancel := p.cancels[id]
	p.mu.Unlock()
	if cancel != nil {
		cancel()
	} else {
		p.server.cancelKept(id)
	}
}

// cancellable returns a context that ends with the connection or a cancel for the id, until forget is called.
func (p *Peer) cancellable(id string) (ctx context.Context, forget func()) {
	ctx, cancel := context.WithCancel(p.life)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cancels[id] = cancel
	return ctx, func() {
		cancel()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.cancels, id)
	}
}

// reserve counts a request as running until release is called, unless the connection is at its bounds.
func (p *Peer) reserve(bytes int) (release func(), ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running >= maxRunning || p.runningBytes+bytes > maxRunningBytes {
		return nil, false
	}
	count := func(sign int) {
		p.running += sign
		p.runningBytes += sign * bytes
		p.server.lastActive.Store(p.server.clock())
		p.server.running.Add(int64(sign))
	}
	count(+1)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		count(-1)
		heap.Used()
	}, true
}
