package typist

import (
	"strings"

	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/vt"
)

// PersonKey sends a key that a person has pressed.
func (t *Typist) PersonKey(key vt.Key) error {
	at := t.AwaitQuickLook()
	return t.pressAny(t.Keyboard.Key(key), at)
}

// PersonMouse sends a person's click. One that the program has no use for is no fault.
func (t *Typist) PersonMouse(event vt.Mouse) error {
	at := t.AwaitQuickLook()
	report, _ := event.Encode(t.Stream.Modes())
	return t.pressAny(stream.Keys{Bytes: string(report), Binary: true}, at)
}

// PersonPaste sends what a person has pasted.
func (t *Typist) PersonPaste(text string) (err error) {
	at := t.AwaitQuickLook()
	var keys stream.Keys
	if t.Stream.Modes().BracketedPaste {
		keys, err = keyboard.Paste("", text)
	} else {
		keys = keyboard.Verbatim(strings.NewReplacer("\r\n", t.Link.Enter(), "\n", t.Link.Enter()).Replace(text))
		err = t.Keyboard.CheckLineLengths(keys.Text, at)
	}
	if err != nil {
		return err
	}
	return t.pressAny(keys, at)
}

// pressAny is press for keys that may be none.
func (t *Typist) pressAny(keys stream.Keys, at stream.Situation) error {
	if keys.Bytes == "" {
		return nil
	}
	return t.press(keys, at)
}
