package vt

// Modes are the settings that a program makes and that others must honour.
type Modes struct {
	AltScreen      bool `json:"alt_screen,omitempty"`
	CursorHidden   bool `json:"cursor_hidden,omitempty"`
	AppCursor      bool `json:"app_cursor,omitempty"`
	AppKeypad      bool `json:"app_keypad,omitempty"`
	BracketedPaste bool `json:"bracketed_paste,omitempty"`
	// Synchronized is set while the program is in the middle of an update (mode 2026).
	Synchronized bool `json:"synchronized,omitempty"`
	// Mouse is the tracking mode (9, 1000, 1002 or 1003), and zero if the program doesn't take the mouse.
	Mouse int `json:"mouse,omitempty"`
	// MouseEncoding is 1005, 1006 or 1015, and zero for the original encoding.
	MouseEncoding int `json:"mouse_encoding,omitempty"`
}

func (t *Terminal) ansiMode(mode int) *bool {
	switch mode {
	case 4:
		return &t.insert
	case 20:
		return &t.lnm
	}
	return nil
}

// privateFlag finds a mode that is a plain switch. If inverted, the flag is true when the mode is reset.
func (t *Terminal) privateFlag(mode int) (flag *bool, inverted bool) {
	switch mode {
	case 1:
		return &t.modes.AppCursor, false
	case 6:
		return &t.origin, false
	case 7:
		return &t.noWrap, true
	case 25:
		return &t.modes.CursorHidden, true
	case 66:
		return &t.modes.AppKeypad, false
	case 47, 1047, 1049:
		return &t.modes.AltScreen, false
	case 2004:
		return &t.modes.BracketedPaste, false
	case 2026:
		return &t.modes.Synchronized, false
	}
	return nil, false
}

// privateChoice finds the setting of which a mode is one of several values.
func (t *Terminal) privateChoice(mode int) *int {
	switch mode {
	case 9, 1000, 1002, 1003:
		return &t.modes.Mouse
	case 1005, 1006, 1015:
		return &t.modes.MouseEncoding
	}
	return nil
}

func (t *Terminal) setPrivateMode(mode int, on bool) {
	switch mode {
	case 3:
		t.switchColumns()
	case 47, 1047, 1048, 1049:
		if t.script != nil && t.script.flat {
			return
		}
		saves := mode >= 1048
		if on && saves && (mode == 1048 || !t.modes.AltScreen) {
			t.saveCursor()
		}
		if mode != 1048 {
			t.switchScreen(on)
		}
		if !on && saves {
			t.cursor = t.saved[t.screenIndex()] // unlike DECRC, with its pending wrap
		}
		return
	}
	if flag, inverted := t.privateFlag(mode); flag != nil {
		*flag = on != inverted
	}
	if choice := t.privateChoice(mode); choice != nil {
		if on {
			*choice = mode
		} else if *choice == mode || choice == &t.modes.Mouse {
			*choice = 0
		}
	}
	if mode == 1 && on { // less starts so, and never addresses the cursor
		t.believeProgram()
	}
	if mode == 6 {
		t.moveTo(0, 0)
	}
}

func (t *Terminal) switchScreen(alt bool) {
	if alt == t.modes.AltScreen {
		return
	}
	t.modes.AltScreen, t.grid = alt, t.main
	if alt {
		if t.alt == nil {
			t.alt = newGrid(t.rows)
		}
		t.grid = t.alt
		t.grid.erase(0, t.rows, cell{})
	}
}
