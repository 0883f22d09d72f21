package classify

import "strings"

// openCommand is a shell command that can't end on its line.
var openCommand = re("<<|[\\\\|({]$|&&$|^(?:if|for|while|until|case|select|function)\\b|^[^'\"`]*(?:(?:'[^']*'|\"[^\"]*\")[^'\"`]*)*(?:'[^']*|\"[^\"]*|`[^`]*)$")

// continuation recognises a prompt for the rest of a command.
func (v *view) continuation() (Verdict, bool) {
	// Dots and arrows also open lines of output, which don't stop after exactly one space.
	found, ok := continuations.split(v.text)
	ok = ok && (found.Typed == "" && v.spaced() || found.Typed != "" && v.follows(found.Kind))
	if !ok && (v.text == ">" || strings.HasPrefix(v.text, "> ")) && v.commandIsOpen() {
		found, ok = atPrompt(Shell, ">", v.text), true
	}
	found.Continuation = true
	return found, ok
}

// continuesInput reports whether a continuation prompt stands where one is due: under a line typed to something that has them.
func (v *view) continuesInput(found Verdict) bool {
	if !v.Seen.Any() || v.Seen.lastKind() == Device {
		return false
	}
	above := v.justAbove()
	_, typed := v.promptOn(above)
	return found.Kind == Shell || typed || above == "" || continuations.matches(above)
}

// follows reports whether the line above is an input to a program of this kind.
func (v *view) follows(kind Kind) bool {
	above := v.justAbove()
	if _, ok := continuations.split(above); ok {
		return true
	}
	found, ok := v.promptOn(above)
	return ok && found.Kind == kind
}

// commandIsOpen reports whether the lines above are an unfinished shell command and its "> " lines.
func (v *view) commandIsOpen() bool {
	text, y := v.lineAbove(v.top)
	for text == ">" || strings.HasPrefix(text, "> ") {
		if text, y = v.lineAbove(y); y < 0 {
			return v.Screen.Scrolled > 0 && v.Seen.lastKind() == Shell
		}
	}
	found, ok := v.promptOn(text)
	return ok && found.Kind == Shell && openCommand.matches(found.Typed)
}
