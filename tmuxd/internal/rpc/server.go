// Package rpc carries requests over connections that may be lost at any byte, and runs each at most once.
// It knows an operation only by its wire.Traits, and nothing of sessions.
//
// The receipts and the gate in a caller's context reach the handler's context on the other side.
package rpc

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/warm"
	"pty-mcp/tmuxd/internal/wire"
)

// cancelPatience is how long a connection's later requests wait for a cancelled one to stop.
const cancelPatience = time.Second

// Config says what a server offers.
type Config struct {
	// Features are listed in the greeting, after those that every Server has.
	Features []wire.Feature
	// ViewersOnly refuses every operation that isn't for viewers.
	ViewersOnly bool
}

// Server speaks the protocol to any number of peers.
type Server struct {
	config   Config
	life     context.Context
	started  time.Time
	handlers map[string]handler
	ledger   *ledger
	workers  sync.WaitGroup
	starter  *warm.Starter
	// peers counts the open connections, and accepted all that there have been.
	peers, accepted atomic.Int64
	// running counts the requests in progress, and lastActive is the clock when one last began or ended.
	running, lastActive atomic.Int64
}

// handler returns a request's answer as a line.
type handler func(ctx context.Context, p *Peer, r *wire.Request) ([]byte, error)

// NewServer returns a server whose goroutines end with ctx. Give it its handlers, and then Run it.
func NewServer(ctx context.Context, config Config) *Server {
	config.Features = append([]wire.Feature{wire.FeatureKeep, wire.FeatureGate, wire.FeatureJudge}, config.Features...)
	s := &Server{config: config, life: ctx, started: time.Now(), handlers: map[string]handler{}, ledger: newLedger()}
	s.starter = warm.New(s.workers.Go)
	return s
}

// Exchange is a request that is being served, and that can push events E.
type Exchange[E any] struct {
	// Peer is the connection on which it first arrived.
	Peer *Peer
	// Session is the id or name that it gave.
	Session string
	id      string
}

// Push sends an event. It blocks while the peer isn't reading.
func (x Exchange[E]) Push(event E) error {
	return x.Peer.write(wire.Envelope(wire.Response{ID: x.id}, "event", event))
}

// Handle gives an operation its handler. Each request runs in a goroutine of its own.
func Handle[P, R, E any](s *Server, op wire.Op[P, R, E], handle func(context.Context, Exchange[E], P) (R, error)) {
	s.handlers[op.Name] = func(ctx context.Context, p *Peer, r *wire.Request) ([]byte, error) {
		var params P
		if len(r.Params) > 0 && json.Unmarshal(r.Params, &params) != nil {
			return nil, fault.New(fault.InvalidParams, "the params of %s can't be read", r.Op)
		}
		result, err := handle(ctx, Exchange[E]{p, r.Session, r.ID}, params)
		if err != nil {
			return nil, err
		}
		return wire.Envelope(wire.Response{ID: r.ID}, "result", result), nil
	}
}

// clock is in milliseconds. It never steps, and is never zero.
func (s *Server) clock() int64 { return time.Since(s.started).Milliseconds() + 1 }

// HasPeers reports whether anybody is connected.
func (s *Server) HasPeers() bool { return s.peers.Load() > 0 }

// IdleFor returns how long it has been since a request was running.
func (s *Server) IdleFor() time.Duration {
	if s.running.Load() > 0 {
		return 0
	}
	return time.Duration(s.clock()-s.lastActive.Load()) * time.Millisecond
}

// CancelOrphans cancels the unacknowledged requests that named a session and whose connection has gone.
func (s *Server) CancelOrphans(session string) { s.cancelOrphans(session, "") }

// CancelOtherOrphans is Server.CancelOrphans, but spares this request, whose client may be about to retry it.
func (x Exchange[E]) CancelOtherOrphans(session string) { x.Peer.server.cancelOrphans(session, x.id) }

func (s *Server) cancelOrphans(session, spared string) {
	for _, id := range s.ledger.orphans(session) {
		if id != spared {
			s.cancelKept(id)
		}
	}
}

// cancelKept waits for the request to stop, so that the next one finds things as the cancellation left them.
func (s *Server) cancelKept(id string) {
	stopped := s.ledger.cancel(id)
	if stopped == nil {
		return
	}
	select {
	case <-stopped:
	case <-time.After(cancelPatience):
	}
}

// wait returns once the server's context has ended and every request has stopped. What the answers that are still
// unacknowledged have consumed is put back, since nobody can fetch them any more.
func (s *Server) wait() {
	s.starter.Close()
	s.workers.Wait()
	s.ledger.undoAll()
}
