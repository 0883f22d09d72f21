package sessions

import (
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/keyboard/notation"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/vt"
)

const (
	// escapePause outlasts the time that programs allow for the rest of a sequence (vim: 100 ms).
	escapePause = 150 * time.Millisecond
	// sequencePause is for a key that does continue a sequence, for which vim and curses allow a second.
	sequencePause = 1100 * time.Millisecond
	// burstPause outlasts the 120 ms in which some programs take Enter for part of a paste.
	burstPause = 150 * time.Millisecond
)

// sendKeys types a sequence. Each named key goes in a write of its own, since many programs take one
// read for one key.
func (c *call) sendKeys(keys string) error {
	s := c.s
	steps, err := notation.Parse(keys, func(name string) bool { return signals[name] != "" })
	if err != nil {
		return fault.New(fault.InvalidParams, "keys: %v; nothing was typed", err)
	}
	r := s.standing()
	for _, step := range steps {
		if _, err := s.encodeStep(step, r); err != nil {
			return err
		}
	}
	for i, step := range steps {
		if i > 0 {
			if r, err = c.betweenKeys(steps[i-1], step, r); err != nil {
				return err
			}
		}
		k, err := s.encodeStep(step, r)
		switch {
		case err != nil:
			err = c.writeError(err)
		case step.Signal != "":
			err = c.signal(step.Signal)
		default:
			err = c.press(k, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) encodeStep(step notation.Step, r reading) (keystrokes, error) {
	switch {
	case step.Key != nil:
		return s.encodeKey(*step.Key), nil
	case step.Mouse == nil:
		return keystrokes{bytes: step.Text, text: step.Text}, s.checkLineLengths(step.Text, r)
	}
	event := *step.Mouse
	if rows, cols := s.term.Size(); event.Row < 0 || event.Row >= rows || event.Col < 0 || event.Col >= cols {
		return keystrokes{}, fault.New(fault.InvalidParams, "keys: row %d, column %d is outside the window of %d by %d", event.Row+1, event.Col+1, rows, cols)
	}
	press, err := event.Encode(s.term.Modes())
	if err != nil {
		return keystrokes{}, fault.New(fault.InvalidParams, "keys: %v; use the keyboard", err)
	}
	event.Release = true
	release, _ := event.Encode(s.term.Modes()) // it fails only where the press does
	return keystrokes{bytes: string(press) + string(release), binary: true}, nil
}

// betweenKeys lets the program take one key before it is sent the next.
func (c *call) betweenKeys(previous, next notation.Step, r reading) (reading, error) {
	s := c.s
	stops := next.Signal != "" || next.Key != nil && next.Key.Mod&vt.Ctrl != 0
	isEnter := func(step notation.Step) bool { return step.Key != nil && *step.Key == vt.Key{Name: "enter"} }
	switch {
	case isEnter(previous) && r.State == AtPrompt && !r.Painted && !stops: // a busy device would drop what follows
		return c.awaitReady(MaxTimeout, true)
	case isEnter(previous) && !s.term.Modes().AltScreen: // it may start a program that sets other modes
		return c.breathe(time.Second), nil
	case isEnter(next) && previous.Text != "" && s.detectsBursts(r):
		c.outlast(burstPause)
	default:
		c.outlast(localGap)
	}
	return s.standing(), nil
}

// breathe waits a little for the terminal to settle, and says where it stands either way.
func (c *call) breathe(limit time.Duration) reading {
	settler := c.s.newSettler(c.s.last)
	done, _ := c.s.await(c.typing, time.Now().Add(limit), settler.check) // the next write reports a cancellation
	return settler.conclude(done)
}

// outlast waits until the program has had what was last typed for a time.
func (c *call) outlast(d time.Duration) {
	s := c.s
	gap, roundTrip := s.pace()
	taken := s.last.at
	_, _ = s.await(c.typing, time.Now().Add(d+longQuiet+roundTrip), func(now time.Time) pause { // the next write reports a cancellation
		if s.prober != nil && s.prober.Untaken() {
			taken = now
			return pause{limit: gap, wakeOn: urgent}
		}
		// Across a link, the first answer is the only sign of when the keys arrived.
		if s.prober == nil && d > localGap && s.last.answeredAt.After(taken) {
			taken = s.last.answeredAt
		}
		left := d - now.Sub(taken)
		return pause{done: left <= 0 || s.ended, limit: left, wakeOn: urgent}
	})
}

// separateFromEscape keeps a lone Esc from being read together with the next keys, as Alt or a sequence.
func (c *call) separateFromEscape(next string) {
	s := c.s
	if !s.last.escape || c.human || next == interrupt {
		return
	}
	wait := escapePause
	if strings.HasPrefix(next, "O") || strings.HasPrefix(next, "[") {
		wait = sequencePause
	}
	if time.Since(s.last.at) < wait && s.probe().Activity != link.Reading { // then it has no timer running
		c.outlast(wait)
	}
}

// detectsBursts reports whether a program might take text and an Enter that arrive together for a paste.
// Shells, line editors and devices never do, and don't pay for the pause.
func (s *Session) detectsBursts(r reading) bool {
	loneGlyph := len([]rune(r.Prompt)) == 1 && !strings.ContainsAny(r.Prompt, "$#%")
	switch {
	case r.facts.Canonical, r.marked, r.Continuation, r.State == PasswordPrompt, s.kind == "serial":
		return false
	case r.State == AtPrompt && r.Kind != classify.Generic && !loneGlyph:
		return false
	case r.facts.PID != 0 && !relays[r.facts.Foreground]:
		return !s.prober.KnownEditor(r.facts.PID)
	}
	return r.State != Running
}
