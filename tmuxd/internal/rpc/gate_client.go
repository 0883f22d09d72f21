package rpc

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/tmuxd/internal/wire"
)

// gateRunner runs a caller's gate and judge for the entries that the server pushes during one call, once for each.
type gateRunner struct {
	gate    gate.Gate
	judge   *gate.Judge
	send    func(wire.Verdict)
	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	running bool
	// last is the latest verdict, given at lastAt, and refusal is the gate's own error in it.
	last    wire.Verdict
	lastAt  time.Time
	refusal error
}

// newGateRunner returns a runner that the caller must close. send must not block, and may lose a verdict.
func newGateRunner(ctx context.Context, g gate.Gate, j *gate.Judge, send func(wire.Verdict)) *gateRunner {
	r := &gateRunner{gate: g, judge: j, send: send}
	r.life, r.end = context.WithCancel(ctx)
	return r
}

// close returns when the gate is no longer running.
func (r *gateRunner) close() {
	r.end()
	r.workers.Wait()
}

// onEvent is called on the connection's goroutine, and doesn't block.
func (r *gateRunner) onEvent(raw json.RawMessage) {
	var event wire.GateEvent
	err := json.Unmarshal(raw, &event)
	clear(raw)
	if err != nil || r.life.Err() != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.running: // the same entry, on a new connection
	case event.Number == r.last.Number: // the verdict was lost
		r.send(r.last)
	case event.Number > r.last.Number:
		r.running = true
		r.workers.Go(func() { r.answer(event) })
	}
}

func (r *gateRunner) answer(event wire.GateEvent) {
	err := fault.Guard("the gate", func() error {
		if event.Proposal != nil {
			return r.judge.Decide(r.life, *event.Proposal)
		}
		return r.gate(r.life, event.Entry)
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running, r.lastAt, r.refusal = false, time.Now(), err
	r.last = wire.Verdict{Number: event.Number, Pass: err == nil}
	if err != nil {
		r.last.Error = fault.From(err)
	}
	if r.life.Err() == nil { // otherwise the call is over, and nothing more may be typed
		r.send(r.last)
	}
}

// ownError returns the gate's error if the server has answered with a copy of it, and otherwise nil.
func (r *gateRunner) ownError(answered *fault.Error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last.Error != nil && *r.last.Error == *answered {
		return r.refusal
	}
	return nil
}

// withTimeout is context.WithTimeout, except that the time starts afresh after each verdict. The server extends
// its own timeout by the gate's time and the round trips to it, and only the server can measure those.
func (r *gateRunner) withTimeout(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	r.workers.Go(func() {
		defer cancel()
		for left := limit; left > 0 && sleep(ctx, left); {
			left = limit - r.idleFor()
		}
	})
	return ctx, cancel
}

func (r *gateRunner) idleFor() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running {
		return 0
	}
	return time.Since(r.lastAt)
}
