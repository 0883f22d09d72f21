// Package serve answers the operations on sessions, for the daemon and for a pty-mcp process's own socket.
package serve

import (
	"context"
	"sync"
	"sync/atomic"

	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

// Host is where the sessions are.
type Host interface {
	Get(idOrName string) (*sessions.Session, error)
	List(ctx context.Context) []wire.Row
	// Hold keeps a session from being reaped until release is called.
	Hold(id string) (release func())
	// Closed is told of a session that a client has closed.
	Closed(id string)
}

// Service holds what the handlers share.
type Service struct {
	server   *rpc.Server
	host     Host
	watchers atomic.Int64
	// grants maps a *sessions.Session to the *grant of the viewer that has its keyboard.
	grants sync.Map
	// levers maps an inputKey to the func() that stops its typing.
	levers sync.Map
	// relays maps the inputKey of a running transfer to its *transfer.Relay.
	relays sync.Map
}

// Sessions gives a server the handlers of all operations on a host's sessions.
func Sessions(server *rpc.Server, host Host) *Service {
	v := &Service{server: server, host: host}
	rpc.Handle(server, wire.List, func(ctx context.Context, _ exchange, _ wire.None) ([]wire.Row, error) {
		return host.List(ctx), nil
	})
	handle(v, wire.Attach, attach)
	handle(v, wire.Info, info)
	handle(v, wire.Report, report)
	handle(v, wire.Resize, resize)
	handle(v, wire.Configure, configure)
	handle(v, wire.Close, v.closeSession)
	handle(v, wire.Hold, v.hold)
	handle(v, wire.Tap, tap)

	handle(v, wire.Send, v.send)
	handle(v, wire.Brake, v.brake)
	handle(v, wire.AgentClose, v.closeForAgent)
	handle(v, wire.Read, method[wire.None]((*sessions.Session).Read))
	handle(v, wire.Search, method[wire.None]((*sessions.Session).Search))
	handle(v, wire.ReadAnswering, method[wire.GateEvent]((*sessions.Session).Read))
	handle(v, wire.SearchAnswering, method[wire.GateEvent]((*sessions.Session).Search))
	handle(v, wire.News, method[wire.None]((*sessions.Session).AwaitNews))
	handle(v, wire.Page, method[wire.None]((*sessions.Session).Page))
	handle(v, wire.Screen, screen)

	handle(v, wire.Transfer, v.transfer)
	handle(v, wire.TransferPart, v.transferPart)

	handle(v, wire.AwaitsSecret, awaitsSecret)
	handle(v, wire.SendSecret, sendSecret)
	handle(v, wire.StageSecret, stageSecret)

	handle(v, wire.Watch, v.watch)
	handle(v, wire.Peek, peek)
	handle(v, wire.Control, v.control)
	handle(v, wire.Type, v.typeAsHuman)
	handle(v, wire.Break, sendBreak)
	handle(v, wire.Dismiss, v.dismiss)
	return v
}

// handler answers an operation on one session.
type handler[P, R, E any] = func(context.Context, rpc.Exchange[E], *sessions.Session, P) (R, error)

// exchange is a request that pushes no events.
type exchange = rpc.Exchange[wire.None]

// handle serves an operation on the session that its request names.
func handle[P, R, E any](v *Service, op wire.Op[P, R, E], run handler[P, R, E]) {
	rpc.Handle(v.server, op, func(ctx context.Context, x rpc.Exchange[E], params P) (result R, err error) {
		s, err := v.host.Get(x.Session)
		if err != nil {
			return result, err
		}
		return run(ctx, x, s, params)
	})
}

// method makes a handler of a session's method.
func method[E, P, R any](call func(*sessions.Session, context.Context, P) (R, error)) handler[P, R, E] {
	return func(ctx context.Context, _ rpc.Exchange[E], s *sessions.Session, params P) (R, error) {
		return call(s, ctx, params)
	}
}

// attach first stops the calls of clients that have gone, which would hold the turn and swallow the output.
func attach(ctx context.Context, x exchange, s *sessions.Session, p wire.AttachParams) (sessions.Opened, error) {
	x.CancelOtherOrphans(s.ID())
	x.CancelOtherOrphans(x.Session) // it may be a name
	return s.AttachExpecting(ctx, p.Options, Locate(p.Serial, x.Peer.Surroundings()))
}

func info(ctx context.Context, _ exchange, s *sessions.Session, _ wire.None) (sessions.Info, error) {
	return s.Info(ctx)
}

func report(ctx context.Context, _ exchange, s *sessions.Session, _ wire.None) (sessions.Info, error) {
	return s.Report(ctx)
}

func screen(ctx context.Context, _ exchange, s *sessions.Session, req sessions.ScreenRequest) (sessions.ScreenView, error) {
	view, err := s.Screen(ctx, req)
	if view.Cells != nil {
		view.Cells = wire.FitScreen(view.Cells, &view.Notes)
	}
	return view, err
}

func resize(ctx context.Context, _ exchange, s *sessions.Session, size wire.Size) (wire.None, error) {
	return wire.None{}, s.Resize(ctx, size.Rows, size.Cols)
}

func configure(ctx context.Context, _ exchange, s *sessions.Session, c sessions.Change) (wire.None, error) {
	return wire.None{}, s.Configure(ctx, c)
}

func (v *Service) closeSession(ctx context.Context, _ exchange, s *sessions.Session, _ wire.None) (wire.None, error) {
	defer v.host.Closed(s.ID())
	return wire.None{}, s.Close(ctx)
}

// hold keeps a session attached until it is cancelled or the session ends, and tells of a person taking control.
func (v *Service) hold(ctx context.Context, x rpc.Exchange[wire.Handover], s *sessions.Session, _ wire.None) (wire.None, error) {
	release := v.host.Hold(s.ID())
	defer release()
	return wire.None{}, s.FollowControl(ctx, func(taken bool) error { return x.Push(wire.Handover{Taken: taken}) })
}

func tap(ctx context.Context, x rpc.Exchange[sessions.Chunk], s *sessions.Session, p wire.TapParams) (wire.None, error) {
	return wire.None{}, s.Tap(ctx, p.From, x.Push)
}
