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
// the output that use returns, which is UTF-8, and then the bytes that it leaves on the line.
// It is called with the monitor locked, and use runs with it unlocked.
//
// ctx is the place's, so ctrl+c and a takeover end it. use may still write with a context of its own, to leave the far side in order.
func (s *Session) withRawLine(ctx context.Context, place *order.Place, use func(context.Context, *rawline.Line) ([]byte, error)) error {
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
			var output []byte
			defer func() { s.pump.endRaw(line, output) }()
			output, err = use(ctx, line)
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
	p.raw, p.rawSince = line, time.Now()
	return nil
}

// endRaw feeds the stream what the transfer has left, before anything that arrives later.
func (p *pump) endRaw(line *rawline.Line, output []byte) {
	p.feeding.Lock()
	defer p.feeding.Unlock()
	if rest := line.Close(); p.raw == line {
		p.leaveRaw(append(output, p.link.Codec.Decode(rest)...))
	}
}

// leaveRaw gives the link back to the stream, with feeding locked. The output may have arrived at any time
// during the transfer, so every secret that was being masked at its start is masked in it.
func (p *pump) leaveRaw(output []byte) {
	_ = p.feed(output, p.rawBytes, p.rawSince, false) // a bug has been logged
	p.raw, p.rawBytes = nil, 0
	p.monitor.Lock()
	defer p.monitor.Unlock()
	p.scheduleMasker()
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
	if p.raw == line {
		p.leaveRaw(nil)
	}
}
