package reach

import (
	"cmp"
	"context"
	"sync"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

var errNotRetried = fault.New(fault.WriteFailed, "the link was lost, and this input was given up because ctrl+c came after it")

// Send lines inputs up on this side too. A daemon may be too old to keep their order, and even a new one can't know
// of an input that is still waiting for the link.
func (x *proxy) Send(ctx context.Context, in sessions.Input) (sessions.Observation, error) {
	arrived := time.Now()
	ctx, cancel := x.whileAttached(ctx)
	defer cancel()
	waiting, place := x.inputs.JoinUntilPaused(ctx, in.Token, in.After, kindOf(in))
	defer place.Leave()
	timeout := cmp.Or(in.Timeout, defaultTimeout)
	err := place.Wait(arrived.Add(timeout))
	if timeout > 0 { // the daemon judges any other
		in.Timeout = max(timeout-time.Since(arrived), time.Millisecond)
	}
	if err == nil && kindOf(in) == order.Interrupt {
		x.retries.stop()
	}
	ctx = rpc.RetryWhile(ctx, x.retries.allowed())
	if err == nil { // until there is a link the input has not begun, and ctrl+c can drop it
		err = x.client.AwaitLink(waiting, in.Timeout)
		err = cmp.Or(context.Cause(waiting), err)
	}
	if g := gate.From(ctx); err == nil && g != nil && !x.client.Has(wire.FeatureGate) {
		err = x.askBlind(waiting, g, in)
		ctx = gate.With(ctx, nil)
	}
	if err == nil {
		err = cmp.Or(x.life.Err(), x.reopening.check(in, arrived), place.Begin())
	}
	if err != nil {
		return sessions.Observation{}, x.orDetached(err)
	}
	if in.After = place.Follows(); x.client.Has(wire.FeatureConsoles) {
		in.Waited = time.Since(arrived)
	}
	o, err := x.Remote.Send(ctx, in)
	x.noteObservation(o, err)
	switch {
	case err == nil:
		o.Warn(x.mirror.warning(ctx))
		if o.SecretSent {
			x.autoSend.reset(nil)
		}
	case x.life.Err() != nil:
		err = rpc.Uncertain(rpc.ErrClosed)
	}
	return o, err
}

// retries lets ctrl+c keep the inputs before it from being sent again on a new link. One that was lost on its way
// would otherwise start after the ctrl+c. The zero value is ready.
type retries struct {
	mu      sync.Mutex
	current context.Context
	end     context.CancelCauseFunc
}

// allowed returns a context that ends at the next stop.
func (r *retries) allowed() context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current == nil || r.current.Err() != nil {
		r.current, r.end = context.WithCancelCause(context.Background())
	}
	return r.current
}

func (r *retries) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.end != nil {
		r.end(errNotRetried)
	}
}

func kindOf(in sessions.Input) order.Kind {
	if in.Kind == sessions.Key {
		return order.KindOfKey(in.Text)
	}
	return order.Turn
}

// askBlind puts a whole input to the gate, for a daemon that can't ask line by line.
func (x *proxy) askBlind(ctx context.Context, g gate.Gate, in sessions.Input) error {
	info, err := x.Remote.Info(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	mayBeReadingSecret := err != nil || info.AwaitingSecret || info.SecretHalfTyped
	err = g(ctx, gate.Entry{
		Line: 1, Text: in.Text, Blind: true, State: string(info.State), Prompt: info.LastPrompt,
		Hidden: mayBeReadingSecret && in.MayHoldPassword(),
	})
	return cmp.Or(context.Cause(ctx), err)
}
