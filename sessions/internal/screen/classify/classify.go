package classify

import (
	"strings"

	"pty-mcp/sessions/internal/link"
)

// rule recognises one kind of screen.
type rule func(*view) (Verdict, bool)

// Classify is a pure function of its input.
func Classify(in Input) Verdict {
	v := newView(in)
	found := v.classify()
	found.Pause = v.pauses(found)
	return found
}

func (v *view) classify() Verdict {
	in := v.Input
	if !in.Screen.AltScreen && !in.Facts.Busy() {
		// On the main screen a prompt at the cursor means that whatever drew there has left.
		if found, ok := v.clearPrompt(); ok && (v.after == "" || !in.Screen.CursorHidden) {
			if under, ok := v.buriedOn(found); ok {
				found = under
			}
			return v.weigh(v.complete(found), true)
		}
	}
	if v.drawn() {
		found := v.complete(v.fullScreen())
		if found.State == PasswordPrompt && in.Facts.Busy() {
			found = Verdict{State: Fullscreen, Confidence: Likely}
		}
		// Full-screen programs read keys, so a hidden line is being read by something that runs on a screen left behind.
		if f := in.Facts; found.State == InputPrompt && f.Canonical && f.Activity == link.Reading {
			found = v.weigh(found, false)
		}
		found.Painted = in.Screen.AltScreen || found.State != AtPrompt
		return found
	}
	if in.Facts.Busy() {
		return Verdict{State: Running}
	}
	if found, ok := v.commandLine(); ok {
		return found
	}
	return v.weigh(v.complete(v.scrolling()), false)
}

// scrolling classifies a screen of ordinary lines that doesn't end in a clear prompt.
func (v *view) scrolling() Verdict {
	if v.text == "" {
		if found, ok := v.first((*view).pager, (*view).buried, (*view).drawnField, (*view).menu, (*view).parkedQuestion, (*view).keyPressAbove); ok {
			return found
		}
		return Verdict{State: Running}
	}
	// Questions that say what they want come before menus, since a list above them is only their context.
	if found, ok := v.first((*view).buried, (*view).pager, (*view).logging, (*view).typedCommand, (*view).plainConfirmation,
		(*view).visibleSecret, (*view).menu, (*view).secret, (*view).confirmation,
		(*view).parkedQuestion, (*view).devicePrompt, (*view).question, (*view).loosePrompt, (*view).openSign); ok {
		return found
	}
	if progress.matches(v.text) {
		return Verdict{State: Running}
	}
	if found, ok := v.commandBegun(); ok {
		return found
	}
	if found, ok := v.answerBegun(); ok {
		return found
	}
	return Verdict{State: Unknown, Prompt: v.text}
}

func (v *view) first(rules ...rule) (Verdict, bool) {
	for _, r := range rules {
		if found, ok := r(v); ok {
			return found, true
		}
	}
	return Verdict{}, false
}

// plainConfirmation leaves out requests for a key, which menus also make in their help.
func (v *view) plainConfirmation() (Verdict, bool) {
	found, ok := v.confirmation()
	return found, ok && asksYesNo(strings.ToLower(found.Prompt))
}

// visibleSecret leaves out the rows of a list, on which a library may leave its hidden cursor.
func (v *view) visibleSecret() (Verdict, bool) {
	if v.Screen.CursorHidden || v.rowsBelow() > 0 {
		return Verdict{}, false
	}
	return v.secret()
}

// devicePrompt catches the boot loaders whose prompts end in a colon, as questions do.
func (v *view) devicePrompt() (Verdict, bool) {
	if !endsIn(v.text, ":") {
		return Verdict{}, false
	}
	return looseForms.split(v.text)
}

// buriedOn tells a log entry on a prompt's line from a typed command.
func (v *view) buriedOn(found Verdict) (Verdict, bool) {
	if found.Typed == "" {
		return Verdict{}, false
	}
	return v.buried()
}

// complete fills in what a command prompt's surroundings and the session's history add.
func (v *view) complete(found Verdict) Verdict {
	if found.State != AtPrompt {
		return found
	}
	if found.Buried {
		return found
	}
	found.Above = v.linesAbove(found)
	return v.recognise(found)
}
