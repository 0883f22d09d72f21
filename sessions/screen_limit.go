package sessions

import (
	"fmt"
	"slices"

	"pty-mcp/internal/text/runes"
	"pty-mcp/vt"
)

// These count bytes as JSON spells them.
const (
	// maxDisplay bounds the rows, scrollback and menu of one result. It leaves the other fields room within MaxMaxBytes.
	maxDisplay = MaxMaxBytes - 64<<10
	maxMenu    = maxDisplay / 4
	maxLabel   = 2000
	// itemSize is what surrounds the text of a changed row or an option, at most.
	itemSize = len(`{"label":"","key":"","checked":false},`)
)

// displayRoom is what is left of maxDisplay for one result, whose notes are told of all that is left out.
// The menu comes first, then the screen's text, then the scrollback's, and then their colours.
type displayRoom struct {
	left  int
	notes *Notes
}

func newDisplayRoom(notes *Notes) *displayRoom { return &displayRoom{maxDisplay, notes} }

func (r *displayRoom) warn(format string, args ...any) {
	r.notes.Warn("to fit the 1 MiB limit on a result, " + fmt.Sprintf(format, args...))
}

// fitMenu shortens a menu's texts, and drops its last options if that is not enough.
func (r *displayRoom) fitMenu(m *MenuView) {
	size, shortened := 0, false
	fit := func(text string) string {
		short := runes.FirstInJSON(text, maxLabel)
		size, shortened = size+runes.SizeInJSON(short), shortened || short != text
		return short
	}
	m.Selected, m.Buttons = fit(m.Selected), slices.Clone(m.Buttons)
	for i := range m.Buttons { // they stand in one row
		m.Buttons[i], size = fit(m.Buttons[i]), size+len(`"",`)
	}
	for i := range m.Options {
		if size > maxMenu {
			r.warn("menu has only the first %d of its %d options; select_option takes the others too", i, len(m.Options))
			m.Options = m.Options[:i]
			break
		}
		o := &m.Options[i]
		o.Label, o.Key, size = fit(o.Label), fit(o.Key), size+itemSize
	}
	if shortened {
		r.warn("the menu's long labels end in …")
	}
	r.left -= size
}

// fitRows cuts the ends off the longest rows if need be. It drops none, so that each keeps its number.
func (r *displayRoom) fitRows(rows []string) []string {
	sizes := make([]int, len(rows))
	for i, row := range rows {
		sizes[i] = runes.SizeInJSON(row)
	}
	slices.Sort(sizes)
	r.left -= len(rows) * itemSize
	for i, size := range sizes {
		if share := r.left / (len(sizes) - i); size > share {
			for y, row := range rows {
				rows[y] = runes.FirstInJSON(row, share)
			}
			r.warn("the %d longest rows are cut, and end in …; a smaller window shows whole rows", len(sizes)-i)
			r.left = 0
			break
		}
		r.left -= size
	}
	return rows
}

// fitScrollback returns the text of the newest lines that fit.
func (r *displayRoom) fitScrollback(lines []vt.Line) []string {
	rows := plainRows(lines)
	for i, row := range slices.Backward(rows) {
		size := runes.SizeInJSON(row) + len(`\n`)
		if size > r.left {
			r.warn("scrollback has only the last %d of %d rows; read_output with since_cursor has the text", len(rows)-i-1, len(rows))
			return rows[i+1:]
		}
		r.left -= size
	}
	return rows
}

// colour puts each line's styles into its row, from the top, while there is room. It returns how many rows have them.
func (r *displayRoom) colour(rows []string, lines []vt.Line) int {
	for i, line := range lines {
		if len(line.Runs) == 0 {
			continue
		}
		styled := line.ANSI()
		more := runes.SizeInJSON(styled) - runes.SizeInJSON(rows[i])
		if more > r.left {
			return i
		}
		rows[i], r.left = styled, r.left-more
	}
	return len(lines)
}

func plainRows(lines []vt.Line) []string {
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = line.String()
	}
	return rows
}
