package classify

import (
	"bytes"
	"strings"

	"pty-mcp/sessions/internal/screen/menu"
)

// handovers are sent when a program gives the terminal back or a shell takes it, so earlier drawing is history.
var handovers = []string{"\x1b[?1049l", "\x1b[?2004l", "\x1b[?1l", "\x1b]133;"}

// drawn reports whether a program is painting the screen.
func (v *view) drawn() bool {
	s := v.Screen
	if s.AltScreen {
		return true
	}
	tail := v.Tail
	if bytes.IndexByte(tail, '\x1b') < 0 {
		return false
	}
	for _, mark := range handovers {
		if i := bytes.LastIndex(tail, []byte(mark)); i >= 0 {
			tail = tail[i+len(mark):]
		}
	}
	rows, rest := addressedRows(tail)
	if s.CursorHidden && s.AppCursor { // as curses sets them; top draws with nothing but home and erase
		return rows > 0 || bytes.Count(tail, []byte("\x1b[K")) > 4
	}
	if v.rowsBelow() == 0 && (bytes.Contains(rest, []byte("\n")) || v.text == "" && v.after == "") {
		return false // the program has gone to the end of its drawing, or printed lines since
	}
	// A line editor addresses only the row or two that it edits.
	return rows >= 3
}

// addressedRows counts the different rows that the cursor was sent to, and returns what came after the last move.
func addressedRows(tail []byte) (count int, rest []byte) {
	var seen [256]bool
	for rest = tail; ; {
		_, after, ok := bytes.Cut(tail, []byte("\x1b["))
		if !ok {
			return count, rest
		}
		tail = bytes.TrimLeft(after, "0123456789;")
		if len(tail) == 0 || tail[0] != 'H' && tail[0] != 'f' && tail[0] != 'd' {
			continue
		}
		var row uint8
		for _, c := range after {
			if c < '0' || c > '9' {
				break
			}
			row = row*10 + c - '0'
		}
		if rest = tail; !seen[max(row, 1)] {
			seen[max(row, 1)] = true
			count++
		}
	}
}

var (
	// keyBar is the help of nano and its kin, which ask their questions just above it.
	keyBar = re(`(?:\^\S|M-\S) \pL+`)
	// editorStatus is a mode, a ruler, a mode line or a bar of function keys.
	editorStatus = re(`^-- [A-Z ]+ --|\d+,\d+(?:-\d+)? +(?:All|Top|Bot|\d+%)$|^-[-U:=*%]{3,}|^ ?F?1 ?\pL+ +F?2|^ ?(?:NOR|INS|NORMAL|INSERT) `)
)

const boxSides = "│┃║|"

// editing reports whether the screen is an editor's or a browser's, whose text may look like anything.
func (v *view) editing() bool {
	last, above := v.row(v.bottom), v.row(v.bottom-1)
	return above == "~" || v.row(v.bottom-2) == "~" || keyBar.matches(last) || editorStatus.matches(last) || editorStatus.matches(above)
}

// fullScreen classifies a painted screen.
func (v *view) fullScreen() Verdict {
	editing, row := v.editing(), v.Screen.CursorRow
	onMessageLine := v.onLastRow() && !editorStatus.matches(v.row(row))
	if found, ok := v.first((*view).pagerWithBar, (*view).commandLine); ok {
		return found
	}
	if keyBar.matches(v.row(row+2)) && v.highlighted(row) {
		// What follows the first label was typed, or is its default.
		label, _, filled := strings.Cut(v.before, ": ")
		if filled && (commandLines.matches(v.before) || !labelsSecret(label)) {
			return Verdict{State: InputPrompt, Prompt: strings.TrimSpace(label) + ":", Confidence: Likely}
		}
		if strings.HasSuffix(v.text, "?") {
			return Verdict{State: Confirmation, Prompt: v.text, Confidence: Likely}
		}
		if found, ok := v.first((*view).secret, (*view).confirmation, (*view).question, (*view).answerBegun); ok {
			return found
		}
	}
	// vim shares its colon with less, but less never takes pastes.
	if onMessageLine && (v.text != ":" || !editing && !v.Screen.BracketedPaste) {
		if found, ok := v.pager(); ok {
			found.LinePager = false
			return found
		}
	}
	// Where lines scroll, in a multiplexer or on a screen left behind, the cursor is on the last of them.
	scrolling := !editing && !v.Screen.CursorHidden && (v.multiplexed || v.rowsBelow() == 0)
	if !editing || onMessageLine && !startsIn(v.text, ":/?") {
		if found, ok := v.clearPrompt(); ok && scrolling {
			return found
		}
		if scrolling || onMessageLine {
			if found, ok := v.first((*view).pager, (*view).secret, (*view).confirmation); ok && v.text != ":" {
				found.LinePager = false
				return found
			}
		}
	}
	m := menu.Read(v.Screen)
	if found, ok := v.textField(m); ok && (!editing || m != nil) {
		return found
	}
	if found, ok := offered(m); ok && (!editing || len(m.Buttons) > 0) {
		return found
	}
	if scrolling && v.text != "" && v.after == "" {
		if found, ok := v.first((*view).question, (*view).loosePrompt); ok && hasLetter(v.text+v.justAbove()) && v.text != ":" {
			return found
		}
	}
	if found, ok := v.parkedQuestion(); ok && !editing && v.rowsBelow() == 0 {
		return found
	}
	// A form on a console's main screen has labels at fixed places.
	if !editing && !v.Screen.AltScreen && !v.Screen.CursorHidden && v.after == "" {
		if found, ok := v.first((*view).secret, (*view).confirmation, (*view).question); ok {
			return found
		}
	}
	return Verdict{State: Fullscreen, Confidence: Likely}
}

// textField recognises a dialog whose cursor is in a field, and judges it by the field's label.
func (v *view) textField(m *menu.Menu) (Verdict, bool) {
	const reach = 4
	inside := func(text string) string { return strings.Trim(text, boxSides+" ┌┐└┘─+-_*") }
	side := strings.LastIndexAny(v.before, boxSides)
	if side < 0 || v.Screen.CursorHidden || m != nil && len(m.Options) > 0 {
		return Verdict{}, false
	}
	if m != nil && len(m.Buttons) > 0 && strings.Contains(v.row(v.Screen.CursorRow), m.Buttons[0]) {
		return Verdict{}, false
	}
	label := inside(v.before[side:])
	if !strings.ContainsAny(label, ":：") {
		label = ""
	}
	for y := v.Screen.CursorRow - 1; label == "" && y >= v.Screen.CursorRow-reach; y-- {
		label = inside(v.row(y))
	}
	found := Verdict{State: InputPrompt, Prompt: label, Confidence: Likely}
	dialog := m != nil && len(m.Buttons) > 0
	if (dialog || endsIn(label, ":：")) && labelsSecret(label) {
		found.State = PasswordPrompt
		return found, true
	}
	return found, dialog
}
