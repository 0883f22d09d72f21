package tmuxd

import (
	"context"
	"encoding/json"
	"path/filepath"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
)

type operation struct {
	// once is set if running it twice would type twice or lose output. It goes through the ledger.
	once bool
	run  func(ctx context.Context, c *exchange) ([]byte, error)
}

const once, repeatable = true, false

var operations = map[string]operation{
	opList: onServer(repeatable, func(ctx context.Context, c *exchange, _ none) ([]Row, error) { return c.host.list(ctx), nil }),
	opOpen: onServer(once, open),

	opAttach: onSession(repeatable, attach),
	opHold:   onSession(repeatable, hold),
	opTap: onSession(repeatable, func(ctx context.Context, c *exchange, s *sessions.Session, p tapParams) (none, error) {
		return none{}, s.Tap(ctx, p.From, func(chunk sessions.Chunk) error { return push(c, chunk) })
	}),
	opWatch:   onSession(repeatable, watch),
	opControl: onSession(repeatable, control),
	opType:    onSession(once, typeAsHuman),
	opPeek: onSession(repeatable, func(ctx context.Context, _ *exchange, s *sessions.Session, p peekParams) (sessions.Past, error) {
		return s.Peek(ctx, p.History)
	}),
	opInfo: onSession(repeatable, func(ctx context.Context, _ *exchange, s *sessions.Session, _ none) (sessions.Info, error) {
		return s.Info(ctx)
	}),
	opSend:   method(once, (*sessions.Session).Send),
	opRead:   method(once, (*sessions.Session).Read),
	opSearch: method(once, (*sessions.Session).Search),
	opPage:   method(repeatable, (*sessions.Session).Page),
	opScreen: method(repeatable, (*sessions.Session).Screen),
	opAwaitsSecret: onSession(repeatable, func(ctx context.Context, _ *exchange, s *sessions.Session, _ none) (sessions.SecretPrompt, error) {
		return s.AwaitsSecret(ctx)
	}),
	opSendSecret: withSecret((*sessions.Session).SendSecret),
	opStageSecret: withSecret(func(s *sessions.Session, ctx context.Context, req sessions.SecretRequest) (none, error) {
		return none{}, s.StageSecret(ctx, req)
	}),
	opResize: onSession(repeatable, func(ctx context.Context, _ *exchange, s *sessions.Session, p size) (none, error) {
		return none{}, s.Resize(ctx, p.Rows, p.Cols)
	}),
	opClose: onSession(once, func(ctx context.Context, c *exchange, s *sessions.Session, _ none) (none, error) {
		defer c.host.closed(s)
		return none{}, s.Close(ctx)
	}),
}

// forViewers are the operations that a pty-mcp process serves. The others would bypass its audit trail.
var forViewers = map[string]bool{opList: true, opInfo: true, opWatch: true, opPeek: true, opControl: true, opType: true}

func onServer[P, R any](isOnce bool, handle func(context.Context, *exchange, P) (R, error)) operation {
	return operation{isOnce, func(ctx context.Context, c *exchange) ([]byte, error) {
		var params P
		if len(c.Params) > 0 && json.Unmarshal(c.Params, &params) != nil {
			return nil, fault.New(fault.InvalidParams, "the params of %s can't be read", c.Op)
		}
		result, err := handle(ctx, c, params)
		return envelope(response{ID: c.ID}, "result", result), err
	}}
}

func onSession[P, R any](isOnce bool, handle func(context.Context, *exchange, *sessions.Session, P) (R, error)) operation {
	return onServer(isOnce, func(ctx context.Context, c *exchange, params P) (result R, err error) {
		s, err := c.host.get(c.Session)
		if err != nil {
			return result, err
		}
		result, err = handle(ctx, c, s, params)
		if taker, ok := any(result).(interface{ TakenFrom() (int64, bool) }); ok {
			if from, moved := taker.TakenFrom(); moved {
				c.undo = func() { s.Rewind(from) }
			}
		}
		return result, err
	})
}

func method[P, R any](isOnce bool, call func(*sessions.Session, context.Context, P) (R, error)) operation {
	return onSession(isOnce, func(ctx context.Context, _ *exchange, s *sessions.Session, params P) (R, error) {
		return call(s, ctx, params)
	})
}

func open(ctx context.Context, c *exchange, p openParams) (sessions.Opened, error) {
	c.mu.Lock()
	around := c.surroundings
	c.mu.Unlock()
	if p.Program.Environ == nil {
		p.Program.Environ = around.Environ
	}
	if !filepath.IsAbs(p.Program.Dir) {
		p.Program.Dir = filepath.Join(around.Dir, p.Program.Dir)
	}
	return c.host.open(ctx, p)
}

// attach first stops the calls of clients that have gone, which would hold the turn and swallow the output.
func attach(ctx context.Context, c *exchange, s *sessions.Session, o sessions.Options) (sessions.Opened, error) {
	for _, id := range c.ledger.orphans(s.ID()) {
		c.cancel(id)
	}
	return s.Attach(ctx, o)
}

// hold keeps a session attached until it is cancelled or the session ends, and tells of a person taking control.
func hold(ctx context.Context, c *exchange, s *sessions.Session, _ none) (none, error) {
	defer c.host.hold(s.ID())()
	return none{}, s.FollowControl(ctx, func(taken bool) error { return push(c, handover{taken}) })
}
