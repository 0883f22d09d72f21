package tmuxd

import (
	"cmp"
	"context"
	"slices"

	"pty-mcp/sessions"
	"pty-mcp/vt"
)

// delta is a frame on the wire. Its screen has no lines; those that differ from the last frame's are apart.
type delta struct {
	sessions.Frame
	Rows  int             `json:"rows"`
	Lines map[int]vt.Line `json:"lines,omitempty"`
}

func watch(ctx context.Context, c *exchange, s *sessions.Session, _ none) (none, error) {
	defer c.host.hold(s.ID())()
	c.watching.Add(1)
	defer c.watching.Add(-1)
	var last *vt.Screen
	return none{}, s.Watch(ctx, func(f sessions.Frame) error {
		d := delta{Frame: f, Rows: len(f.Screen.Lines), Lines: map[int]vt.Line{}}
		for y, line := range f.Screen.Lines {
			if !f.Screen.SameSize(last) || !line.Equal(last.Lines[y]) {
				d.Lines[y] = line
			}
		}
		last, d.Screen = f.Screen, new(*f.Screen)
		d.Screen.Lines = nil
		return push(c, d)
	})
}

// apply returns the whole frame, given the last one's screen if there was one.
func (d delta) apply(last *vt.Screen) sessions.Frame {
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
	d.Screen = checkedScreen(screen)
	return d.Frame
}

// checkedScreen brings a peer's screen within the bounds that an emulator's own always keeps.
func checkedScreen(screen vt.Screen) *vt.Screen {
	if len(screen.Lines) == 0 {
		screen.Lines = []vt.Line{{}}
	}
	screen.Lines, screen.Cols = screen.Lines[:min(len(screen.Lines), vt.MaxRows)], min(max(screen.Cols, 1), vt.MaxCols)
	screen.CursorRow, screen.CursorCol = min(max(screen.CursorRow, 0), len(screen.Lines)-1), min(max(screen.CursorCol, 0), screen.Cols-1)
	for y, line := range screen.Lines {
		screen.Lines[y] = checked(line)
	}
	return &screen
}

// checked drops style runs that don't fit their text, as a broken peer might send.
func checked(line vt.Line) vt.Line {
	at := 0
	if slices.ContainsFunc(line.Runs, func(r vt.Run) bool {
		bad := r.Start < at || r.Start > len(line.Text)
		at = r.Start
		return bad
	}) {
		line.Runs = nil
	}
	return line
}
