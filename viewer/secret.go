package viewer

import (
	"bytes"
	"context"
	"strings"
	"unicode/utf8"

	"pty-mcp/internal/secret"
	"pty-mcp/vt"
)

// secretForm is a masked field.
type secretForm struct {
	dialog *dialog

	typed    [secret.MaxLength]byte // never grows, so no copy is left behind
	length   int
	overflow bool
}

func (*secretForm) title() string { return "A secret is needed" }

func (f *secretForm) details() []detail {
	q := f.dialog.asked
	return []detail{
		{label: "Session", text: q.Session}, {label: "Target", text: q.Target}, {label: "Hosts", text: q.Hosts}, {label: "Warning", text: q.Warning()},
		{label: "Program asks", text: q.Prompt}, {label: "Agent says", text: q.Reason},
	}
}

func (f *secretForm) wipe() {
	clear(f.typed[:])
	f.length, f.overflow = 0, false
}

// insert takes text, and zeroes it.
func (f *secretForm) insert(text []byte) {
	defer clear(text)
	switch f.dialog.touched = true; {
	case f.dialog.sending || f.dialog.stopped != "":
	case f.overflow || f.length+len(text) > len(f.typed):
		f.overflow = true
	default:
		f.length += copy(f.typed[f.length:], text)
	}
}

func (f *secretForm) handle(input any) {
	key, isKey := input.(vt.Key)
	if !isKey {
		return
	}
	d, name := f.dialog, nameOf(key)
	submits := name == "enter" || name == "ctrl+j"
	switch {
	case submits && f.length == 0 && !d.deliberate(): // a second Enter, or one that was meant for the page
	case submits && !f.overflow:
		answer := bytes.Clone(bytes.TrimRight(f.typed[:f.length], "\r\n")) // a paste often ends its line
		f.wipe()
		d.queue.answered, d.queue.answeredAt = d.asked, d.queue.app.hands.last
		d.send(func(ctx context.Context) error { return d.asked.Answer(ctx, answer) })
	case name == "escape" || name == "ctrl+c":
		f.wipe()
		d.send(d.asked.Cancel)
	case name == "backspace":
		_, size := utf8.DecodeLastRune(f.typed[:f.length])
		f.length -= size
		clear(f.typed[f.length:])
	case name == "ctrl+u":
		f.wipe()
	case key.Name == "" && key.Mod&^vt.Shift == 0:
		f.insert(utf8.AppendRune(nil, key.Rune))
	}
}

func (f *secretForm) drawEntry(c canvas) string {
	if f.overflow {
		c.text(0, "That is too long. Ctrl+U clears it.", heedStyle)
	} else {
		mask := strings.Repeat("•", clamp(utf8.RuneCount(f.typed[:f.length]), 0, c.w-3))
		c.cursor(c.text(0, "> "+mask, bold), 0)
	}
	return "Enter sends, Esc cancels. The agent is not shown what you type."
}
