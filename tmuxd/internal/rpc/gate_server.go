package rpc

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/tmuxd/internal/wire"
)

const (
	// verdictPatience bounds the wait for a verdict, which may need a person.
	verdictPatience = 15 * time.Minute
	// retryPatience bounds it once the connection is lost. The input keeps others from typing meanwhile.
	retryPatience = time.Minute
)

// clientGate is the gate of a job on the server. It puts each entry to the job's client.
type clientGate struct {
	server *Server
	job    *job

	mu sync.Mutex
	// number is that of the latest entry, and verdict has room for the one verdict on it.
	number  int
	verdict chan wire.Verdict
}

func newClientGate(s *Server, j *job) *clientGate { return &clientGate{server: s, job: j} }

func (g *clientGate) pass(ctx context.Context, entry gate.Entry) error {
	return g.ask(ctx, wire.GateEvent{Entry: entry})
}

func (g *clientGate) decide(ctx context.Context, p gate.Proposal) error {
	return g.ask(ctx, wire.GateEvent{Proposal: &p})
}

func (g *clientGate) ask(ctx context.Context, event wire.GateEvent) error {
	number, verdict := g.nextEntry()
	event.Number = number
	entry := event.Entry
	tooLate := time.After(verdictPatience)
	lost := g.push(event)
	var noRetry <-chan time.Time
	for {
		select {
		case v := <-verdict:
			return refusalIn(v, entry)
		case <-g.job.moved:
			lost, noRetry = g.push(event), nil
		case <-lost:
			lost, noRetry = nil, time.After(retryPatience)
		case <-noRetry:
			return noVerdict(entry)
		case <-tooLate:
			return noVerdict(entry)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (g *clientGate) nextEntry() (number int, verdict <-chan wire.Verdict) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.number++
	g.verdict = make(chan wire.Verdict, 1)
	return g.number, g.verdict
}

// push sends the event on the job's latest connection, and returns a channel that closes when that is lost.
// It doesn't wait, because a stalled connection must not keep the event from the next one.
func (g *clientGate) push(event wire.GateEvent) (lost <-chan struct{}) {
	p := g.server.ledger.peerOf(g.job)
	line := wire.Envelope(wire.Response{ID: g.job.id}, "event", event)
	g.server.workers.Go(func() {
		defer clear(line)
		_ = p.write(line) // a failure ends the connection
	})
	return p.life.Done()
}

// takeVerdict passes a verdict on to the entry that waits for it. Any other is a repeat, and is dropped.
func (s *Server) takeVerdict(r *wire.Request) {
	var v wire.Verdict
	j := s.ledger.find(r.ID)
	if j == nil || j.gate == nil || json.Unmarshal(r.Params, &v) != nil {
		return
	}
	j.gate.mu.Lock()
	defer j.gate.mu.Unlock()
	if v.Number == j.gate.number && j.gate.verdict != nil {
		j.gate.verdict <- v
		j.gate.verdict = nil
	}
}

func refusalIn(v wire.Verdict, entry gate.Entry) error {
	switch {
	case v.Error != nil:
		return v.Error
	case v.Pass:
		return nil
	}
	return noVerdict(entry)
}

// noVerdict is not retryable, since earlier lines may have been typed.
func noVerdict(entry gate.Entry) error {
	what := "the rest of the input was"
	if entry.Line > 0 {
		what = fmt.Sprintf("line %d of the input and those after it were", entry.Line)
	}
	return fault.New(fault.WriteFailed, "%s not typed, because the client gave no verdict on it; read the session before sending the rest", what)
}
