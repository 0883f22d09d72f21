package typist

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/chooser"
	"pty-mcp/sessions/internal/screen/menu"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/vt"
)

// Option picks from the menu on the screen.
func (t *Typist) Option(want string, action chooser.Action) error {
	action = cmp.Or(action, chooser.Choose)
	if action != chooser.Choose && action != chooser.Toggle && action != chooser.Highlight {
		return fault.New(fault.InvalidParams, "action must be choose, toggle or highlight, not %.40q", action)
	}
	if strings.TrimSpace(want) == "" {
		return fault.New(fault.InvalidParams, "option must be a key or a label")
	}
	at, err := t.awaitOwnLine(false)
	if err == nil {
		at, err = t.pass(1, want, t.awaitBriefly(settle.LongQuiet)) // the menu may still be on its way
	}
	if err != nil {
		return err
	}
	m := at.Choices(t.Stream.Screen())
	if m == nil {
		return fault.New(fault.NoMenu, "no menu is showing (the state is %s); look with get_screen, and answer with send_input or send_keys", at.State)
	}
	t.judging.exempt = true // its labels are judged in place of its keys
	if option, notFound := chooser.Find(m, want); notFound == nil {
		if at, err = t.judgeOption(option.Label, at); err != nil {
			return err
		}
	}
	if m.Typed {
		return t.typeOption(m, want, action, at)
	}
	mover := &menuMover{Typist: t, menu: m, at: at}
	err = chooser.Reach(mover, m, want, action)
	if t.first != nil && !t.Stream.Last().OnDrawing { // what the moves drew is not output
		t.Stream.HideDrawing(t.first)
	}
	if err != nil || action != chooser.Choose {
		return err
	}
	if now := mover.menu; now.EnterToggles && now.Options[now.Selected].Checked != nil {
		return nil // it is ticked, and Enter would undo that
	}
	// The screen is still as the chooser saw it: the monitor has been locked since, or the judging has looked again.
	if _, err := t.judgeOption(chosenIn(mover.menu), mover.at); err != nil {
		return err
	}
	return t.confirm(mover.at)
}

func (t *Typist) confirm(at stream.Situation) error {
	return t.press(stream.Keys{Bytes: t.Link.Enter(), Submits: true, MustAnswer: true}, at)
}

// typeOption answers a numbered menu. Enter follows only if the menu is still waiting for it:
// one that acts on the key alone would pass it on to whatever comes next.
func (t *Typist) typeOption(m *menu.Menu, want string, action chooser.Action, at stream.Situation) error {
	option, err := chooser.Find(m, want)
	if err != nil {
		return err
	}
	screen := t.Stream.Screen()
	line := screen.Lines[screen.CursorRow].String()
	words := strings.Fields(line)
	endsInKey := len(words) > 1 && slices.ContainsFunc(m.Options, func(o menu.Option) bool { return o.Key == words[len(words)-1] })
	keysTaken := m.Promptless && !at.Facts.Canonical // such as the Escape that opened the menu
	switch {
	case action == chooser.Highlight:
		return fault.New(fault.InvalidParams, "this menu has no highlight to move; its answer is typed, so choose the option")
	case t.Keyboard.Line().Typed > 0 && !keysTaken, endsInKey:
		return fault.New(fault.NoMenu, "something is already typed at this menu's prompt (%.80q); erase it with send_keys first", line)
	case at.Facts.Canonical:
		return t.lastLine(option.Key, at)
	}
	t.Keyboard.LineTaken()
	if err := t.press(stream.Keys{Bytes: option.Key, Text: option.Key}, at); err != nil {
		return err
	}
	key, pace := t.Stream.Last(), t.Link.Pace()
	acted := func() bool {
		return t.Stream.Exited() || t.Stream.End() > key.Offset && !onlyEchoed(screen, t.Stream.Screen(), option.Key)
	}
	// An echo comes at once from a menu of either kind, so only silence, or the kernel, can tell them apart.
	decided := t.await(forever, func(time.Time) monitor.Pause {
		facts, drained := t.AwaitFacts()
		quiet, need := t.Stream.Quiet(time.Now()), settle.LongQuiet+pace.Gap+pace.RoundTrip
		if t.Stream.End() == key.Offset {
			need *= 3
		}
		waitsForMore := drained && (facts.Activity == link.Reading || quiet >= need && !facts.Busy())
		return monitor.Pause{Done: waitsForMore || quiet >= 2*pace.Gap && acted(), Limit: max(2*pace.Gap, 5*time.Millisecond)}
	})
	switch {
	case acted(), decided && m.Promptless && t.Stream.Screen().Equal(screen):
		t.Keyboard.LineTaken()
		return nil
	case !decided:
		return t.stopped()
	}
	return t.confirm(at)
}

