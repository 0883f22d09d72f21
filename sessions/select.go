package sessions

import (
	"cmp"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/chooser"
	"pty-mcp/sessions/internal/screen/menu"
	"pty-mcp/vt"
)

// menuOf returns the menu that is on offer, if there is one.
func (s *Session) menuOf(r reading) *menu.Menu {
	if r.State == Exited || r.State == AtPrompt || r.State == Running || r.State == Pager {
		return nil
	}
	return menu.Read(s.term.Screen())
}

func describeMenu(m *menu.Menu) *MenuView {
	if m == nil {
		return nil
	}
	view := &MenuView{Options: []MenuOption{}, Buttons: m.Buttons}
	for _, o := range m.Options {
		view.Options = append(view.Options, MenuOption{Label: o.Label, Key: o.Key, Checked: o.Checked})
	}
	if m.Selected >= 0 {
		view.Selected = m.Options[m.Selected].Label
	} else if m.Focused >= 0 {
		view.Selected = m.Buttons[m.Focused]
	}
	return view
}

// selectOption picks from the menu on the screen.
func (c *call) selectOption(want string, action chooser.Action) error {
	s := c.s
	action = cmp.Or(action, chooser.Choose)
	if action != chooser.Choose && action != chooser.Toggle && action != chooser.Highlight {
		return fault.New(fault.InvalidParams, "action must be choose, toggle or highlight, not %.40q", action)
	}
	if strings.TrimSpace(want) == "" {
		return fault.New(fault.InvalidParams, "option must be a key or a label")
	}
	r := c.breathe(longQuiet) // the menu may still be on its way
	m := s.menuOf(r)
	switch {
	case m == nil:
		return fault.New(fault.NoMenu, "no menu is showing (the state is %s); look with get_screen, and answer with send_input or send_keys", r.State)
	case m.Typed:
		return c.typeOption(m, want, action, r)
	}
	err := chooser.Reach(&menuTerminal{call: c, before: m}, m, want, action)
	if c.first != nil && !s.last.onDrawing { // what the moves drew is not output
		s.script.hideDrawing(c.first.offset, s.tape.End())
	}
	if err != nil || action != chooser.Choose {
		return err
	}
	// The lock has been held since the last look, so the screen is still as the chooser saw it.
	return c.press(keystrokes{bytes: s.enter, submits: true, mustAnswer: true}, s.standing())
}

// typeOption answers a numbered menu. Enter follows only if the menu is still waiting for it:
// one that acts on the key alone would pass it on to whatever comes next.
func (c *call) typeOption(m *menu.Menu, want string, action chooser.Action, r reading) error {
	s := c.s
	option, err := chooser.Find(m, want)
	if err != nil {
		return err
	}
	screen := s.term.Screen()
	line := screen.Lines[screen.CursorRow].String()
	switch words := strings.Fields(line); {
	case action == chooser.Highlight:
		return fault.New(fault.InvalidParams, "this menu has no highlight to move; its answer is typed, so choose the option")
	case s.lineTyped > 0, len(words) > 1 && hasKey(m, words[len(words)-1]):
		return fault.New(fault.NoMenu, "something is already typed at this menu's prompt (%.80q); erase it with send_keys first", line)
	case r.facts.Canonical:
		return c.sendLine(option.Key, r)
	}
	if err := c.press(keystrokes{bytes: option.Key, text: option.Key}, r); err != nil {
		return err
	}
	key := s.last
	gap, roundTrip := s.pace()
	acted := func() bool {
		now := s.term.Screen()
		if s.ended || s.tape.End() == key.offset {
			return s.ended
		}
		changed := screen.SameSize(now) && len(now.Changed(screen, vt.Line.String)) == 1
		return !changed || now.CursorRow != screen.CursorRow || squeeze(now.Lines[now.CursorRow].Text) != squeeze(line+option.Key)
	}
	// An echo comes at once from a menu of either kind, so only silence, or the kernel, can tell them apart.
	_, err = s.await(c.typing, c.deadline.Add(longQuiet), func(now time.Time) pause {
		quiet, need := now.Sub(later(s.lastOutput, key.at)), longQuiet+gap+roundTrip
		if s.tape.End() == key.offset {
			need *= 3
		}
		facts := s.probe()
		if facts.Activity == link.Reading && s.drained() || quiet >= 2*gap && acted() {
			return finished
		}
		return pause{done: quiet >= need && !facts.Busy() && s.drained(), limit: max(2*gap, 5*time.Millisecond)}
	})
	if acted() {
		s.lineTyped = 0
		return nil
	}
	if err != nil {
		return c.writeError(err)
	}
	return c.press(keystrokes{bytes: s.enter, submits: true, mustAnswer: true}, r)
}

