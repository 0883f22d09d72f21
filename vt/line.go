package vt

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Line is one row of a screen or of history.
type Line struct {
	// Text stops at the last cell that is not a plain blank.
	Text string `json:"text,omitempty"`
	// Runs give the styles. Text before the first is plain.
	Runs []Run `json:"runs,omitempty"`
	// Wrapped is set if the text ran on to the next row.
	Wrapped bool `json:"wrapped,omitempty"`
}

// Run is a style that holds from a byte offset in a Line's text until the next Run.
type Run struct {
	Start int   `json:"start"`
	Style Style `json:"style,string"`
}

// Cell is one column of a Line. The second column of a wide character has no Text.
type Cell struct {
	Text  string
	Style Style
}

// String returns the text without trailing spaces.
func (l Line) String() string { return strings.TrimRight(l.Text, " ") }

// Equal reports whether two lines look the same.
func (l Line) Equal(other Line) bool {
	return l.Text == other.Text && l.Wrapped == other.Wrapped && slices.Equal(l.Runs, other.Runs)
}

// Cells returns the columns up to the end of the text.
func (l Line) Cells() []Cell {
	cells := make([]Cell, 0, min(len(l.Text), MaxCols))
	runs, style, base, start := l.Runs, Style(0), -1, 0
	for i, size := 0, 0; i < len(l.Text); i += size {
		var r rune
		r, size = utf8.DecodeRuneInString(l.Text[i:])
		for len(runs) > 0 && runs[0].Start <= i {
			style, runs = runs[0].Style, runs[1:]
		}
		width := RuneWidth(r)
		if width == 0 && base >= 0 {
			cells[base].Text = l.Text[start : i+size]
			continue
		}
		base, start = len(cells), i
		cells = append(cells, Cell{l.Text[i : i+size], style})
		if width == 2 {
			cells = append(cells, Cell{Style: style})
		}
	}
	return cells
}

// ANSI returns the text with the sequences that style it, ending in the plain style.
func (l Line) ANSI() string {
	var out []byte
	at := 0
	for _, run := range l.Runs {
		out = run.Style.appendSGR(append(out, l.Text[at:run.Start]...))
		at = run.Start
	}
	out = append(out, l.Text[at:]...)
	if len(l.Runs) > 0 && l.Runs[len(l.Runs)-1].Style != 0 {
		out = Style(0).appendSGR(out)
	}
	return string(out)
}

// appendLine is appendStyled without the plain blanks at the end.
func (c *clusters) appendLine(text []byte, runs []Run, cells []cell) ([]byte, []Run) {
	n := len(cells)
	for n > 0 && cells[n-1].r <= ' ' && cells[n-1].style == 0 {
		n--
	}
	return c.appendStyled(text, runs, cells[:n])
}

// appendStyled appends the text and the style runs of cells. The ASCII case is kept free of calls and of append.
func (c *clusters) appendStyled(text []byte, runs []Run, cells []cell) ([]byte, []Run) {
	n, style := len(cells), Style(0)
	at := len(text)
	text = slices.Grow(text, n)[:at+n]
	for i := range cells {
		cell := &cells[i]
		if cell.style != style {
			style = cell.style
			runs = append(runs, Run{at, style})
		}
		if cell.r < utf8.RuneSelf {
			text[at] = byte(max(cell.r, ' '))
			at++
		} else if cell.r != spacer {
			text = c.appendText(text[:at], cell.r)
			at = len(text)
			text = slices.Grow(text, n-i)[:at+n-i]
		}
	}
	return text[:at], runs
}

// appendCells appends the text of cells.
func (c *clusters) appendCells(text []byte, cells []cell) []byte {
	for len(cells) > 0 {
		at, n := len(text), 0
		text = slices.Grow(text, len(cells))
		for ascii := text[at : at+len(cells)]; n < len(ascii) && cells[n].r < utf8.RuneSelf; n++ {
			ascii[n] = byte(max(cells[n].r, ' '))
		}
		for text = text[:at+n]; n < len(cells) && cells[n].r >= utf8.RuneSelf; n++ {
			if cells[n].r != spacer {
				text = c.appendText(text, cells[n].r)
			}
		}
		cells = cells[n:]
	}
	return text
}