// onlyEchoed reports whether a screen has changed by nothing but a key after the cursor's line.
func onlyEchoed(before, now *vt.Screen, key string) bool {
	oneRowChanged := before.SameSize(now) && len(now.Changed(before, vt.Line.String)) == 1
	return oneRowChanged && now.CursorRow == before.CursorRow &&
		stream.Squeeze(now.Lines[now.CursorRow].Text) == stream.Squeeze(before.Lines[before.CursorRow].String()+key)
}

// menuMover lets the chooser press keys.
type menuMover struct {
	*Typist
	// menu and at are as last seen.
	menu *menu.Menu
	at   stream.Situation
	// slowest is the longest that a key has taken to be answered.
	slowest time.Duration
	// unanswered is set once a key has drawn nothing, without the kernel saying that it was read.
	unanswered bool
}

// Press implements chooser.Terminal.
func (m *menuMover) Press(name string) (*menu.Menu, error) {
	if ticks := name == "space" || name == "tab" && m.menu.Filtered; ticks {
		if _, err := m.judgeOption(chosenIn(m.menu), m.at); err != nil {
			return nil, err
		}
	}
	if err := m.press(m.Keyboard.Key(vt.Key{Name: name}), m.at); err != nil {
		return nil, m.timedOutOr(err)
	}
	m.Keyboard.LineTaken()
	position, pressed, slowest := chooser.Position(m.menu), m.Stream.Last().At, m.slowest
	return m.awaitMenu(func(quiet time.Duration, facts link.Facts) bool {
		now := m.read()
		if now != nil && chooser.Position(now) != position && (now.Selected >= 0 || now.Focused >= 0) {
			m.slowest = max(m.slowest, time.Since(pressed)-quiet+m.Link.Pace().Gap)
			return chooser.IsStep(m.menu, now, name) || quiet >= m.drawingPause()+slowest
		}
		gaveUp := quiet >= m.patience(facts)
		m.unanswered = m.unanswered || gaveUp && facts.Activity != link.Reading
		return gaveUp
	})
}

// Settle implements chooser.Terminal.
func (m *menuMover) Settle() (*menu.Menu, error) {
	return m.awaitMenu(func(quiet time.Duration, facts link.Facts) bool {
		if m.unanswered {
			return quiet >= 2*m.patience(facts)
		}
		// A pause in painting looks like a menu that has gone, or like a short list, until that has answered a key.
		if now := m.read(); now == nil || now.ShowsLast && m.slowest == 0 {
			return quiet >= m.patience(facts)
		}
		return quiet >= m.drawingPause()+m.slowest
	})
}

// drawingPause is the longest silence that is likely inside one drawing.
func (m *menuMover) drawingPause() time.Duration {
	pace := m.Link.Pace()
	return settle.LikelyQuiet + pace.Gap + pace.RoundTrip
}

// read returns the menu on the screen, without asking what the terminal is waiting for.
func (m *menuMover) read() *menu.Menu {
	screen := m.Stream.Screen()
	if now := menu.Read(screen); now != nil {
		return now
	}
	return menu.ReadBrowser(screen)
}

// patience is how long a key may go unanswered before the list is taken to have ended.
func (m *menuMover) patience(facts link.Facts) time.Duration {
	if facts.Activity == link.Listening && !facts.Relayed() {
		return 3*settle.LikelyQuiet + 4*m.slowest
	}
	pace := m.Link.Pace()
	return settle.LongQuiet + pace.Gap + 2*pace.RoundTrip + 4*m.slowest
}

// awaitMenu returns the menu once the program is reading again, or output has paused and enough says so.
func (m *menuMover) awaitMenu(enough func(quiet time.Duration, facts link.Facts) bool) (*menu.Menu, error) {
	var redraw settle.Redraw
	var facts link.Facts
	gap := m.Link.Pace().Gap
	done := m.await(time.Until(m.Deadline), func(now time.Time) monitor.Pause {
		quiet, restless := redraw.Quiet(m.Stream.Screen(), now.Add(-m.Stream.Quiet(now)), now)
		if quiet < gap && !restless || m.Stream.Modes().Synchronized {
			return monitor.Pause{Done: m.Stream.Exited(), Limit: gap, WakeOn: monitor.Urgent}
		}
		var drained bool
		facts, drained = m.AwaitFacts()
		settled := drained && (facts.Activity == link.Reading || facts.Activity != link.Working && enough(quiet, facts))
		return monitor.Pause{Done: settled || m.Stream.Exited(), Limit: gap}
	})
	if !done {
		return nil, m.timedOutOr(m.stopped())
	}
	m.at = m.Look(facts)
	m.menu = m.at.Choices(m.Stream.Screen())
	return m.menu, nil
}

func (m *menuMover) timedOutOr(err error) error {
	if m.ctx.Err() == nil && time.Now().After(m.Deadline) {
		return fault.New(fault.Timeout, "timeout_ms passed while moving through the menu; raise it, or give the exact label")
	}
	return err
}
