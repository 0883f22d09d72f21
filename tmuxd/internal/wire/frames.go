package wire

import (
	"cmp"

	"pty-mcp/sessions"
	"pty-mcp/vt"
)

// Delta is a frame on the wire. Its screen has no lines; Lines has those that differ from the last frame's.
type Delta struct {
	sessions.Frame
	Rows  int             `json:"rows"`
	Lines map[int]vt.Line `json:"lines,omitempty"`
}

// NewDelta returns what a frame adds to the last one's screen, which is nil for the first.
func NewDelta(f sessions.Frame, last *vt.Screen) Delta {
	d := Delta{Frame: f, Rows: len(f.Screen.Lines), Lines: map[int]vt.Line{}}
	for y, line := range f.Screen.Lines {
		if !f.Screen.SameSize(last) || !line.Equal(last.Lines[y]) {
			d.Lines[y] = line
		}
	}
	d.Screen = new(*f.Screen)
	d.Screen.Lines = nil
	return d
}

// Apply returns the whole frame, given the last one's screen if there was one.
func (d Delta) Apply(last *vt.Screen) sessions.Frame {
	screen := *cmp.Or(d.Screen, &vt.Screen{})
	screen.Lines = make([]vt.Line, min(max(d.Rows, 1), vt.MaxRows))
	if last != nil {
		copy(screen.Lines, last.Lines)
	}
	for y, line := range d.Lines {
		if y >= 0 && y < len(screen.Lines) {
			screen.Lines[y] = line
		}
	}
	d.Screen = CheckedScreen(screen)
	return d.Frame
}

// CheckedScreen brings a peer's screen within the bounds that an emulator's own always keeps.
func CheckedScreen(screen vt.Screen) *vt.Screen {
	if len(screen.Lines) == 0 {
		screen.Lines = []vt.Line{{}}
	}
	screen.Lines, screen.Cols = screen.Lines[:min(len(screen.Lines), vt.MaxRows)], min(max(screen.Cols, 1), vt.MaxCols)
	screen.CursorRow, screen.CursorCol = min(max(screen.CursorRow, 0), len(screen.Lines)-1), min(max(screen.CursorCol, 0), screen.Cols-1)
	for y, line := range screen.Lines {
		screen.Lines[y] = CheckedLine(line)
	}
	return &screen
}

// CheckedLine drops style runs that don't fit their text, as a broken peer might send.
func CheckedLine(line vt.Line) vt.Line {
	at := 0
	for _, run := range line.Runs {
		if run.Start < at || run.Start > len(line.Text) {
			line.Runs = nil
			break
		}
		at = run.Start
	}
	return line
}
