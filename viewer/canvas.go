package viewer

import (
	"strings"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/internal/sys/cli"
	"pty-mcp/vt"
)

var (
	plain = tcell.StyleDefault
	faint = plain.Dim(true)
	bold  = plain.Bold(true)
)

// canvas is a rectangle of the window. Everything is drawn through put, so no text can act on the terminal.
type canvas struct {
	screen     tcell.Screen
	x, y, w, h int
}

// clamp prefers low if the range is empty.
func clamp(n, low, high int) int { return max(min(n, high), low) }

func (c canvas) part(x, y, w, h int) canvas {
	return canvas{c.screen, c.x + x, c.y + y, clamp(w, 0, c.w-x), clamp(h, 0, c.h-y)}
}

func (c canvas) row(y int) canvas { return c.part(0, y, c.w, 1) }

// body is all but the status line.
func (c canvas) body() canvas { return c.part(0, 0, c.w, c.h-1) }

func (c canvas) holds(x, y int) bool { return x >= 0 && x < c.w && y >= 0 && y < c.h }

func (c canvas) cursor(x, y int) {
	if c.holds(x, y) {
		c.screen.ShowCursor(c.x+x, c.y+y)
	}
}

// put draws one character in exactly width columns. Where tcell would measure it otherwise, and so shift or
// hide its neighbour, it loses its marks, or failing that is replaced.
func (c canvas) put(x, y int, text string, width int, style tcell.Style) {
	if !c.holds(x, y) {
		return
	}
	if !c.holds(x+width-1, y) {
		text, width = " ", 1
	}
	first, base := utf8.DecodeRuneInString(text)
	if first >= 0x1f3fb && first <= 0x1f3ff && x >= 2 { // tcell can only draw a skin tone as part of its emoji
		if emoji, emojiStyle, took := c.screen.Get(c.x+x-2, c.y+y); took == 2 {
			c.put(x-2, y, emoji+text, 2, emojiStyle)
			c.part(x, y, width, 1).fill(" ", style)
			return
		}
	}
	// tcell's tables are older than ours, and it takes a newer emoji for wide only with the selector.
	for _, form := range [...]string{text, text[:base], text[:base] + "\ufe0f"} {
		if cli.Visible(form) == form && utf8.ValidString(form) {
			if _, took := c.screen.Put(c.x+x, c.y+y, form, style); took == width {
				return
			}
		}
	}
	for i := range width {
		c.screen.Put(c.x+x+i, c.y+y, "\ufffd", style)
	}
}

// cells draws a row from its column left onwards.
func (c canvas) cells(y int, cells []vt.Cell, left int, style func(col int) tcell.Style) {
	for col := left; col < min(len(cells), left+c.w); col++ {
		text, width := cells[col].Text, 1
		switch {
		case text == "" && col > left:
			continue
		case text == "": // the right half of a wide character
			text = " "
		case col+1 < len(cells) && cells[col+1].Text == "":
			width = 2
		}
		if cells[col].Style.Has(vt.Hidden) {
			for i := range width {
				c.put(col-left+i, y, " ", 1, style(col))
			}
			continue
		}
		c.put(col-left, y, text, width, style(col))
	}
}

// text draws any text on the first row, ending in an ellipsis if it doesn't fit, and returns the next column.
func (c canvas) text(x int, text string, style tcell.Style) int {
	cells, room := vt.Line{Text: cli.Visible(text)}.Cells(), c.part(x, 0, c.w, 1)
	if len(cells) > room.w && room.w > 0 {
		room.w--
		c.put(c.w-1, 0, "…", 1, style)
	}
	room.cells(0, cells, 0, func(int) tcell.Style { return style })
	return min(x+len(cells), c.w)
}

func (c canvas) fill(text string, style tcell.Style) {
	for y := range c.h {
		for x := range c.w {
			c.put(x, y, text, 1, style)
		}
	}
}

func (c canvas) centre(y int, text string, style tcell.Style) {
	c.row(max(y, 0)).text(max((c.w-widthOf(text))/2, 0), text, style)
}

// dialog clears a framed box in the middle, and returns its inside, which is at most w by h.
func (c canvas) dialog(title string, w, h int) canvas {
	w, h = clamp(w+4, 4, c.w), clamp(h+2, 2, c.h)
	box := c.part(max(c.w-w, 0)/2, max(c.h-h, 0)/2, w, h)
	for y := range h {
		if x := box.x - 1; x >= 0 { // a wide character here would cover the frame
			if _, style, width := c.screen.Get(x, box.y+y); width > 1 {
				c.screen.Put(x, box.y+y, " ", style)
			}
		}
		box.row(y).text(0, "│"+strings.Repeat(" ", w-2)+"│", plain)
	}
	box.text(0, "┌"+strings.Repeat("─", w-2)+"┐", plain)
	box.row(h-1).text(0, "└"+strings.Repeat("─", w-2)+"┘", plain)
	box.part(2, 0, w-4, 1).text(0, " "+title+" ", bold)
	return box.part(2, 1, w-4, h-2)
}

func widthOf(text string) int { return vt.Width(cli.Visible(text)) }

func styleOf(s vt.Style) tcell.Style {
	return plain.Foreground(colorOf(s.FG())).Background(colorOf(s.BG())).
		Bold(s.Has(vt.Bold)).Dim(s.Has(vt.Dim)).Italic(s.Has(vt.Italic)).Underline(s.Has(vt.Underline)).
		Blink(s.Has(vt.Blink)).Reverse(s.Has(vt.Inverse)).StrikeThrough(s.Has(vt.Strike))
}

// colorOf leaves palette colours to the person's own theme.
func colorOf(c vt.Color) tcell.Color {
	if c == 0 {
		return tcell.ColorDefault
	}
	if n, indexed := c.Index(); indexed {
		return tcell.PaletteColor(n)
	}
	r, g, b := c.RGB()
	return tcell.NewRGBColor(int32(r), int32(g), int32(b))
}
