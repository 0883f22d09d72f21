package viewer

import (
	"context"
	"fmt"
	"slices"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
	"pty-mcp/vt"
)

var sessionKeys = slices.Concat(
	[]binding{{"t", "take over"}, {"Ctrl+]", "hand back"}},
	superviseKeys,
	historyKeys,
	[]binding{{"arrows", "pan, as h j k l do"}, {"q Esc", "go back, or quit"}, {"Ctrl+C", "quit, when watching"}},
)

// sessionPage watches one session.
type sessionPage struct {
	app   *app
	ctx   context.Context
	found tmuxd.Found
	back  page // where q leads; nil quits
	pane  pane

	frame sessions.Frame
	lost  bool // the link is down
	over  bool // no more frames will come

	control   *takeover     // set while keys go to the session
	lastSpell chan struct{} // set until the latest takeover is wholly over, which closes it
}

func newSessionPage(a *app, found tmuxd.Found, back page) *sessionPage {
	s := &sessionPage{app: a, found: found, back: back}
	s.pane = pane{app: a, fetch: s.fetchHistory}
	return s
}

func (s *sessionPage) start(ctx context.Context) {
	s.ctx = ctx
	s.app.spawn(func() {
		err := s.found.Remote.Watch(ctx, func(f sessions.Frame) {
			s.app.inbox.post(ctx, "frame", func() {
				s.frame, s.pane.screen, s.lost, s.found.Where = f, f.Screen, false, f.Info.Where
			})
		}, func() {
			s.app.inbox.post(ctx, "lost", func() { s.lost = true })
		})
		s.app.inbox.post(ctx, "over", func() { s.over, s.lost = true, err != nil })
		if err != nil {
			s.report(err)
		}
	})
}

// report shows a task's error.
func (s *sessionPage) report(err error) {
	s.app.inbox.post(s.ctx, "notice", func() { s.app.notice = fault.From(err).Message })
}

func (s *sessionPage) fetchHistory() {
	last := sessions.Past{Screen: s.pane.screen}
	if s.lost {
		s.pane.loaded(last)
		return
	}
	s.app.spawn(func() {
		past, err := s.found.Remote.Peek(s.ctx, allHistory)
		if err != nil { // the screen can still be searched
			past = last
			s.report(fmt.Errorf("no history: %w", err))
		}
		s.app.inbox.post(s.ctx, "history", func() { s.pane.loaded(past) })
	})
}

func (s *sessionPage) handle(input any) {
	name := nameOf(input)
	switch {
	case s.control != nil:
		s.drive(input)
	case s.pane.press(name):
	case s.app.supervise(name):
	case name == "t":
		s.tryTakeOver()
	case name == "?":
		s.app.showHelp(sessionKeys)
	case (name == "q" || name == "escape") && s.back != nil:
		s.app.show(s.back)
	case name == "q" || name == "ctrl+c":
		s.app.quit()
	case name == "escape" || name == "ctrl+]" || name == "ctrl+5":
		s.app.hands.stray = false
	default:
		if _, isMouse := input.(*tcell.EventMouse); !isMouse {
			if s.app.hands.stray = true; !s.over {
				s.app.notice = "read-only: t takes over"
			}
		}
	}
}

func (s *sessionPage) tryTakeOver() {
	if s.over || s.lost || s.frame.Info.State == sessions.Exited {
		s.app.notice, s.app.hands.stray = "there is no live session to take over", true
		return
	}
	s.takeOver()
}

// drive passes the input of a person in control to the session.
func (s *sessionPage) drive(input any) {
	var in sessions.HumanInput
	switch input := input.(type) {
	case vt.Key:
		if name := nameOf(input); name == "ctrl+]" || name == "ctrl+5" { // one code, which terminals name either way
			close(s.control.queue)
			s.control, s.app.hands.stray = nil, false
			return
		}
		in.Key = &input
	case paste:
		in.Paste = string(input)
	case *tcell.EventMouse:
		if s.pane.screen == nil || s.pane.screen.Mouse == 0 || s.pane.browsing() {
			s.pane.press(nameOf(input))
			return
		}
		x, y := input.Position()
		at := position{s.pane.view.row + y, s.pane.view.col + x}
		if y >= s.pane.view.h { // the status line hides a row that the person can't mean
			at.row = len(s.pane.screen.Lines)
		}
		if in.Mouse = s.control.pointer.report(input.Buttons(), at, s.pane.screen); in.Mouse == nil {
			return
		}
	}
	s.pane.present()
	if err := s.control.send(in); err != nil {
		s.app.notice = err.Error()
	}
}

func (s *sessionPage) draw(c canvas) {
	s.pane.draw(c.body())
	line := s.status().noticing(s.app.notice)
	if s.control != nil {
		line.style = alarmStyle
	}
	line.draw(c)
}

func (s *sessionPage) status() status {
	info, name := s.frame.Info, nameOfSession(s.found)
	line := status{badge: "WATCHING", style: calmStyle}
	state, size, action := stateLabel(info.State, info.ExitCode), "", ""
	leave, who := hint("q quit", useful), "agent in control"
	if s.back != nil {
		leave.text = "q list"
	}
	keys := []field{hint("t take over", needed), leave, hint("? help", vital)}
	if s.pane.screen != nil {
		size = fmt.Sprintf("%dx%d", s.pane.screen.Cols, len(s.pane.screen.Lines))
	}
	if s.frame.LastAction != "" {
		who, action = "", "agent "+s.frame.LastAction
	}
	switch {
	case s.control != nil:
		line, who, action = status{badge: "YOU HAVE CONTROL", style: alarmStyle, loud: true}, "", ""
		if keys = []field{hint("Ctrl+] hands back", foremost)}; !s.control.granted {
			line.badge = "TAKING CONTROL…"
		}
	case s.pane.history != nil:
		return s.pane.historyStatus(name)
	case info.State == sessions.Exited:
		line.badge, line.style, state, who, keys = "EXITED", barStyle.Reverse(true).Bold(true), "", "", keys[1:]
		if info.ExitCode != nil {
			line.badge = fmt.Sprint("EXITED ", *info.ExitCode)
		}
	case s.lost || s.over || info.Disconnected:
		line.badge, line.style, state, who, keys = "LINK LOST", alarmStyle, "reconnecting", "", keys[1:]
		if s.over {
			state = ""
		}
	case s.pane.screen == nil:
		line.badge, line.style, who = "CONNECTING", heedStyle, ""
	case info.HumanInControl && s.lastSpell == nil:
		line.badge, line.style, who, keys = "OTHER VIEWER IN CONTROL", heedStyle, "", keys[1:]
	case asks(info.State):
		line.style = heedStyle
	}
	line.fields = append([]field{
		{text: name, rank: vital, elastic: true},
		{text: s.found.Target, rank: extra, elastic: true},
		{text: state, rank: needed},
		{text: size, rank: extra},
		s.pane.beyond(),
		{text: who, rank: useful},
		{text: action, rank: useful, elastic: true},
	}, keys...)
	return line
}
