package typist

import (
	"strings"
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
)

// reading is one account of what stands on the line, around the cursor.
type reading struct{ before, after string }

// awaitLineShown waits for the screen to show what earlier keys have made of the line, unless those keys say it.
func (t *Typist) awaitLineShown(at stream.Situation) stream.Situation {
	line := t.Keyboard.Line()
	if line.Typed == 0 || at.State != classify.AtPrompt && !t.Stream.ShellReady() {
		return at
	}
	start, pace := time.Now(), t.Link.Pace()
	t.awaitKeysTaken(func() bool {
		before, _, _ := t.Stream.EditedLine(at)
		return !line.Edited && stream.Squeeze(before) == stream.Squeeze(line.Text) ||
			t.lastKeyAnswered() && t.Stream.Quiet(time.Now()) >= settle.LongQuiet+pace.RoundTrip
	})
	t.extend(time.Since(start))
	return t.AwaitQuickLook()
}

func (t *Typist) lastKeyAnswered() bool { return t.Stream.End() > t.Stream.Last().LastKey }

// readLine returns each credible account of the line, the likeliest first. sure is false if none may be right.
func (t *Typist) readLine(at stream.Situation) (readings []reading, sure bool) {
	line := t.Keyboard.Line()
	before, after, onPrompt := t.Stream.EditedLine(at)
	visible := onPrompt && at.State == classify.AtPrompt && !at.Buried
	shows := func(typed string) bool {
		withPrompt, _ := classify.CursorLine(t.Stream.Screen())
		return strings.HasSuffix(stream.Squeeze(withPrompt), stream.Squeeze(typed))
	}
	switch {
	case line.Typed == 0 && t.Keyboard.LooseText() != "" && shows(t.Keyboard.LooseText()):
		return []reading{{before: t.Keyboard.LooseText()}}, true
	case !line.Edited:
		readings = []reading{{before: line.Text}}
		if visible && stream.Squeeze(before) != stream.Squeeze(line.Text) && !isScrolled(before, at) {
			readings = append(readings, reading{before: before}) // the program has put text there, or taken ours
		} else if !visible && !shows(line.Text) {
			readings = append(readings, reading{})
		}
		return readings, true
	case line.WantsKeys: // a search of the history shows its match after a colon
		_, match, _ := strings.Cut(before+after, ": ")
		return []reading{{before: match}}, false
	}
	readings = []reading{{before, after}}
	if !line.Moved && after != "" { // it is more likely a suggestion
		readings = append([]reading{{before: before}}, readings...)
	}
	screen := t.Stream.Screen()
	goesOnBelow := (line.Moved || after != "") && screen.CursorRow+1 < len(screen.Lines) && screen.Lines[screen.CursorRow+1].String() != ""
	answered := t.lastKeyAnswered() || at.Facts.Activity == link.Reading
	return readings, visible && answered && !goesOnBelow && !isScrolled(before, at)
}

// isScrolled reports whether a device shows only the end of a long line.
func isScrolled(shown string, at stream.Situation) bool {
	return at.Kind != classify.Shell && (strings.HasPrefix(shown, "$") || strings.HasPrefix(shown, "<"))
}

// holdsText reports whether Enter might find something on the line.
func (t *Typist) holdsText(at stream.Situation) bool {
	if t.Keyboard.Ended() || t.Keyboard.Line().Under(at) || at.Painted && at.State != classify.AtPrompt || at.Is(classify.Pager, classify.PasswordPrompt) {
		return false
	}
	readings, _ := t.readLine(at)
	return t.Keyboard.Line().Typed > 0 || readings[len(readings)-1].before != ""
}
