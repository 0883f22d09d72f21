package keyboard

import (
	"cmp"
	"strings"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/linebreak"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/vt"
)

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	// assumedMaxLine is Linux's limit, which we assume where we can't see the terminal's mode.
	assumedMaxLine = 4095
)

// Key returns what a key sends in the modes that the program has set.
func (k *Keyboard) Key(key vt.Key) stream.Keys {
	keys := stream.Keys{Bytes: string(key.Encode(k.stream.Modes()))}
	switch {
	case keys.Bytes == "\r" && key.Name == "enter":
		keys.Bytes, keys.Submits = k.link.Enter(), true
	case keys.Bytes == "\r" || keys.Bytes == "\n":
		keys.Submits = true
	case keys.Bytes == stream.Interrupt:
		keys.Text, keys.Submits = "^C", true
	case key.Mod&^vt.Shift == 0 && key.Name == "":
		keys.Text = keys.Bytes
	}
	return keys
}

// Verbatim returns text as keys that are sent as they are.
func Verbatim(text string) stream.Keys {
	return stream.Keys{Bytes: text, Text: text, Submits: strings.ContainsAny(text, lineEnders)}
}

// Paste returns text as a bracketed paste. start opens it, unless that is empty.
func Paste(start, text string) (stream.Keys, error) {
	start = cmp.Or(start, pasteStart)
	if strings.Contains(text, pasteEnd) {
		return stream.Keys{}, fault.New(fault.InvalidParams, "input holds the sequence that ends a paste, so the rest would run as keys; remove it")
	}
	return stream.Keys{Bytes: start + linebreak.Unify(text, "\r") + pasteEnd, Text: text, PasteStart: start}, nil
}

// CheckLineLengths refuses text with a line that the terminal's line mode would silently cut.
func (k *Keyboard) CheckLineLengths(text string, at stream.Situation) error {
	if !k.mayBeLineMode(at) {
		return nil
	}
	limit, carried := cmp.Or(k.link.Traits().MaxLine, assumedMaxLine), k.line.Typed
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if carried+len(line) > limit {
			return fault.New(fault.InputTooLarge,
				"a line of %d bytes would be cut, because the terminal's line mode takes %d; send shorter lines, or go through a file",
				carried+len(line), limit)
		}
		carried = 0
	}
	return nil
}

func (k *Keyboard) mayBeLineMode(at stream.Situation) bool {
	takesKeys := k.stream.Modes().BracketedPaste || at.Painted
	switch {
	case at.Facts.Canonical:
		return true
	case at.Facts.Known: // a program that relays to another terminal, as ssh does, hides that one's mode
		return !takesKeys && at.Facts.Relayed() && at.Is(classify.InputPrompt, classify.PasswordPrompt, classify.Running)
	}
	return !takesKeys
}
