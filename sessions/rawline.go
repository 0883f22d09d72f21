package sessions

import (
	"context"
	"time"

	"pty-mcp/internal/call/order"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/rawline"
)

// lostLinePatience is how long the pump waits for a transfer to use the last bytes of a link that has ended.
const lostLinePatience = 2 * time.Second

// withRawLine lends the link to a transfer, whose turn it must be. Nothing else is typed meanwhile, and the stream sees only
// the bytes that use leaves on the line. It is called with the monitor locked, and use runs with it unlocked.
//
// ctx is the place's, so ctrl+c and a takeover end it. use may still write with a context of its own, to leave the far side in order.
func (s *Session) withRawLine(ctx context.Context, place *order.Place, use func(context.Context, *rawline.Line) error) error {
	reopenings := s.keyboard.Reopenings()
	_, release, err := s.keyboard.Reserve(ctx, keyboard.Agent)
	if err != nil {
		return err
	}
	defer release()
	if err := place.Begin(); err != nil {
		return err
	}
	s.monitor.Unlocked(func() {
		line := rawline.New(s.link)
		if err = s.pump.beginRaw(line, reopenings); err == nil {
			defer s.pump.endRaw(line)
			err = use(ctx, line)
		}
	})
	return err
}

// beginRaw sends all further output to a transfer, unless the far end is no longer the one that it was meant for.
func (p *pump) beginRaw(line *rawline.Line, reopenings int) error {
	p.feeding.Lock()
	defer p.feeding.Unlock()
	p.monitor.Lock()
	defer p.monitor.Unlock()
	switch {
	case p.keyboard.Ended():
		return keyboard.ErrClosed
	case p.linkLost, reopenings != p.keyboard.Reopenings():
		return rawline.ErrLost
	}
	p.raw = line
	return nil
}

// endRaw feeds the stream what the transfer has left, before anything that arrives later.
func (p *pump) endRaw(line *rawline.Line) {
	p.feeding.Lock()
	defer p.feeding.Unlock()
	rest := line.Close()
	if p.raw != line {
		return
	}
	_ = p.feed(p.link.Codec.Decode(rest), p.rawBytes, time.Now(), false) // a bug has been logged
	p.raw, p.rawBytes = nil, 0
}

// loseRaw ends a transfer whose link has gone. What a slow one has yet to take is dropped, since it may be a file's content.
func (p *pump) loseRaw() {
	p.feeding.Lock()
	line := p.raw
	p.linkLost = true
	p.feeding.Unlock()
	if line == nil {
		return
	}
	line.Lose(lostLinePatience)
	p.feeding.Lock()
	defer p.feeding.Unlock()
	p.raw = nil
}
