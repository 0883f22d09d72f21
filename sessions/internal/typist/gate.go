package typist

import (
	"strings"
	"unicode"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/stream"
)

// pass asks the gate whether a line may be typed, and says where the terminal stands after that.
func (t *Typist) pass(line int, text string, at stream.Situation) (stream.Situation, error) {
	return t.passEntry(gate.Entry{Line: line, Text: text}, at)
}

func (t *Typist) passEntry(entry gate.Entry, at stream.Situation) (stream.Situation, error) {
	if t.Gate == nil {
		return at, nil
	}
	if err := t.replyObstacle(at); err != nil { // keys that are held back may be a password, and must not be recorded
		return at, err
	}
	entry.Answer = t.reply != nil
	entry.Hidden, entry.State, entry.Prompt = t.MayHoldPassword && t.Keyboard.ReadsPassword(at), string(at.State), at.LastPrompt()
	moved, err := t.awaitUnlocked(func() error { return t.Gate(t.ctx, entry) })
	switch {
	case t.ctx.Err() != nil:
		return at, t.stopped()
	case err != nil:
		return at, t.failure(err)
	case !moved:
		return at, nil
	}
	now := t.AwaitQuickLook()
	if err := t.replyObstacle(now); err != nil {
		return now, err
	}
	// An answer must not fall to whatever has come after its question.
	if at.Asks() && !t.stops && !sameQuestion(at, now) {
		return now, t.failure(fault.New(fault.WriteFailed, "the terminal moved on from %q while line %d waited to be let through, so that was not typed",
			at.LastPrompt(), entry.Line))
	}
	return now, nil
}

// sameQuestion allows for a countdown in the question, and for an echo after it.
func sameQuestion(before, now stream.Situation) bool {
	words := func(prompt string) string {
		return strings.Join(strings.FieldsFunc(prompt, func(r rune) bool { return unicode.IsDigit(r) || unicode.IsSpace(r) }), " ")
	}
	// In "Delete file1?" the number is no countdown.
	counts := !strings.Contains(before.Prompt, "?") && words(now.Prompt) == words(before.Prompt)
	return now.State == before.State && (strings.HasPrefix(now.Prompt, before.Prompt) || counts)
}
