package reach

import (
	"context"
	"errors"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

// Watch calls show with a frame now and after every change, until the session or ctx ends. It carries on
// after a reconnection, and calls lost, unless that is nil, when the link is down. Neither may block.
func (r Remote) Watch(ctx context.Context, show func(sessions.Frame), lost func()) error {
	var last sessions.Frame
	return rpc.Follow(ctx, r.client, wire.Watch, r.id, rpc.Stream[wire.None, wire.Delta]{
		OnEvent: func(d wire.Delta) {
			last = d.Apply(last.Screen)
			show(last)
		},
		OnLost: lost,
	})
}

// Peek returns the screen and up to n rows of history, and changes nothing.
func (r Remote) Peek(ctx context.Context, n int) (sessions.Past, error) {
	past, err := rpc.Call(ctx, r.client, wire.Peek, r.id, wire.PeekParams{History: n}, defaultTimeout)
	if err == nil && past.Screen == nil {
		err = fault.New(fault.DaemonUnavailable, "the answer has no screen")
	}
	if err != nil {
		return past, err
	}
	past.Screen = wire.CheckedScreen(*past.Screen)
	for i, line := range past.History {
		past.History[i] = wire.CheckedLine(line)
	}
	return past, nil
}

// Control gives this client the keyboard until ctx or the session ends, and then returns nil. It calls granted,
// which must not block, once it has it. If the link is lost, so is control.
func (r Remote) Control(ctx context.Context, granted func()) error {
	linked, stop := context.WithCancel(ctx)
	defer stop()
	lost := false
	err := rpc.Follow(linked, r.client, wire.Control, r.id, rpc.Stream[wire.None, wire.Handover]{
		OnEvent: func(wire.Handover) { granted() },
		OnLost: func() {
			lost = true
			stop()
		},
	})
	switch {
	case lost:
		return errors.New("the link was lost, and control with it")
	case ctx.Err() != nil:
		return nil
	}
	return err
}

// Type sends a person's input while this client has control. Calls must not overlap, or they may be reordered.
func (r Remote) Type(ctx context.Context, inputs []sessions.HumanInput) error {
	_, err := rpc.Call(ctx, r.client, wire.Type, r.id, wire.TypeParams{Inputs: inputs}, defaultTimeout)
	return err
}

// Break sends a person's break, unless a viewer has control.
func (r Remote) Break(ctx context.Context) error {
	_, err := rpc.Call(ctx, r.client, wire.Break, r.id, wire.None{}, defaultTimeout)
	return err
}

// Dismiss closes the session for a person, unless a viewer has control. Unlike Close, it also works on a pty-mcp
// process's own sessions.
func (r Remote) Dismiss(ctx context.Context) error {
	_, err := rpc.Call(ctx, r.client, wire.Dismiss, r.id, wire.None{}, defaultTimeout)
	if olderServer := fault.Is(err, fault.DaemonUnavailable) && r.client.Connected(); !olderServer {
		return err
	}
	if info, _ := r.Info(ctx); info.HumanInControl { // if it doesn't answer, Close will say so
		return fault.New(fault.HumanInControl, "a viewer has control; hand the session back there first")
	}
	if err = r.Close(ctx); fault.Is(err, fault.InvalidParams) {
		return fault.New(fault.InvalidParams, "this session's pty-mcp is too old to close it for a viewer; take over and exit")
	}
	return err
}
