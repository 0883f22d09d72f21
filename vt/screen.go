package vt

import (
	"slices"
	"strings"
)

// Screen is a snapshot of what a terminal shows. It never changes.
type Screen struct {
	Cols      int    `json:"cols"`
	Lines     []Line `json:"lines"`
	CursorRow int    `json:"cursor_row"`
	CursorCol int    `json:"cursor_col"`
	Title     string `json:"title,omitempty"`
	// Scrolled counts the rows that have left the top of the main screen. A resize counts those in history anew.
	Scrolled int64 `json:"scrolled,omitempty"`
	Modes
}

// Screen returns what the terminal shows. It costs little more than the rows that changed since the last time.
func (t *Terminal) Screen() *Screen {
	if t.screen != nil {
		return t.screen
	}
	if !t.modes.AltScreen {
		t.alt = nil // it is kept only so that switching back and forth costs little
	}
	t.screen = &Screen{
		Cols: t.cols, Lines: t.snapshot(), CursorRow: t.y, CursorCol: t.column(),
		Title: t.title, Scrolled: t.scrolled, Modes: t.modes,
	}
	return t.screen
}

// Text returns the rows joined by newlines, without trailing spaces or trailing blank rows.
func (s *Screen) Text() string { return strings.TrimRight(Join(s.Lines, Line.String), "\n") }

// ANSI is Text with colours and attributes.
func (s *Screen) ANSI() string { return strings.TrimRight(Join(s.Lines, Line.ANSI), "\n") }

// Join renders lines and joins them by newlines.
func Join(lines []Line, render func(Line) string) string {
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		out.WriteString(render(line))
	}
	return out.String()
}

// Changed lists the rows that render differently from those of an earlier screen with as many rows.
func (s *Screen) Changed(earlier *Screen, render func(Line) string) []int {
	var rows []int
	for y, line := range s.Lines {
		if !line.Equal(earlier.Lines[y]) && render(line) != render(earlier.Lines[y]) {
			rows = append(rows, y)
		}
	}
	return rows
}

// SameSize reports whether other is a screen of the same size.
func (s *Screen) SameSize(other *Screen) bool {
	return other != nil && s.Cols == other.Cols && len(s.Lines) == len(other.Lines)
}

// Equal reports whether two screens look the same.
func (s *Screen) Equal(other *Screen) bool {
	return s == other || s.SameSize(other) && s.CursorRow == other.CursorRow && s.CursorCol == other.CursorCol &&
		s.Modes == other.Modes && s.Title == other.Title && slices.EqualFunc(s.Lines, other.Lines, Line.Equal)
}
