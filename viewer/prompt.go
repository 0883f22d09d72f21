package viewer

import (
	"unicode/utf8"

	"pty-mcp/vt"
)

const maxQuery = 200

// prompt is an overlay that reads a line in place of the status line.
type prompt struct {
	app    *app
	label  string
	text   string
	submit func(string)
}

func (p *prompt) draw(window canvas) {
	c := window.row(max(window.h-1, 0))
	c.fill(" ", barStyle)
	x, tail := c.text(0, " "+p.label+" ", heedStyle)+1, []rune(p.text)
	for len(tail) > 0 && x+widthOf(string(tail)) >= c.w {
		tail = tail[1:]
	}
	c.cursor(c.text(x, string(tail), barStyle), 0)
}

func (p *prompt) handle(input any) {
	switch nameOf(input) {
	case "enter":
		p.app.overlay = nil
		p.submit(p.text)
	case "escape", "ctrl+c":
		p.app.overlay = nil
	case "backspace":
		_, size := utf8.DecodeLastRuneInString(p.text)
		p.text = p.text[:len(p.text)-size]
	case "ctrl+u":
		p.text = ""
	default:
		if key, ok := input.(vt.Key); ok && key.Name == "" && key.Mod&^vt.Shift == 0 {
			p.text += string(key.Rune)
		} else if text, ok := input.(paste); ok {
			p.text += string(text)
		}
		if typed := []rune(p.text); len(typed) > maxQuery {
			p.text = string(typed[:maxQuery])
		}
	}
}