func hasKey(m *menu.Menu, word string) bool {
	for _, o := range m.Options {
		if o.Key == word {
			return true
		}
	}
	return false
}

// menuTerminal lets the chooser press keys in a session.
type menuTerminal struct {
	*call
	before *menu.Menu
	// slowest is the longest that a key has taken to be answered.
	slowest time.Duration
	// unanswered is set once a key has drawn nothing, without the kernel saying that it was read.
	unanswered bool
}

func (t *menuTerminal) Press(name string) (*menu.Menu, error) {
	s := t.s
	k := s.encodeKey(vt.Key{Name: name})
	if err := t.press(k, s.standing()); err != nil {
		return nil, t.stopped(err)
	}
	s.lineTyped = 0
	position, pressed := chooser.Position(t.before), s.last.at
	moved := false
	m, err := t.wait(func(quiet time.Duration, facts link.Facts) bool {
		m := menu.Read(s.term.Screen())
		if moved = m != nil && chooser.Position(m) != position && (m.Selected >= 0 || m.Focused >= 0); moved {
			t.slowest = max(t.slowest, time.Since(pressed))
			return true
		}
		t.unanswered = t.unanswered || quiet >= t.patience(facts) && facts.Activity != link.Reading
		return quiet >= t.patience(facts)
	})
	return m, err
}

func (t *menuTerminal) Settle() (*menu.Menu, error) {
	gap, roundTrip := t.s.pace()
	return t.wait(func(quiet time.Duration, facts link.Facts) bool {
		if t.unanswered {
			return quiet >= 2*t.patience(facts)
		}
		return quiet >= likelyQuiet+gap+roundTrip+t.slowest
	})
}

// patience is how long a key may go unanswered before the list is taken to have ended.
func (t *menuTerminal) patience(facts link.Facts) time.Duration {
	gap, roundTrip := t.s.pace()
	if facts.Activity == link.Listening && !relays[facts.Foreground] {
		return 3*likelyQuiet + 4*t.slowest
	}
	return longQuiet + gap + 2*roundTrip + 4*t.slowest
}

// wait returns the menu once the program is reading again, or output has paused and enough says so.
func (t *menuTerminal) wait(enough func(quiet time.Duration, facts link.Facts) bool) (*menu.Menu, error) {
	s := t.s
	var drawing redraw
	gap, _ := s.pace()
	done, err := s.await(t.typing, t.deadline, func(now time.Time) pause {
		next := pause{limit: gap}
		quiet, restless := drawing.quiet(s, now, s.last)
		if quiet < gap && !restless || s.term.Modes().Synchronized {
			return pause{done: s.ended, limit: gap, wakeOn: urgent}
		}
		facts := s.probe()
		if s.ended || facts.Activity == link.Reading && s.drained() {
			return finished
		}
		next.done = facts.Activity != link.Working && s.drained() && enough(quiet, facts)
		return next
	})
	if err != nil || !done {
		return nil, t.stopped(err)
	}
	t.before = s.menuOf(s.standing())
	return t.before, nil
}

func (t *menuTerminal) stopped(err error) error {
	if t.ctx.Err() == nil && time.Now().After(t.deadline) {
		return fault.New(fault.Timeout, "timeout_ms passed while moving through the menu; raise it, or give the exact label")
	}
	return t.writeError(err)
}
