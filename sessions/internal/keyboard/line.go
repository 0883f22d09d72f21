package keyboard

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
)

const (
	// lineEnders are the bytes after which nothing stands on the line: Enter in either form, and ctrl+c.
	lineEnders = "\r\n" + stream.Interrupt
	// EraseLine is ctrl+u.
	EraseLine = "\x15"
	escape    = "\x1b"
	// maxLineText bounds the text that is remembered of a line.
	maxLineText = 4 << 10
)

// Leftover is something on the line that the agent didn't mean to leave there. It must never become part of a command.
type Leftover int

const (
	// NoLeftover means that all of the line is the agent's or a person's own.
	NoLeftover Leftover = iota
	// CutLine is the start of a line whose typing was stopped.
	CutLine
	// CutPaste is the start of a paste whose typing was stopped.
	CutPaste
	// Unwanted is what the agent has no use for, such as a line that a device has answered with help and shown again.
	Unwanted
)

// Line is what has been typed and not yet entered. Only bytes that went in advance it.
type Line struct {
	// Typed counts the bytes since the last Enter.
	Typed int
	// Text is what they spell, unless Edited is set. It never holds a password.
	Text string
	// Edited is set once a key has been more than text, so that only the screen can say what stands there.
	// Moved is set if that key moved the cursor back, and WantsKeys if it has opened a search or is a prefix, such as ctrl+v.
	Edited, Moved, WantsKeys bool
	// PartOfPassword is set if some of the bytes went to a password prompt.
	PartOfPassword bool
	// PersonTyped is set from a person's key until the agent's next line.
	PersonTyped bool

	Leftover Leftover
	// AtPrompt is set if the leftover was typed at a command prompt.
	AtPrompt bool
	// PasteEnd is what must be typed to close a paste that is still open.
	PasteEnd string
	// Escape is set if the last key was a lone Esc, outside a full-screen program. A line editor then waits for the rest of it, or has left insert mode.
	Escape bool
}

// Under reports whether an unwanted line waits under a pager or a pause, and will be back after it.
func (l Line) Under(at stream.Situation) bool {
	return l.Leftover == Unwanted && (at.State == classify.Pager || at.Pause)
}

// OnlyEscape reports whether nothing has been typed but a lone Esc.
func (l Line) OnlyEscape() bool { return l.Escape && l.Typed <= 1 }

// after returns the line once the first n bytes of a write have gone in.
func (l Line) after(w Intent, n int) Line {
	wentIn, endsLine := w.Data[:n], w.endsLine(n)
	l.PersonTyped = l.PersonTyped || w.Source == Person
	switch {
	case w.closesPaste:
		l.PasteEnd = l.PasteEnd[n:]
		return l
	case l.PasteEnd != "": // whatever it was, it has become part of the paste
		return l
	case l.Under(w.At): // the keys are the pager's
		return l
	case endsLine, string(wentIn) == EraseLine && !l.Moved:
		l = Line{PersonTyped: l.PersonTyped}
	}
	// Only raw text can go on after its last Enter.
	leavesText := !endsLine || w.Keys.PasteStart == "" && w.Keys.Enter == ""
	if leavesText && string(wentIn) != EraseLine && w.goesOnLine() {
		l = l.with(w, wentIn[bytes.LastIndexAny(wentIn, lineEnders)+1:], n == len(w.Data))
	}
	switch {
	case endsLine, w.At.State == classify.AtPrompt:
		l.PartOfPassword = false
	case w.Source == Secret, w.At.State == classify.PasswordPrompt && w.Keys.Text != "":
		l.PartOfPassword, l.Text, l.Edited = true, "", true
	}
	whole := n == len(w.Data) && !w.More
	l.Escape = whole && (w.At.State == classify.AtPrompt || !w.At.Painted) && bytes.HasSuffix(wentIn, []byte(escape))
	switch {
	case whole:
	case w.Keys.PasteStart != "":
		l.Leftover, l.PasteEnd = CutPaste, w.restOfPaste(n)
	case w.Keys.Submits && !bytes.ContainsAny(wentIn[n-1:], lineEnders):
		l.Leftover = CutLine
	}
	l.AtPrompt = l.AtPrompt || l.Leftover != NoLeftover && w.At.State == classify.AtPrompt
	return l
}

// movesBack holds the keys after which an editor's cursor may be inside the line: left and home in their forms, ctrl+a, ctrl+b and alt+b.
var movesBack = []string{"\x1b[D", "\x1bOD", "\x1b[1;", "\x1b[H", "\x1bOH", "\x1b[1~", "\x01", "\x02", "\x1bb"}

// prefixKeys give the next keys another meaning: ctrl+r and ctrl+s, ctrl+v and ctrl+q, ctrl+x and ctrl+].
var prefixKeys = []string{"\x12", "\x13", "\x16", "\x11", "\x18", "\x1d"}

// with adds bytes that stay on the line.
func (l Line) with(w Intent, added []byte, whole bool) Line {
	if len(added) == 0 && w.Keys.PasteStart == "" {
		return l
	}
	l.Typed += max(len(added), 1)
	text := w.Keys.Text
	if w.Keys.PasteStart == "" {
		text = text[strings.LastIndexAny(text, lineEnders)+1:]
	}
	isText := text != "" && (w.Keys.PasteStart != "" || !strings.ContainsFunc(text, unicode.IsControl))
	hidden := w.Source == Secret || w.At.Facts.Canonical && !w.At.Facts.Echo
	if l.Edited || !isText || hidden || !whole || w.More || w.Continues != nil || len(l.Text)+len(text) > maxLineText {
		l.Text, l.Edited = "", true
	} else {
		l.Text += text
	}
	l.Moved = l.Moved || w.Keys.Bytes == escape && l.Typed > 1 // in vi mode any letter may now move it
	for _, key := range movesBack {
		l.Moved = l.Moved || strings.HasPrefix(w.Keys.Bytes, key)
	}
	if !isText {
		l.WantsKeys = slices.Contains(prefixKeys, w.Keys.Bytes)
	}
	return l
}

// endsLine reports whether the first n bytes of a write enter or abandon a line. A line break inside a paste doesn't.
func (w Intent) endsLine(n int) bool {
	whole := n == len(w.Data) && !w.More
	return w.Keys.Submits && (whole || w.Keys.PasteStart == "" && bytes.ContainsAny(w.Data[:n], lineEnders))
}

// goesOnLine reports whether the keys collect on a line. Elsewhere a program acts on each as it comes.
func (w Intent) goesOnLine() bool {
	at := w.At
	answersQuestion := !at.Painted && w.Keys.Text != "" && (at.State == classify.Menu && !w.Keys.Submits || at.State == classify.InputPrompt && !at.Facts.Local())
	return at.Is(classify.AtPrompt, classify.Running) || at.Facts.Canonical || answersQuestion
}

// restOfPaste returns what closes a paste of which n bytes went in, without any more of its text.
func (w Intent) restOfPaste(n int) string {
	end := bytes.LastIndex(w.Data, []byte(pasteEnd))
	switch start := w.Keys.PasteStart; {
	case end < 0 || n >= end+len(pasteEnd): // this write is the Enter after it, or got as far as that
		return ""
	case n < len(start):
		return start[n:] + pasteEnd
	}
	return pasteEnd[max(0, n-end):]
}
