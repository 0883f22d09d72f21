package sessions

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/reader"
	"pty-mcp/sessions/internal/screen/highlight"
	"pty-mcp/sessions/internal/screen/menu"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/vt"
)

// Screen implements Handle.
func (s *Session) Screen(ctx context.Context, req ScreenRequest) (ScreenView, error) {
	var view ScreenView
	if !slices.Contains([]string{"", "text", "ansi", "png"}, req.Format) {
		return view, fault.New(fault.InvalidParams, "format must be text, ansi or png, not %.40q", req.Format)
	}
	shows, showsErr := screenPattern("wait_for", req.For, &view.Notes)
	gone, goneErr := screenPattern("wait_until_gone", req.UntilGone, &view.Notes)
	if err := cmp.Or(showsErr, goneErr); err != nil {
		return view, err
	}
	return answer(ctx, s, func(taken *reader.Receipt) (ScreenView, error) {
		var matching *vt.Screen
		if shows != nil || gone != nil {
			var err error
			if matching, err = s.waiter.AwaitScreen(ctx, deadlineAfter(req.Timeout, defaultTimeout), shows, gone); err != nil {
				return view, err
			}
			view.Matched, view.TimedOut = new(matching != nil), matching == nil && !s.stream.Exited()
		}
		at := s.waiter.AwaitQuickLook()
		screen := cmp.Or(matching, s.stream.Screen())
		s.describeScreen(&view, screen, at, req)
		view.Reconnected = s.reader.Reconnected()
		view.Version = taken.Show(screen, req.Client)
		s.warn(&view.Notes, taken)
		return view, nil
	})
}

// screenPattern compiles a pattern for a whole screen, on which ^ and $ are the ends of a row. It is nil if there is none.
func screenPattern(argument, text string, notes *Notes) (*stream.Pattern, error) {
	if text == "" {
		return nil, nil
	}
	return compilePattern(argument, "(?m)", text, notes)
}

func (s *Session) describeScreen(view *ScreenView, screen *vt.Screen, at stream.Situation, req ScreenRequest) {
	view.Status, view.Rows, view.Cols, view.Title = statusOf(at), len(screen.Lines), screen.Cols, screen.Title
	room := newDisplayRoom(&view.Notes)
	view.Display, view.CursorHidden, view.AltScreen = landmarks(screen, at, room), screen.CursorHidden, screen.AltScreen
	render := vt.Line.String
	switch req.Format {
	case "ansi":
		render = vt.Line.ANSI
	case "png":
		view.Cells = screen
	}
	var changed []int
	if req.SinceVersion != nil {
		if earlier := s.reader.ScreenOfVersion(*req.SinceVersion); screen.SameSize(earlier) {
			changed = changedRows(screen, earlier, render)
		} else {
			view.Warn("since_version is too old, unknown or of another size, so this is the whole screen")
		}
	}
	lines, history := linesAt(screen, changed), s.stream.History(req.Scrollback)
	rows := room.fitRows(plainRows(lines))
	scrollback := room.fitScrollback(history)
	if req.Format == "ansi" {
		if n := room.colour(rows, lines); n < len(rows) {
			if changed != nil {
				n = changed[n]
			}
			room.warn("colours are left out from row %d on; format png shows them", n+1)
		}
		if n := room.colour(scrollback, history[len(history)-len(scrollback):]); n < len(scrollback) {
			room.warn("colours are left out of the last %d rows of scrollback", len(scrollback)-n)
		}
	}
	view.setRows(rows, changed)
	view.Scrollback = strings.Join(scrollback, "\n")
}

// screenMatters reports whether a full-screen program or a menu is showing, which output alone can't convey.
func (s *Session) screenMatters(at stream.Situation) bool {
	return at.Is(Fullscreen, Menu, Pager) || at.State != Exited && s.stream.Modes().AltScreen || at.Painted && at.State != AtPrompt
}

// display returns the screen for an observation, if it matters or was asked for.
func (s *Session) display(at stream.Situation, w Wait, room *displayRoom, taken *reader.Receipt) Display {
	if w.Screen == "none" || !s.screenMatters(at) && w.Screen != "full" {
		return Display{}
	}
	screen, earlier := s.stream.Screen(), s.reader.LastSeenBy(w.Client)
	d := landmarks(screen, at, room)
	var changed []int
	if w.Screen != "full" && !w.NoChanges && screen.SameSize(earlier) && earlier.AltScreen == screen.AltScreen {
		if rows := changedRows(screen, earlier, vt.Line.String); len(rows) <= len(screen.Lines)/3 {
			changed = rows
		}
	}
	d.setRows(room.fitRows(plainRows(linesAt(screen, changed))), changed)
	taken.Show(screen, w.Client)
	return d
}

// landmarks returns all of a Display but the text.
func landmarks(screen *vt.Screen, at stream.Situation, room *displayRoom) Display {
	return Display{CursorRow: screen.CursorRow + 1, CursorCol: screen.CursorCol + 1, Highlights: highlight.Find(screen), Menu: describeMenu(at.Menu(screen), room)}
}

func describeMenu(m *menu.Menu, room *displayRoom) *MenuView {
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
	room.fitMenu(view)
	return view
}

// changedRows never returns nil, which stands for the whole screen.
func changedRows(screen, earlier *vt.Screen, render func(vt.Line) string) []int {
	return append([]int{}, screen.Changed(earlier, render)...)
}

func linesAt(screen *vt.Screen, changed []int) []vt.Line {
	if changed == nil {
		return screen.Lines
	}
	lines := make([]vt.Line, len(changed))
	for i, y := range changed {
		lines[i] = screen.Lines[y]
	}
	return lines
}

// setRows takes the text of what linesAt has returned.
func (d *Display) setRows(rows []string, changed []int) {
	if changed == nil {
		d.Screen = new(strings.TrimRight(strings.Join(rows, "\n"), "\n"))
		return
	}
	d.ChangedRows = make([]Row, len(changed))
	for i, y := range changed {
		d.ChangedRows[i] = Row{y + 1, rows[i]}
	}
}
