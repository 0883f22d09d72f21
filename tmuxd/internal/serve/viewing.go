package serve

import (
	"context"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
	"pty-mcp/vt"
)

// Watched reports whether any viewer is being sent frames.
func (v *Service) Watched() bool { return v.watchers.Load() > 0 }

func (v *Service) watch(ctx context.Context, x rpc.Exchange[wire.Delta], s *sessions.Session, _ wire.None) (wire.None, error) {
	release := v.host.Hold(s.ID())
	defer release()
	v.watchers.Add(1)
	defer v.watchers.Add(-1)
	var last *vt.Screen
	return wire.None{}, s.Watch(ctx, func(f sessions.Frame) error {
		f.Screen = wire.FitScreen(f.Screen, &f.Info.Notes)
		delta := wire.NewDelta(f, last)
		last = f.Screen
		return x.Push(delta)
	})
}

func peek(ctx context.Context, _ exchange, s *sessions.Session, p wire.PeekParams) (sessions.Past, error) {
	past, err := s.Peek(ctx, p.History)
	if err != nil {
		return past, err
	}
	past.Screen = wire.FitScreen(past.Screen, &sessions.Notes{}) // the frames tell of it
	past.History, _ = wire.FitLines(past.History)
	return past, nil
}

// grant is one request's control, so that the end of an earlier request can't undo a later one's.
type grant struct{ peer *rpc.Peer }

// control lasts as long as its request, so a viewer that dies hands control back.
func (v *Service) control(ctx context.Context, x rpc.Exchange[wire.Handover], s *sessions.Session, _ wire.None) (wire.None, error) {
	granted := &grant{x.Peer}
	defer v.grants.CompareAndDelete(s, granted)
	return wire.None{}, s.Control(ctx, func() error {
		v.grants.Store(s, granted)
		return x.Push(wire.Handover{Taken: true})
	})
}

func (v *Service) typeAsHuman(ctx context.Context, x exchange, s *sessions.Session, p wire.TypeParams) (wire.None, error) {
	found, _ := v.grants.Load(s)
	if g, ok := found.(*grant); !ok || g.peer != x.Peer {
		return wire.None{}, fault.New(fault.InvalidParams, "this viewer doesn't have control")
	}
	return wire.None{}, s.Type(ctx, p.Inputs)
}

func sendBreak(ctx context.Context, _ exchange, s *sessions.Session, _ wire.None) (wire.None, error) {
	return wire.None{}, s.Break(ctx)
}

// dismiss is a person's close. It doesn't take a session from under another person's hands.
func (v *Service) dismiss(ctx context.Context, _ exchange, s *sessions.Session, _ wire.None) (wire.None, error) {
	if info, _ := s.Info(ctx); info.HumanInControl { // a session in this process always answers
		return wire.None{}, fault.New(fault.HumanInControl, "a viewer has control; hand the session back there first")
	}
	defer v.host.Closed(s.ID())
	return wire.None{}, s.Close(ctx)
}
