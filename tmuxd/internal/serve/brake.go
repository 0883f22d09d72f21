package serve

import (
	"context"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

// inputKey names an input that is running.
type inputKey struct {
	session *sessions.Session
	token   string
}

// send lets the input's client stop it, since a pause on the client's machine can't be seen from this one.
func (v *Service) send(ctx context.Context, _ rpc.Exchange[wire.GateEvent], s *sessions.Session, in sessions.Input) (sessions.Observation, error) {
	ctx, pull := brake.WithLever(ctx)
	defer pull()
	if in.Token != "" {
		v.levers.Store(inputKey{s, in.Token}, pull)
		defer v.levers.Delete(inputKey{s, in.Token})
	}
	return s.Send(ctx, in)
}

func (v *Service) brake(_ context.Context, _ exchange, s *sessions.Session, p wire.BrakeParams) (wire.None, error) {
	found, _ := v.levers.Load(inputKey{s, p.Token})
	pull, ok := found.(func())
	if !ok {
		return wire.None{}, fault.New(fault.InvalidParams, "no input with that token is running")
	}
	pull()
	return wire.None{}, nil
}

func (v *Service) closeForAgent(ctx context.Context, _ exchange, s *sessions.Session, _ wire.None) (wire.None, error) {
	err := s.CloseForAgent(ctx)
	if err == nil {
		v.host.Closed(s.ID())
	}
	return wire.None{}, err
}
