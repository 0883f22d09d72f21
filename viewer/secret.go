package viewer

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"pty-mcp/internal/secret"
	"pty-mcp/internal/sys/cli"
	"pty-mcp/tmuxd"
	"pty-mcp/vt"
)

const (
	dialogWidth = 72
	labelWidth  = 14
	// maxDetailRows keeps a long text from pushing the others out of the dialog.
	maxDetailRows = 4
)

// secretDialog asks one question, with a masked field.
type secretDialog struct {
	queue *questions
	asked tmuxd.Asked

	typed    [secret.MaxLength]byte // never grows, so no copy is left behind
	length   int
	overflow bool
	touched  bool
	sending  bool
	stopped  string // why no answer can be given any more
}

func (d *secretDialog) wipe() {
	clear(d.typed[:])
	d.length, d.overflow = 0, false
}

func (d *secretDialog) stop(why string) {
	d.wipe()
	d.stopped = why
}

// insert takes text, and zeroes it.
func (d *secretDialog) insert(text []byte) {
	defer clear(text)
	switch d.touched = true; {
	case d.sending || d.stopped != "":
	case d.overflow || d.length+len(text) > len(d.typed):
		d.overflow = true
	default:
		d.length += copy(d.typed[d.length:], text)
	}
}

func (d *secretDialog) handle(input any) {
	key, isKey := input.(vt.Key)
	if !isKey || d.sending {
		return
	}
	name := nameOf(key)
	submits, cancels := name == "enter" || name == "ctrl+j", name == "escape" || name == "ctrl+c"
	switch {
	case d.stopped != "" && (submits || cancels):
		d.queue.next()
	case submits && !d.overflow:
		answer := bytes.Clone(bytes.TrimRight(d.typed[:d.length], "\r\n")) // a paste often ends its line
		d.wipe()
		d.queue.reply(func(ctx context.Context) error { return d.asked.Answer(ctx, answer) })
	case cancels:
		d.wipe()
		d.queue.reply(d.asked.Cancel)
	case name == "backspace":
		_, size := utf8.DecodeLastRune(d.typed[:d.length])
		d.length -= size
		clear(d.typed[d.length:])
	case name == "ctrl+u":
		d.wipe()
	case key.Name == "" && key.Mod&^vt.Shift == 0:
		d.insert(utf8.AppendRune(nil, key.Rune))
	}
}

type detail struct{ label, text string }

// details wraps the question into rows. Labels have a column of their own, so no text can pose as another.
func (d *secretDialog) details(width int) (rows []detail) {
	for _, part := range []detail{
		{"Session", d.asked.Session}, {"Target", d.asked.Target},
		{"Program asks", d.asked.Prompt}, {"Agent says", d.asked.Reason},
	} {
		rest := []rune(cli.Visible(part.text))
		for row := 1; len(rest) > 0; row++ {
			n := min(len(rest), max(width, 1))
			for n > 1 && widthOf(string(rest[:n])) > width {
				n--
			}
			if row == maxDetailRows {
				n = len(rest)
			}
			rows, rest, part.label = append(rows, detail{part.label, string(rest[:n])}), rest[n:], ""
		}
	}
	return rows
}

func (d *secretDialog) draw(window canvas) {
	title := "A secret is needed"
	if n := len(d.queue.waiting); n > 1 {
		title += fmt.Sprintf(" (%d questions)", n)
	}
	rows := d.details(min(dialogWidth, window.w-4) - labelWidth)
	c := window.dialog(title, dialogWidth, len(rows)+3)
	top := c.part(0, 0, c.w, c.h-2)
	for y, row := range rows {
		top.row(y).text(0, row.label, faint)
		top.row(y).text(labelWidth, row.text, plain)
	}
	entry, hint := c.row(max(c.h-2, 0)), "Enter sends, Esc cancels. The agent is not shown what you type."
	switch {
	case d.sending:
		hint = "Sending…"
	case d.stopped != "":
		entry.text(0, d.stopped, heedStyle)
		hint = "Keys are ignored until Enter or Esc."
	case d.overflow:
		entry.text(0, "That is too long. Ctrl+U clears it.", heedStyle)
	default:
		mask := strings.Repeat("•", clamp(utf8.RuneCount(d.typed[:d.length]), 0, c.w-3))
		entry.cursor(entry.text(0, "> "+mask, bold), 0)
	}
	c.row(max(c.h-1, 1)).text(0, hint, faint)
}
