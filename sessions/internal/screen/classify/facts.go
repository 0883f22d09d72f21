package classify

import (
	"slices"
	"strings"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/vt"
)

// isPlainShell reports whether a shell may prompt without a line editor.
func isPlainShell(name string) bool {
	return slices.Contains([]string{"sh", "dash", "ash", "ksh", "ksh93", "mksh", "busybox", "csh"}, strings.TrimPrefix(name, "-"))
}

func isShell(name string) bool {
	return isPlainShell(name) || slices.Contains([]string{"bash", "zsh", "fish", "tcsh", "pwsh", "nu", "elvish", "xonsh"}, strings.TrimPrefix(name, "-"))
}

// weigh corrects what the screen suggests by what the kernel knows. A clear prompt is learnt or unmistakable.
func (v *view) weigh(found Verdict, isClear bool) Verdict {
	f := v.Facts
	reading := f.Activity == link.Reading
	signOnly := found.State == AtPrompt && found.Typed == "" && (endsIn(found.Prompt, "$#%") || found.Prompt == ">" && isPlainShell(f.Foreground))
	commandPrompt := found.State == AtPrompt && (isClear || signOnly || found.Confidence == Known || found.Buried)
	if f.Known && f.Canonical && !f.Echo && !commandPrompt {
		if hidden, ok := v.hiddenInput(found); ok {
			return hidden
		}
	}
	switch {
	case f.Known && f.Canonical && f.Echo && f.Activity == link.Unknown:
		// Nothing says that the program is reading, and one that wanted a secret would hide it.
		if found.State == PasswordPrompt {
			found.State, found.Confidence = InputPrompt, Weak
		} else if found.State == AtPrompt && found.Confidence != Known {
			found.Confidence = Weak
		}
	case !reading:
	case found.State == AtPrompt && f.Canonical && !commandPrompt && !isPlainShell(f.Foreground):
		return Verdict{State: InputPrompt, Prompt: v.text, Confidence: Likely}
	case found.State == Running || found.State == Unknown:
		return v.unrecognisedRead()
	default:
		found.Confidence = max(found.Confidence, Likely)
	}
	if found.State == AtPrompt && found.Kind != REPL && isShell(f.Foreground) {
		found.Kind = Shell
	}
	return found
}

// hiddenInput judges a line that is read without echo, which is how secrets are read.
func (v *view) hiddenInput(found Verdict) (Verdict, bool) {
	secret := Verdict{State: PasswordPrompt, Prompt: v.text, Confidence: Likely}
	lower := strings.ToLower(v.text)
	switch {
	case found.State == PasswordPrompt:
		return found, true
	case v.text == "":
		secret.Prompt = v.justAbove()
		_, command := v.promptOn(secret.Prompt)
		// Without the kernel's word, the question above may have just been answered.
		if v.Facts.Activity != link.Reading {
			secret.Confidence = Weak
		}
		return secret, !command && labelsSecret(secret.Prompt)
	case asksYesNo(lower), asksForKey(lower), found.State == Pager, userName.in(lower) && !secretWords.in(lower) && len(strings.Fields(lower)) <= 3:
		return found, false
	case found.State == Running && v.Facts.Activity != link.Reading:
		return found, false // progress, with echo off to keep it tidy
	}
	return secret, true
}

// unrecognisedRead names the state of a program that is reading after text of no known form.
func (v *view) unrecognisedRead() Verdict {
	const shortPrompt = 40
	f := v.Facts
	short := vt.Width(v.text) <= shortPrompt && len(strings.Fields(v.text)) <= 3 && !endsIn(v.text, ".!…")
	switch {
	case v.text == "":
		above := v.justAbove()
		if _, command := v.promptOn(above); !command && asksYesNo(strings.ToLower(above)) && endsIn(above, askingMarks+"])") {
			return Verdict{State: Confirmation, Prompt: above, Confidence: Likely}
		}
	case !f.Canonical && isShell(f.Foreground) && (short || v.Screen.BracketedPaste || v.spaced()):
		return atPrompt(Shell, v.text, v.text)
	case !f.Canonical && short:
		return atPrompt(Generic, v.text, v.text)
	}
	return Verdict{State: InputPrompt, Prompt: v.text, Confidence: Likely}
}
