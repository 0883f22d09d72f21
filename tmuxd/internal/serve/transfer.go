package serve

import (
	"context"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/transfer"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

var errNoTransfer = fault.New(fault.InvalidParams, "no transfer with that id is running")

func (v *Service) transfer(ctx context.Context, _ rpc.Exchange[wire.GateEvent], s *sessions.Session, p wire.TransferParams) (wire.Transferred, error) {
	life, end := context.WithCancelCause(context.Background())
	defer end(errNoTransfer)
	relay := transfer.NewRelay(life)
	v.relays.Store(inputKey{s, p.ID}, relay)
	defer v.relays.Delete(inputKey{s, p.ID})
	result, err := s.Transfer(ctx, transfer.Job{Request: p.Request, Source: relay, Sink: relay})
	return wire.Transferred{Result: result, Rest: relay.Rest()}, err
}

func (v *Service) transferPart(ctx context.Context, _ exchange, s *sessions.Session, p wire.PartParams) (transfer.Batch, error) {
	found, _ := v.relays.Load(inputKey{s, p.ID})
	relay, ok := found.(*transfer.Relay)
	switch {
	case !ok:
		return transfer.Batch{}, errNoTransfer
	case p.Part != nil:
		return transfer.Batch{}, relay.Give(ctx, p.Number, *p.Part)
	}
	return relay.Fetch(ctx, p.Number)
}
