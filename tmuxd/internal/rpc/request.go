package rpc

import (
	"context"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/version"
	"pty-mcp/tmuxd/internal/wire"
)

var (
	errSpent   = fault.New(fault.WriteFailed, "this request has been handled or given up, and its answer is gone; read the session to see where it stands")
	errExpired = fault.New(fault.Timeout, "the request was held up on its way, and nothing was typed; try again")
)

// start sets a request running, or says why it is refused.
func (p *Peer) start(r *wire.Request) error {
	traits, err := p.server.check(r)
	if err != nil {
		return err
	}
	release, ok := p.reserve(len(r.Params))
	if !ok {
		return fault.New(fault.Timeout, "too many requests are running; try again")
	}
	if traits.Is(wire.Once) || r.Keep {
		return p.startKept(r, release)
	}
	p.startPlain(r, release)
	return nil
}

func (s *Server) check(r *wire.Request) (traits wire.Traits, err error) {
	traits, known := wire.Lookup(r.Op)
	switch {
	case !known:
		err = fault.New(fault.DaemonUnavailable, "version %s has no operation %.40q; install a newer ai-tmux", version.Version, r.Op)
	case s.config.ViewersOnly && !traits.Is(wire.ForViewers):
		err = fault.New(fault.InvalidParams, "%s is only for the daemon's sessions", r.Op)
	case s.handlers[r.Op] == nil:
		err = fault.New(fault.InvalidParams, "%s is not served on this socket", r.Op)
	case (r.Gate || r.Judge) && !traits.Is(wire.Gated):
		err = fault.New(fault.DaemonUnavailable, "version %s has no gate for %s; install a newer ai-tmux", version.Version, r.Op)
	case r.ID == "" || len(r.ID) > maxIDBytes:
		err = fault.New(fault.InvalidParams, "a request needs an id of at most %d bytes", maxIDBytes)
	}
	return traits, err
}

// startPlain runs a request that ends with its connection. Its answer counts once it has been written.
func (p *Peer) startPlain(r *wire.Request, release func()) {
	ctx, forget := p.cancellable(r.ID)
	ctx, receipts := receipt.Hold(ctx)
	p.server.starter.Go(func() {
		defer release()
		answer := p.run(ctx, r)
		wanted := ctx.Err() == nil
		forget()
		written := p.write(answer) == nil
		settle(receipts, wanted && written)
	})
}

// startKept runs a request that the ledger hasn't seen, and otherwise repeats its answer.
func (p *Peer) startKept(r *wire.Request, release func()) error {
	s := p.server
	ctx, j := newJob(s.life, r, p)
	if r.Gate || r.Judge {
		j.gate = newClientGate(s, j)
	}
	if r.Gate {
		ctx = gate.With(ctx, j.gate.pass)
	}
	if r.Judge {
		ctx = gate.WithJudge(ctx, &gate.Judge{Decide: j.gate.decide})
	}
	isNew, answer, err := s.ledger.admit(j)
	if !isNew {
		j.cancel()
		release()
		clear(r.Params)
		_ = p.write(answer) // the next retry fetches it
		return err
	}
	s.starter.Go(func() {
		defer release()
		defer j.cancel()
		answer := p.run(ctx, r)
		if to := s.ledger.finish(j, answer); to != nil {
			_ = to.write(answer) // a retry fetches it
		}
	})
	return nil
}

// run calls a request's handler, and returns the line that answers it.
func (p *Peer) run(ctx context.Context, r *wire.Request) (answer []byte) {
	defer clear(r.Params)
	if r.Expires != 0 && p.server.clock() > r.Expires { // its caller may have looked since, and sent it again
		return errorLine(r.ID, errExpired)
	}
	err := fault.Guard(r.Op, func() (err error) {
		answer, err = p.server.handlers[r.Op](ctx, p, r)
		return err
	})
	if fault.Is(err, fault.Internal) { // a bug may have lost an answer that was half made
		settle(receipt.From(ctx), false)
	}
	if err != nil {
		return errorLine(r.ID, err)
	}
	return answer
}

// settle commits or undoes what an answer has consumed.
func settle(receipts *receipt.Holder, delivered bool) {
	_ = fault.Guard("settling an answer", func() error { // it is logged, and there is nobody to tell
		if delivered {
			receipts.Commit()
		} else {
			receipts.Undo()
		}
		return nil
	})
}
