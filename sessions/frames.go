package sessions

import (
	"context"
	"time"

	"pty-mcp/vt"
)

const frameInterval = time.Second / 60

// Frame is a session as somebody watching it sees it.
type Frame struct {
	Info   Info       `json:"info"`
	Screen *vt.Screen `json:"screen"`
	// LastAction describes the agent's latest input, never with text typed at a password prompt.
	LastAction string `json:"last_action,omitempty"`
}

// Watch sends a frame now and after every change, at most 60 a second, until send fails, ctx ends or
// the last one has been sent. Changes pile up into one frame while send blocks, so it never slows the session.
func (s *Session) Watch(ctx context.Context, send func(Frame) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.people.viewers++
	defer func() { s.people.viewers-- }()
	// What the kernel says can change just after the last byte, so each change is followed by one more look.
	for recheck := true; ; {
		frame := Frame{Info: s.info(), Screen: s.term.Screen(), LastAction: s.people.lastAction}
		ended, changed := s.ended, s.events.next(routine)
		s.mu.Unlock()
		err := send(frame)
		if err == nil && !ended {
			recheck, err = awaitChange(ctx, changed, recheck)
		}
		s.mu.Lock()
		if err != nil || ended {
			return err
		}
	}
}

func awaitChange(ctx context.Context, changed <-chan struct{}, recheck bool) (happened bool, err error) {
	earliest := time.NewTimer(frameInterval)
	defer earliest.Stop()
	var again <-chan time.Time
	if recheck {
		again = time.After(longQuiet)
	}
	select {
	case <-changed:
		happened = true
	case <-again:
	case <-ctx.Done():
	}
	select {
	case <-earliest.C:
	case <-ctx.Done():
	}
	return happened, ctx.Err()
}
