package classify

import (
	"strings"
	"unicode"

	"pty-mcp/vt"
)

// maxWrap bounds the rows joined into one line: no prompt is longer, and floods stay cheap.
const maxWrap = 6

// view is the evidence, arranged around the cursor.
type view struct {
	Input
	// top is the row on which the cursor's line starts.
	top int
	// before is that line up to the cursor, with its spaces; text is the same trimmed; after is the rest, trimmed.
	before, text, after string
	// rest is after with its spaces.
	rest string
	// bottom is the last row that belongs to the program, and not to a multiplexer's status line.
	bottom      int
	multiplexed bool
}

// statusLine is the default one of tmux, or a window list of GNU screen.
var statusLine = re(`^\[[^\]]+\]? ?\d+:\S+|^ ?\d+[-*$!@]+ \w+`)

func newView(in Input) *view {
	s := in.Screen
	v := &view{Input: in, bottom: len(s.Lines) - 1}
	row := s.Lines[s.CursorRow].Text
	col := s.CursorCol
	if col >= s.Cols-1 { // the cursor stays on the last column once that is written
		col = s.Cols
	}
	cut, width := len(row), 0
	for i, r := range row {
		w := vt.RuneWidth(r)
		if width >= col && w > 0 {
			cut = i
			break
		}
		width += w
	}
	v.before, v.after = row[:cut]+strings.Repeat(" ", max(s.CursorCol-width, 0)), row[cut:]
	var head string
	head, v.top = v.wrappedInto(s.CursorRow)
	v.before = head + v.before
	if s.AltScreen && s.CursorRow < v.bottom && statusLine.matches(v.row(v.bottom)) {
		v.multiplexed = true
		v.bottom--
		if i := strings.LastIndex(v.before, "│"); i >= 0 && strings.Contains(v.row(0), "│") && strings.Contains(v.row(v.bottom), "│") {
			v.before = v.before[i+len("│"):] // the pane to the left
		}
		v.after, _, _ = strings.Cut(v.after, "│")
	}
	v.rest = v.after
	v.text, v.after = strings.TrimSpace(v.before), strings.TrimSpace(v.after)
	return v
}

// row returns a row's text, and nothing for a row off the screen.
func (v *view) row(y int) string {
	if y < 0 || y >= len(v.Screen.Lines) {
		return ""
	}
	return v.Screen.Lines[y].String()
}

// wrappedInto returns the text that ran on into a row, and where it starts.
func (v *view) wrappedInto(y int) (head string, top int) {
	for top = y; top > 0 && y-top < maxWrap && v.Screen.Lines[top-1].Wrapped; top-- {
		text := v.Screen.Lines[top-1].Text
		head = text + strings.Repeat(" ", max(v.Screen.Cols-vt.Width(text), 0)) + head
	}
	return head, top
}

// lineAbove returns the nearest line with text above a row, trimmed, and where it starts; -1 if there is none.
func (v *view) lineAbove(y int) (text string, top int) {
	for y--; y >= 0; y-- {
		if row := v.row(y); row != "" {
			head, top := v.wrappedInto(y)
			return strings.TrimSpace(head + row), top
		}
	}
	return "", -1
}

// justAbove returns the line that touches the cursor's from above.
func (v *view) justAbove() string {
	if v.row(v.top-1) == "" {
		return ""
	}
	text, _ := v.lineAbove(v.top)
	return text
}

// rowsBelow counts the program's rows with text below the cursor.
func (v *view) rowsBelow() int {
	n := 0
	for y := v.Screen.CursorRow + 1; y <= v.bottom; y++ {
		if v.row(y) != "" {
			n++
		}
	}
	return n
}

// onLastRow reports whether the cursor is at the foot of the screen, or of a multiplexer's pane.
func (v *view) onLastRow() bool {
	row := v.Screen.CursorRow
	return row == v.bottom || v.multiplexed && strings.Contains(v.row(row+1), "────────")
}

// spaced reports whether a space stands before the cursor.
func (v *view) spaced() bool { return unicode.IsSpace(lastRune(v.before)) }

// indented reports whether the line starts with a space.
func (v *view) indented() bool { return startsIn(v.before, " ") }

// highlighted reports whether a row's text starts in reverse video.
func (v *view) highlighted(y int) bool {
	runs := v.Screen.Lines[y].Runs
	return len(runs) > 0 && runs[0].Start <= 1 && runs[0].Style.Has(vt.Inverse)
}

// invertedCells counts a row's cells in reverse video.
func (v *view) invertedCells(y int) int {
	n := 0
	for _, cell := range v.Screen.Lines[y].Cells() {
		if cell.Style.Has(vt.Inverse) {
			n++
		}
	}
	return n
}
