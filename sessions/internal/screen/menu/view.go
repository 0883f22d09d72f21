package menu

import (
	"strings"
	"unicode/utf8"

	"pty-mcp/sessions/internal/screen/highlight"
	"pty-mcp/vt"
)

const (
	verticals   = "│┃║|"
	horizontals = "─━═-="
	topLefts    = "┌╭╔┏╒╓+"
	bottomLefts = "└╰╚┗╘╙+"
	leftTees    = "├╟╠╞┣+"
	scrollBars  = "↑↓▲▼▮▒░█▐"
)

// view is a screen whose rows are split into cells on demand, as most screens are rejected on their text.
type view struct {
	*vt.Screen
	rows []row
	// typed is the cursor's row up to the cursor, and atEnd says that nothing follows it.
	typed string
	atEnd bool
	// hint caches hinted: 1 for yes and -1 for no.
	hint int
}

func newView(s *vt.Screen) *view {
	v := &view{Screen: s, rows: make([]row, len(s.Lines))}
	r := v.row(s.CursorRow)
	v.typed = strings.Trim(r.text(0, s.CursorCol), verticals+" ")
	v.atEnd = strings.Trim(r.text(s.CursorCol, len(r)), verticals+" _") == ""
	return v
}

// row returns no cells for a row that is off the screen.
func (v *view) row(y int) row {
	if y < 0 || y >= len(v.rows) {
		return nil
	}
	if v.rows[y] == nil {
		v.rows[y] = v.Lines[y].Cells()
	}
	return v.rows[y]
}

// line returns a row's text without margins or side borders.
func (v *view) line(y int) string {
	if y < 0 || y >= len(v.Lines) {
		return ""
	}
	return strings.TrimFunc(v.Lines[y].Text, func(r rune) bool { return r == ' ' || r == '|' || r == '│' || r == '┃' || r == '║' })
}

// title returns the nearest text above a row.
func (v *view) title(y int) string {
	for above := y - 1; above >= max(y-4, 0); above-- {
		if text := strings.TrimFunc(v.line(above), isDecoration); text != "" {
			return squeeze(text)
		}
	}
	return ""
}

// row is one cell per column. Its methods take any column: those outside are blank.
type row []vt.Cell

func (r row) glyph(x int) rune {
	if x < 0 || x >= len(r) {
		return ' '
	}
	c, _ := utf8.DecodeRuneInString(r[x].Text)
	return c
}

func (r row) is(x int, set string) bool { return strings.ContainsRune(set, r.glyph(x)) }

func (r row) style(x int) vt.Style {
	if x < 0 || x >= len(r) {
		return 0
	}
	return r[x].Style
}

// ground identifies the colour behind a cell.
func (r row) ground(x int) vt.Color { return highlight.Background(r.style(x)) }

// groundEnd returns the column at which the background of x stops.
func (r row) groundEnd(x int) int {
	ground := r.ground(x)
	for x < len(r) && r.ground(x) == ground {
		x++
	}
	return x
}

// skip returns the first column from x that is not blank, or end.
func (r row) skip(x, end int) int {
	for ; x < min(end, len(r)); x++ {
		if r.glyph(x) != ' ' {
			return x
		}
	}
	return end
}

// find returns the first column from x that holds one of set, or end.
func (r row) find(x, end int, set string) int {
	for ; x < min(end, len(r)); x++ {
		if r.is(x, set) {
			return x
		}
	}
	return end
}

// margin returns the first column that is not blank, a border or an arrow that says the list scrolls.
func (r row) margin() int {
	x := 0
	for x < len(r) && r.is(x, " ↑↓"+verticals) {
		x++
	}
	return x
}

func (r row) text(from, to int) string {
	var out strings.Builder
	for x := max(from, 0); x < min(to, len(r)); x++ {
		out.WriteString(r[x].Text)
	}
	return out.String()
}

// span is the columns from start up to end.
type span struct{ start, end int }

func (s span) holds(x int) bool { return s.start <= x && x < s.end }

// fields splits columns at gaps of two blanks or more.
func (r row) fields(x, end int) []span {
	var out []span
	end = min(end, len(r))
	for x = r.skip(x, end); x < end; x = r.skip(x, end) {
		start := x
		for x < end && (r.glyph(x) != ' ' || x+1 < end && r.glyph(x+1) != ' ') {
			x++
		}
		out = append(out, span{start, x})
	}
	return out
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func isDrawing(r rune) bool { return r >= '─' && r <= '▟' }

func isDecoration(r rune) bool { return isDrawing(r) || strings.ContainsRune(" -=*+|_", r) }
