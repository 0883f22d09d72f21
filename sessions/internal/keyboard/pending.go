package keyboard

import (
	"context"
	"strings"

	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
)

// Pending returns the text that stands on the command line, before and after the cursor. It is empty at a password prompt,
// and during a search of the history.
func (k *Keyboard) Pending(at stream.Situation) (before, after string) {
	l := k.line
	if l.Typed == 0 || l.WantsKeys || !at.Is(classify.AtPrompt, classify.InputPrompt) || k.ReadsPassword(at) {
		return "", ""
	}
	before, after, _ = k.stream.EditedLine(at)
	// What was typed is exact, where the screen may have wrapped it, scrolled it or not echoed it.
	if !l.Edited && l.Leftover == NoLeftover && (at.Buried || strings.HasSuffix(stream.Squeeze(l.Text), stream.Squeeze(before))) {
		return l.Text, ""
	}
	if !l.Moved { // so it is a suggestion, or a right-hand prompt
		after = ""
	}
	return before, after
}

// MarkLeftover says that something stands on a command line which must be erased before anything is entered.
func (k *Keyboard) MarkLeftover(kind Leftover) {
	k.line.Leftover, k.line.AtPrompt, k.line.Edited, k.line.Typed = kind, true, true, max(k.line.Typed, 1)
}

// ClosePaste types what is missing of an open paste's end, so that keys are keys again.
func (k *Keyboard) ClosePaste(ctx context.Context, w Intent) error {
	w.Keys, w.Data, w.closesPaste = stream.Keys{Unseen: true}, []byte(k.line.PasteEnd), true
	_, _, err := k.Write(ctx, w)
	return err
}

// Reopened says that the far end has gone and come back. It may be another device, so no secret waits for its prompt.
func (k *Keyboard) Reopened() (droppedSecret bool) {
	k.line, k.replies.queued, k.replies.sent = Line{}, nil, SentReplies{}
	k.entered = entered{}
	k.reopenings++
	staged := k.Unstage()
	if staged != nil {
		staged.Value.Zero()
	}
	return staged != nil
}

// Reopenings counts the calls of Reopened.
func (k *Keyboard) Reopenings() int { return k.reopenings }

// ToldBusy says that the agent has been told that the latest input is still unanswered.
func (k *Keyboard) ToldBusy() { k.toldBusyWith = k.stream.Last() }

// WasToldBusy reports whether ToldBusy has been called since the latest input.
func (k *Keyboard) WasToldBusy() bool { return k.toldBusyWith == k.stream.Last() }

// Share says that somebody else may be typing on the same line, through a multiplexer.
func (k *Keyboard) Share() { k.shared = true }

// SomebodyElsesText returns text that stands on a shared line although we didn't type it. It returns the same text only once.
func (k *Keyboard) SomebodyElsesText(at stream.Situation) string {
	if !k.shared || k.line.Typed > 0 || at.State != classify.AtPrompt || at.Typed == "" || at.Typed == k.toldOfText {
		return ""
	}
	k.toldOfText = at.Typed
	return at.Typed
}
