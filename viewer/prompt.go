package viewer

import (
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/vt"
)

const maxQuery = 200

// entry is a line of text that is being typed.
type entry struct {
	text  string
	limit int // in characters
}

// draw shows as much of the text's end as fits from a column on.
func (e *entry) draw(c canvas, x int, style tcell.Style) {
	tail := []rune(e.text)
	tail = tail[max(len(tail)-c.w, 0):]
	for len(tail) > 0 && x+widthOf(string(tail)) >= c.w {
		tail = tail[1:]
	}
	c.cursor(c.text(x, string(tail), style), 0)
}

func (e *entry) edit(input any) {
	switch nameOf(input) {
	case "backspace":
		_, size := utf8.DecodeLastRuneInString(e.text)
		e.text = e.text[:len(e.text)-size]
	case "ctrl+u":
		e.text = ""
	default:
		if key, ok := input.(vt.Key); ok && key.Name == "" && key.Mod&^vt.Shift == 0 {
			e.text += string(key.Rune)
		} else if text, ok := input.(paste); ok {
			e.text += string(text)
		}
		if typed := []rune(e.text); len(typed) > e.limit {
			e.text = string(typed[:e.limit])
		}
	}
}

// prompt is an overlay that reads a line in place of the status line.
type prompt struct {
	app   *app
	label string
	entry
	submit func(string)
	// live has submit called at every change too, and with nothing when the person gives up.
	live bool
}

func (p *prompt) draw(window canvas) {
	c := window.row(max(window.h-1, 0))
	c.fill(" ", barStyle)
	p.entry.draw(c, c.text(0, " "+p.label+" ", heedStyle)+1, barStyle)
}

func (p *prompt) handle(input any) {
	name := nameOf(input)
	switch name {
	case "enter":
		p.app.overlay = nil
	case "escape", "ctrl+c":
		p.app.overlay, p.text = nil, ""
	default:
		p.edit(input)
	}
	if p.live || name == "enter" {
		p.submit(p.text)
	}
}
