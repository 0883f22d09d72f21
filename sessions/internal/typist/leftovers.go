package typist

import (
	"fmt"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/linebreak"
	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
)

const maxQuoted = 200

// awaitOwnLine makes sure that the line holds nothing but what the agent has left there, and says where the terminal stands.
// It discards the rest. If that is text which the agent may count on, it also refuses the input.
func (t *Typist) awaitOwnLine(isCommand bool) (stream.Situation, error) {
	at, err := t.awaitKeyboard()
	if last := t.Stream.Last(); err == nil && isCommand && last.Submits && !last.Settled && !at.Own {
		at = t.awaitPlace()
	}
	if err == nil {
		at, err = t.clearLateProbe(at)
	}
	switch line := t.Keyboard.Line(); {
	case err != nil || line.Under(at):
		return at, err
	case line.Leftover != keyboard.NoLeftover:
		at, err = t.discardLeftover(at)
	case line.Escape && isCommand && at.State == classify.AtPrompt:
		at, err = t.discardInvisible("Escape", at, t.eraser(at))
	default:
		at, err = t.discardUnreadReply(at)
	}
	if err != nil {
		return at, err
	}
	if text := t.Keyboard.SomebodyElsesText(at); text != "" {
		return at, fault.New(fault.NotAtPrompt, "somebody else has typed %q on this line, in a tmux or screen that you share with them, so nothing was typed; "+
			"open a window of your own, or send again to add to it", runes.Last(text, maxQuoted))
	}
	before, after := t.Keyboard.Pending(at)
	t.pending = before+after != ""
	return at, nil
}

// awaitLaterLine is awaitOwnLine between the lines of one input, where only a reply can have come in between.
func (t *Typist) awaitLaterLine(isLater bool, at stream.Situation) (_ stream.Situation, err error) {
	if isLater {
		if at, err = t.discardUnreadReply(at); err != nil {
			err = t.failure(err)
		}
	}
	return at, err
}

// awaitLineForKey is awaitOwnLine for a single key.
func (t *Typist) awaitLineForKey(key stream.Keys) (stream.Situation, error) {
	at, err := t.awaitKeyboard()
	line := t.Keyboard.Line()
	switch {
	case err != nil:
	case key.Bytes == stream.Interrupt && line.PasteEnd != "": // inside a paste it would be text
		return t.closePaste(at)
	case key.Bytes == stream.Interrupt, t.Place.DuringAnotherTurn(): // the line is that input's, which may not be done with it
	case key.Bytes == keyboard.EraseLine && line.Leftover != keyboard.CutPaste:
	case line.Leftover != keyboard.NoLeftover || key.Submits:
		return t.awaitOwnLine(false)
	default: // after this key, the screen may no longer tell a reply from the agent's text
		return t.discardUnreadReply(at)
	}
	return at, err
}

// discardLeftover takes a line or a paste that was cut off away, and then refuses the input. It may have been meant as
// the rest of that, which must not run by itself.
func (t *Typist) discardLeftover(at stream.Situation) (_ stream.Situation, err error) {
	line := t.Keyboard.Line()
	if line.PasteEnd != "" {
		if at, err = t.closePaste(at); err != nil {
			return at, err
		}
	}
	before, after := t.Keyboard.Pending(at)
	what := "the start of an earlier input, which was cut off," + inBrackets(runes.Last(before+after, maxQuoted))
	switch {
	case line.Leftover == keyboard.CutPaste && line.AtPrompt: // ctrl+u may take only its last line
		at, err = t.erase(stream.Interrupt, at)
	case line.AtPrompt || at.Facts.Canonical || at.Is(classify.InputPrompt, classify.PasswordPrompt) && !at.Painted:
		at, err = t.eraseLine(at)
	default:
		t.Keyboard.LineTaken()
		return at, fault.New(fault.NotAtPrompt, "%s has reached the program, so nothing was typed; look at the screen, undo it if need be, and send again", what)
	}
	if err != nil || line.Leftover == keyboard.Unwanted {
		return at, err
	}
	return at, fault.New(fault.NotAtPrompt, "%s stood on the line. It has been discarded, and nothing was typed; send the whole line again", what)
}

// discardInvisible takes away something that the agent didn't mean for the line. Its own text goes too, so it must be told of that.
func (t *Typist) discardInvisible(what string, at stream.Situation, erasers ...string) (_ stream.Situation, err error) {
	line := t.Keyboard.Line()
	own := line.Text
	if line.Edited && !line.OnlyEscape() {
		before, after := t.Keyboard.Pending(at)
		own = before + after
	}
	for _, keys := range erasers {
		// Should this be cut short, the next input must finish it.
		if own == "" {
			t.Keyboard.MarkLeftover(keyboard.Unwanted)
		} else {
			t.Keyboard.MarkLeftover(keyboard.CutLine)
		}
		if at, err = t.erase(keys, at); err != nil {
			return at, err
		}
	}
	if stillShows(at) { // the person may have bound those keys to something else
		t.Keyboard.MarkLeftover(keyboard.Unwanted)
		if at, err = t.eraseLine(at); err != nil {
			return at, err
		}
	}
	t.Keyboard.LineTaken()
	if own != "" {
		err = fault.New(fault.NotAtPrompt, "%s had joined %q on the line. Both have been discarded, and nothing was typed; send the whole line again",
			what, runes.Last(own, maxQuoted))
	}
	return at, err
}

