package rpc

import (
	"context"
	"encoding/json"
	"errors"

	"pty-mcp/tmuxd/internal/wire"
)

// Stream says how to follow a request that pushes events. Any field may be nil, and none may block.
type Stream[P, E any] struct {
	// Params is called for each connection, so that the request can resume where it was.
	Params  func() P
	OnEvent func(E)
	// OnLost is called when the link is lost.
	OnLost func()
}

// Follow runs a request until it is answered or ctx ends, and starts it afresh after each reconnection.
func Follow[P, E any](ctx context.Context, c *Client, op wire.Op[P, wire.None, E], session string, s Stream[P, E]) error {
	for {
		l, err := c.connect(ctx, idleBackOff)
		if err != nil {
			return err
		}
		err = s.followOn(ctx, l, wire.Request{ID: c.newID(), Op: op.Name, Session: session})
		if !errors.Is(err, errLinkLost) {
			return err
		}
		if s.OnLost != nil {
			s.OnLost()
		}
		sleep(ctx, firstBackOff)
	}
}

func (s Stream[P, E]) followOn(ctx context.Context, l *link, head wire.Request) error {
	var params P
	if s.Params != nil {
		params = s.Params()
	}
	answer, err := l.exchange(ctx, head.ID, wire.Envelope(head, "params", params), func(raw json.RawMessage) {
		var event E
		if s.OnEvent != nil && json.Unmarshal(raw, &event) == nil {
			s.OnEvent(event)
		}
	})
	if err != nil {
		l.post(wire.Encode(wire.Request{ID: head.ID, Op: wire.OpCancel}))
		return err
	}
	_, err = decode[wire.None](answer)
	return err
}
