package sessions

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/screen/highlight"
	"pty-mcp/vt"
)

// keptScreens bounds the screens that changes can be given against.
const keptScreens = 16

// screens numbers the screens that callers have been given, and remembers the latest few.
type screens struct {
	given []givenScreen // oldest first
}

type givenScreen struct {
	version int64
	screen  *vt.Screen
	client  string
}

// give notes that a client has been shown a screen, and returns its version.
func (h *screens) give(screen *vt.Screen, client string) int64 {
	g := givenScreen{1, screen, client}
	if n := len(h.given); n > 0 {
		last := h.given[n-1]
		if g.version = last.version; !last.screen.Equal(screen) {
			g.version++
		} else if last.client == client {
			return g.version
		}
	}
	h.given = append(slices.Delete(h.given, 0, max(0, len(h.given)+1-keptScreens)), g)
	return g.version
}

// find returns the latest screen that was given and is wanted, or nil.
func (h *screens) find(wanted func(givenScreen) bool) *vt.Screen {
	for _, g := range slices.Backward(h.given) {
		if wanted(g) {
			return g.screen
		}
	}
	return nil
}

// showing reports whether a full-screen program or a menu is.
func (s *Session) showing(r reading) bool {
	return r.State == Fullscreen || r.State == Menu || r.State == Pager || r.State != Exited && s.term.Modes().AltScreen ||
		r.Painted && r.State != AtPrompt
}

// display returns the screen for an observation, if one is showing or was asked for.
func (s *Session) display(r reading, w Wait) Display {
	if w.Screen == "none" || !s.showing(r) && w.Screen != "full" {
		return Display{}
	}
	screen := s.term.Screen()
	d := s.landmarks(r)
	earlier := s.screens.find(func(g givenScreen) bool { return g.client == w.Client && w.Client != "" })
	if w.Screen != "full" && screen.SameSize(earlier) && earlier.AltScreen == screen.AltScreen {
		if rows := changedRows(screen, earlier, vt.Line.String); len(rows) <= len(screen.Lines)/3 {
			d.ChangedRows = rows
		}
	}
	if d.ChangedRows == nil {
		d.Screen = new(screen.Text())
	}
	s.screens.give(screen, w.Client)
	return d
}

// landmarks returns all of a Display but the text.
func (s *Session) landmarks(r reading) Display {
	screen := s.term.Screen()
	return Display{
		CursorRow: screen.CursorRow + 1, CursorCol: screen.CursorCol + 1,
		Highlights: highlight.Find(screen), Menu: describeMenu(s.menuOf(r)),
	}
}

func changedRows(screen, earlier *vt.Screen, render func(vt.Line) string) []Row {
	rows := []Row{}
	for _, y := range screen.Changed(earlier, render) {
		rows = append(rows, Row{y + 1, render(screen.Lines[y])})
	}
	return rows
}

// Screen implements Handle.
func (s *Session) Screen(ctx context.Context, req ScreenRequest) (ScreenView, error) {
	var view ScreenView
	if !slices.Contains([]string{"", "text", "ansi", "png"}, req.Format) {
		return view, fault.New(fault.InvalidParams, "format must be text, ansi or png, not %.40q", req.Format)
	}
	shows, err := screenPattern("wait_for", req.For, &view.Notes)
	if err != nil {
		return view, err
	}
	gone, err := screenPattern("wait_until_gone", req.UntilGone, &view.Notes)
	if err != nil {
		return view, err
	}
	s.begin()
	defer s.mu.Unlock()
	if shows != nil || gone != nil {
		matched, err := s.awaitScreen(ctx, deadlineAfter(req.Timeout, defaultTimeout), func(text string) bool {
			return (shows == nil || shows.MatchString(text)) && (gone == nil || !gone.MatchString(text))
		})
		if err != nil {
			return view, err
		}
		view.Matched, view.TimedOut = &matched, !matched && !s.ended
	}
	r, screen := s.standing(), s.term.Screen()
	view.Status, view.Rows, view.Cols, view.Title = r.status(), len(screen.Lines), screen.Cols, screen.Title
	view.Display = s.landmarks(r)
	view.CursorHidden, view.AltScreen = screen.CursorHidden, screen.AltScreen
	render := vt.Line.String
	if req.Format == "ansi" {
		render = vt.Line.ANSI
	}
	if req.Format == "png" {
		view.Cells = screen
	}
	if req.SinceVersion != nil {
		if earlier := s.screens.find(func(g givenScreen) bool { return g.version == *req.SinceVersion }); screen.SameSize(earlier) {
			view.ChangedRows = changedRows(screen, earlier, render)
		} else {
			view.Warn("since_version is too old, unknown or of another size, so this is the whole screen")
		}
	}
	if view.ChangedRows == nil {
		view.Screen = new(strings.TrimRight(vt.Join(screen.Lines, render), "\n"))
	}
	view.Scrollback = runes.Last(vt.Join(s.term.History(req.Scrollback), render), MaxMaxBytes)
	view.Version = s.screens.give(screen, req.Client)
	view.Warn(s.warnings().Warning)
	return view, nil
}

// screenPattern compiles a pattern for a whole screen, on which ^ and $ are the ends of a row.
func screenPattern(argument, pattern string, notes *Notes) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	re, err := compilePattern(argument, pattern, notes)
	if err != nil {
		return nil, err
	}
	return regexp.Compile("(?m)" + re.String())
}

// awaitScreen waits until the screen's text satisfies a test, or can't change any more.
// It lets a burst of output end first, so that the screen returned is not half drawn.
func (s *Session) awaitScreen(ctx context.Context, deadline time.Time, holds func(text string) bool) (bool, error) {
	looked := time.Now()
	_, err := s.await(ctx, deadline, func(now time.Time) pause {
		gap, _ := s.pace()
		if left := 2*gap - now.Sub(s.lastOutput); left > 0 && !s.ended && now.Sub(looked) < restlessCheck/2 {
			return pause{limit: left, wakeOn: urgent}
		}
		looked = now
		return pause{done: s.ended || holds(s.term.Screen().Text())}
	})
	return holds(s.term.Screen().Text()), err
}