// discardUnreadReply clears the line if our answer to a query has landed on it. That happens when a file with a query in
// it is printed, or a program asks and ends without reading.
func (t *Typist) discardUnreadReply(at stream.Situation) (stream.Situation, error) {
	mayBeOnLine := func() bool {
		return at.State == classify.AtPrompt || !at.Painted && at.Is(classify.InputPrompt, classify.Running, classify.Unknown)
	}
	if t.Stream.Editor(at).Queries { // a line that passed the reply would leave it to the command
		t.awaitQuiet(t.Link.Pace().Gap)
	}
	if t.Keyboard.SentReplies().Text == "" && !t.Keyboard.Replying() || !mayBeOnLine() {
		return at, nil
	}
	pace := t.Link.Pace()
	t.allow(settle.LongQuiet + pace.RoundTrip)
	hadTime := t.await(settle.LongQuiet+pace.RoundTrip, func(now time.Time) monitor.Pause { // for its echo, which may be on the way
		left := 2*pace.Gap + pace.RoundTrip - now.Sub(t.Keyboard.SentReplies().At)
		return monitor.Pause{Done: left <= 0 && !t.Keyboard.Replying() && !t.Link.Kernel.Untaken(), Limit: pace.Gap}
	})
	t.allowLeastTime()
	at = t.AwaitQuickLook()
	replies, line := t.Keyboard.SentReplies(), t.Keyboard.Line()
	shown, _, _ := t.Stream.EditedLine(at)
	extra := strings.TrimSpace(strings.Replace(shown, line.Text, "", 1))
	onLine := at.State == classify.AtPrompt && extra != "" && (!line.Edited || line.OnlyEscape()) && isSubsequence(strings.ReplaceAll(extra, "^[", "\x1b"), replies.Text)
	// The terminal's driver echoes it only while no program is reading keys.
	echoed := len(replies.Text) > 1 && t.Stream.Count(replies.Offset, "^["+replies.Text[1:min(len(replies.Text), 3)]) > 0
	if at.State == classify.AtPrompt && hadTime || echoed { // otherwise it may yet show
		t.Keyboard.ForgetReplies()
	}
	if !onLine && !echoed || !mayBeOnLine() {
		return at, nil
	}
	erasers := []string{t.eraser(at)}
	if at.Kind == classify.Shell && erasers[0] != keyboard.EraseLine && (at.Marked || t.Stream.Modes().BracketedPaste) && !at.Continuation {
		// In vi mode the reply may have opened a search. One ctrl+c won't do, since it passes keys that are still being decoded.
		erasers = []string{stream.Interrupt, erasers[0]}
	}
	return t.discardInvisible("the terminal's answer to a query", at, erasers...)
}

// isSubsequence reports whether an editor could have made part by dropping some of whole.
func isSubsequence(part, whole string) bool {
	for _, r := range part {
		_, rest, found := strings.Cut(whole, string(r))
		if !found {
			return false
		}
		whole = rest
	}
	return true
}

// warnOfWholeLine tells the agent what is about to run, if text that it left earlier is part of that.
func (t *Typist) warnOfWholeLine(added string, at stream.Situation) {
	if before, after := t.Keyboard.Pending(at); t.pending && before+after != "" {
		added, _, _ = strings.Cut(linebreak.Unify(added, "\n"), "\n")
		t.warnOfLine(before + added + after)
	}
	t.pending = false
}

func (t *Typist) warnOfLine(line string) {
	t.pending = false
	t.warn(fmt.Sprintf("text was already on the line, so the line that ran is %q", runes.First(line, stream.MaxPrompt)))
}

// refusePersonsText refuses the agent's first line after a person has left part of one.
func (t *Typist) refusePersonsText() (stream.Situation, error) {
	t.Keyboard.LeftoverTold()
	at, what := t.awaitBriefly(settle.LongQuiet), "some text" // its echo may be on the way
	t.allowLeastTime()
	switch {
	case at.State == classify.AtPrompt && at.Typed != "":
		what = fmt.Sprintf("%q", runes.Last(at.Typed, stream.MaxPrompt))
	case at.State == classify.AtPrompt || at.Painted || t.Keyboard.Line().Typed == 0:
		return at, nil
	case at.State != classify.PasswordPrompt && (at.Facts.Echo || !at.Facts.Known):
		screen := t.Stream.Screen()
		what = fmt.Sprintf("text in %q", screen.Lines[screen.CursorRow].String())
	}
	// It is not retryable: repeating the call blindly would run the two together.
	return at, &fault.Error{Code: fault.HumanInControl, Message: "a person left " + what + " typed but not entered, so nothing was typed; " +
		"clear it with send_control ctrl+u or ctrl+c, or send again to add to it"}
}
