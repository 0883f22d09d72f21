package keyboard

import (
	"bytes"

	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
)

const (
	// lineEnders are the bytes after which nothing stands on the line: Enter in either form, and ctrl+c.
	lineEnders = "\r\n" + stream.Interrupt
	eraseLine  = "\x15"
)

// Line is what has been typed and not yet entered. Only bytes that went in advance it.
type Line struct {
	// Typed counts the bytes since the last Enter.
	Typed int
	// PartOfPassword is set if some of them went to a password prompt.
	PartOfPassword bool
	// PersonTyped is set from a person's key until the agent's next line.
	PersonTyped bool
}

// after returns the line once the first n bytes of a write have gone in.
func (l Line) after(w Intent, n int) Line {
	wentIn, endsLine := w.Data[:n], w.endsLine(n)
	if endsLine {
		l.Typed = 0
	}
	if w.goesOnLine() {
		l.Typed += n - 1 - bytes.LastIndexAny(wentIn, lineEnders)
	}
	switch {
	case endsLine, string(wentIn) == eraseLine, w.At.State == classify.AtPrompt:
		l.PartOfPassword = false
	case w.Source == Secret, w.At.State == classify.PasswordPrompt && w.Keys.Text != "":
		l.PartOfPassword = true
	}
	l.PersonTyped = l.PersonTyped || w.Source == Person
	return l
}

// endsLine reports whether the first n bytes of a write enter or abandon a line. A line break inside a paste doesn't.
func (w Intent) endsLine(n int) bool {
	whole := n == len(w.Data) && !w.More
	return w.Keys.Submits && (whole || !w.Keys.Pasted && bytes.ContainsAny(w.Data[:n], lineEnders))
}

// goesOnLine reports whether the keys collect on a line. Elsewhere a program acts on each as it comes.
func (w Intent) goesOnLine() bool {
	answersTypedMenu := w.At.State == classify.Menu && !w.At.Painted && w.Keys.Text != "" && !w.Keys.Submits
	return w.At.Is(classify.AtPrompt, classify.Running) || w.At.Facts.Canonical || answersTypedMenu
}
