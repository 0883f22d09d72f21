package typist

import (
	"strings"
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/vt"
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
	screen := t.Stream.Screen()
	if !onPrompt && at.State == classify.AtPrompt {
		above, found := rowsAbove(screen, at.Prompt)
		before, visible = above+before, found && at.Own && !at.Buried && !strings.Contains(above, "\n")
	}
	var below string
	if line.Moved || after != "" {
		below = rowsBelow(screen)
	}
	readings = []reading{{before, after + below}}
	if !line.Moved && after != "" { // it is more likely a suggestion, which a list of completions may follow
		readings = []reading{{before: before}, {before, after}}
	}
	answered := t.lastKeyAnswered() || at.Facts.Activity == link.Reading
	goesOnBelow := strings.Contains(below, "\n") || below != "" && !line.Moved
	return readings, visible && answered && !goesOnBelow && !isScrolled(before, at)
}

// rowsAbove returns what stands between the nearest prompt above and the cursor's line.
func rowsAbove(screen *vt.Screen, prompt string) (text string, found bool) {
	y := screen.CursorRow - 1
	for y >= 0 && screen.Lines[y].Wrapped { // these are part of the cursor's line
		y--
	}
	for ; y >= 0; y-- {
		text = screen.Lines[y].Text + rowEnd(screen, y) + text
		if typed, found := strings.CutPrefix(text, prompt); found {
			return strings.TrimLeft(typed, " "), true
		}
	}
	return "", false
}

// rowsBelow returns what follows the cursor's row, up to an empty one.
func rowsBelow(screen *vt.Screen) string {
	var text strings.Builder
	for y := screen.CursorRow + 1; y < len(screen.Lines) && screen.Lines[y].String() != ""; y++ {
		text.WriteString(rowEnd(screen, y-1) + screen.Lines[y].Text)
	}
	return text.String()
}

// rowEnd returns what joins a row's text to the next. zsh breaks a long line by itself, so a full row runs on too.
func rowEnd(screen *vt.Screen, y int) string {
	if room := screen.Cols - vt.Width(screen.Lines[y].Text); screen.Lines[y].Wrapped || room <= 0 {
		return strings.Repeat(" ", max(room, 0))
	}
	return "\n"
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
