package viewer

import (
	"fmt"
	"time"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/sessions"
	"pty-mcp/vt"
)

// pastePatience frees the keyboard if the end of a paste never comes.
const pastePatience = 3 * time.Second

// paste is pasted text. It arrives whole, so that none of it is ever taken for the viewer's own keys.
type paste string

// decoder turns tcell's events into a layer's input.
type decoder struct {
	pasting bool
	pasted  []byte
	last    time.Time
}

var keyNames = map[tcell.Key]string{
	tcell.KeyUp: "up", tcell.KeyDown: "down", tcell.KeyLeft: "left", tcell.KeyRight: "right",
	tcell.KeyHome: "home", tcell.KeyEnd: "end", tcell.KeyPgUp: "pageup", tcell.KeyPgDn: "pagedown",
	tcell.KeyInsert: "insert", tcell.KeyDelete: "delete", tcell.KeyEnter: "enter", tcell.KeyTab: "tab",
	tcell.KeyEsc: "escape", tcell.KeyBackspace: "backspace",
}

// decode returns nil for an event that completes no input.
func (d *decoder) decode(event tcell.Event) any {
	switch event := event.(type) {
	case *tcell.EventMouse:
		return event
	case *tcell.EventPaste:
		text := paste(d.pasted)
		*d = decoder{pasting: event.Start(), last: event.When()}
		if event.End() && text != "" {
			return text
		}
	case *tcell.EventKey:
		key, known := keyOf(event)
		d.pasting, d.last = d.pasting && event.When().Sub(d.last) < pastePatience, event.When()
		switch {
		case !known:
		case !d.pasting:
			return key
		case len(d.pasted) <= sessions.MaxInput: // enough to know that it is too large
			d.pasted = append(d.pasted, key.Encode(vt.Modes{})...)
		}
	}
	return nil
}

func keyOf(event *tcell.EventKey) (key vt.Key, known bool) {
	for theirs, ours := range map[tcell.ModMask]vt.Modifier{
		tcell.ModShift: vt.Shift, tcell.ModAlt | tcell.ModMeta: vt.Alt, tcell.ModCtrl: vt.Ctrl,
	} {
		if event.Modifiers()&theirs != 0 {
			key.Mod |= ours
		}
	}
	switch k := event.Key(); {
	case k == tcell.KeyRune:
		key.Rune = event.Rune()
	case keyNames[k] != "":
		key.Name = keyNames[k]
	case k == tcell.KeyBacktab:
		key.Name, key.Mod = "tab", key.Mod|vt.Shift
	case k >= tcell.KeyF1 && k <= tcell.KeyF12:
		key.Name = fmt.Sprint("f", int(k-tcell.KeyF1)+1)
	case k >= tcell.KeyCtrlA && k <= tcell.KeyCtrlZ:
		key.Rune, key.Mod = 'a'+rune(k-tcell.KeyCtrlA), key.Mod|vt.Ctrl
	case k >= tcell.KeyCtrlSpace && k <= tcell.KeyCtrlUnderscore, k < ' ':
		key.Rune, key.Mod = '@'+rune(k&0x1f), key.Mod|vt.Ctrl
	default:
		return key, false
	}
	return key, true
}

// nameOf spells an input as the viewer's own bindings do: "q", "pageup", "ctrl+]", "wheelup". Others give "".
func nameOf(input any) string {
	switch input := input.(type) {
	case *tcell.EventMouse:
		switch input.Buttons() {
		case tcell.WheelUp:
			return "wheelup"
		case tcell.WheelDown:
			return "wheeldown"
		}
	case vt.Key:
		name := input.Name
		if name == "" {
			name = string(input.Rune)
		}
		if input.Mod&vt.Ctrl != 0 {
			name = "ctrl+" + name
		}
		if input.Mod&vt.Alt != 0 {
			name = "alt+" + name
		}
		return name
	}
	return ""
}

var mouseButtons = map[tcell.ButtonMask]vt.Button{
	tcell.ButtonPrimary: vt.LeftButton, tcell.ButtonMiddle: vt.MiddleButton, tcell.ButtonSecondary: vt.RightButton,
	tcell.WheelUp: vt.WheelUp, tcell.WheelDown: vt.WheelDown,
}

// pointer recovers presses, drags and releases from tcell's reports, which only say what is held.
type pointer struct{ held tcell.ButtonMask }

// report returns nil if there is nothing to tell. A drag that leaves the screen stays at its edge.
func (p *pointer) report(buttons tcell.ButtonMask, at position, screen *vt.Screen) *vt.Mouse {
	m := &vt.Mouse{Row: clamp(at.row, 0, len(screen.Lines)-1), Col: clamp(at.col, 0, screen.Cols-1)}
	button, pressed := mouseButtons[buttons]
	switch {
	case p.held != 0 && buttons == tcell.ButtonNone:
		m.Button, m.Release, p.held = mouseButtons[p.held], true, 0
	case p.held != 0 && buttons == p.held:
		m.Button, m.Drag = button, true
	case !pressed || at != position{m.Row, m.Col}:
		return nil
	default:
		if m.Button = button; button < vt.WheelUp {
			p.held = buttons
		}
	}
	return m
}
