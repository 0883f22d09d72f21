package tmuxd

import (
	"context"
	"errors"
	"sync/atomic"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
)

type peekParams struct {
	History int `json:"history"`
}

type typeParams struct {
	Inputs []sessions.HumanInput `json:"inputs"`
}

// handover is an event of control and of hold.
type handover struct {
	Taken bool `json:"taken"`
}

// control lasts as long as its request, so a viewer that dies hands control back.
func control(ctx context.Context, c *exchange, s *sessions.Session, _ none) (none, error) {
	granted := &grant{s}
	defer c.controls.CompareAndSwap(granted, nil)
	return none{}, s.Control(ctx, func() error {
		c.controls.Store(granted)
		return push(c, handover{Taken: true})
	})
}

// grant is one request's control, so that the end of an earlier request can't undo a later one's.
type grant struct{ session *sessions.Session }

func typeAsHuman(ctx context.Context, c *exchange, s *sessions.Session, p typeParams) (none, error) {
	if g := c.controls.Load(); g == nil || g.session != s {
		return none{}, fault.New(fault.InvalidParams, "this viewer doesn't have control")
	}
	return none{}, s.Type(ctx, p.Inputs)
}

// Peek returns the screen and up to n rows of history, and changes nothing.
func (r Remote) Peek(ctx context.Context, n int) (sessions.Past, error) {
	past, err := call[sessions.Past](ctx, r.client, opPeek, r.id, peekParams{n}, quickTimeout)
	if err == nil && past.Screen == nil {
		err = fault.New(fault.DaemonUnavailable, "the answer has no screen")
	}
	if err != nil {
		return past, err
	}
	past.Screen = checkedScreen(*past.Screen)
	for i, line := range past.History {
		past.History[i] = checked(line)
	}
	return past, nil
}

// Control gives this client the keyboard until ctx or the session ends, and then returns nil. It calls granted,
// which must not block, once it has it. If the link is lost, so is control.
func (r Remote) Control(ctx context.Context, granted func()) error {
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	var lost atomic.Bool
	err := follow(limited, r.client, opControl, r.id, func() none { return none{} }, func(handover) { granted() }, func() {
		lost.Store(true)
		cancel()
	})
	switch {
	case lost.Load():
		return errors.New("the link was lost, and control with it")
	case ctx.Err() != nil:
		return nil
	}
	return err
}

// Type sends a person's input while this client has control. Calls must not overlap, or they may be reordered.
func (r Remote) Type(ctx context.Context, inputs []sessions.HumanInput) error {
	_, err := call[none](ctx, r.client, opType, r.id, typeParams{inputs}, quickTimeout)
	return err
}
