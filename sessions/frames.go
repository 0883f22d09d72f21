package sessions

import (
	"context"
	"strings"
	"time"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/vt"
)

const (
	frameInterval = time.Second / 60
	maxAction     = 120
)

// audience is the people watching a session.
type audience struct {
	viewers int
	// lastAction is what they are told of the agent's latest input.
	lastAction string
	// lastCommand has not been redacted yet.
	lastCommand string
}

var (
	verbs     = map[InputKind]string{Text: "typed", Key: "pressed", Keys: "pressed", Option: "selected"}
	lineBreak = lazyre.New(`(?i)[\r\n]|<(enter|cr|return|c-m|c-j)>`)
)

// firstEnter returns the start and end of the first line break or name of Enter in an input, or nil.
func firstEnter(input string) []int {
	if !strings.ContainsAny(input, "\r\n<") { // much quicker than the pattern
		return nil
	}
	return lineBreak().FindStringIndex(input)
}

// noteInput keeps a line about an input, without any text that may be a password.
func (a *audience) noteInput(in Input, readsPassword bool) {
	// Only the first line is shown, since a later one may come to answer a password prompt.
	shown := in.Text
	if i := firstEnter(shown); i != nil && i[1] < len(shown) {
		shown = shown[:i[1]] + "…"
	}
	if readsPassword && in.MayHoldPassword() {
		shown = "(hidden)"
	}
	a.lastAction = verbs[in.Kind] + " " + runes.First(shown, maxAction)
}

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
	return s.locked(func() (err error) {
		s.audience.viewers++
		defer func() { s.audience.viewers-- }()
		// What the kernel says can change just after the last byte, so each change is followed by one more look.
		for recheck, ended := true, false; err == nil && !ended; {
			frame := Frame{Info: s.awaitInfo()}
			frame.Screen, frame.LastAction, ended = s.stream.Screen(), s.audience.lastAction, s.stream.Exited()
			changed := s.monitor.Next(monitor.Output)
			s.monitor.Unlocked(func() {
				if err = send(frame); err == nil && !ended {
					recheck, err = awaitChange(ctx, changed, recheck)
				}
			})
		}
		return err
	})
}

func awaitChange(ctx context.Context, changed <-chan struct{}, recheck bool) (happened bool, err error) {
	earliest := time.NewTimer(frameInterval)
	defer earliest.Stop()
	var again <-chan time.Time
	if recheck {
		again = time.After(settle.LongQuiet)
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

// Past is a screen and the rows above it, oldest first.
type Past struct {
	Screen  *vt.Screen `json:"screen"`
	History []vt.Line  `json:"history,omitempty"`
}

// Peek returns the screen and up to n rows of history. Unlike Screen, it leaves no trace in the session.
func (s *Session) Peek(_ context.Context, n int) (Past, error) {
	s.monitor.Lock()
	defer s.monitor.Unlock()
	return Past{s.stream.Screen(), s.stream.History(n)}, nil
}
