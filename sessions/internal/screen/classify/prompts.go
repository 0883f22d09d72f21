package classify

import (
	"path"
	"strings"
	"unicode"
)

var (
	// wrappedHost is a host's name in <> or, when configuring, in [].
	wrappedHost = re(`^` + role + `?(?:<\w[\w.|-]*>|\[[~*]?[A-Za-z][\w./:|-]*\])`)
	statusTag   = terms(`ok, info, warn, warning, error, debug, done, fail, failed, pass, passed, notice, trace, skip, skipped`)
	// typedAfter is a loose prompt with the start of a command.
	typedAfter = re(`^(?:([A-Za-z][\w.-]*(?: ?#|>)) ?|([$#%>❯λ]|=>|[A-Za-z][\w.-]*[$%]) )[A-Za-z./]`)
	// trailingPrompt is the commonest prompt of all, after output that lacked a newline.
	trailingPrompt = re(`(?:I have no name!|[\w.-]+)@[\w.-]+:[~/]\S*[$#]$`)
	// progress is a bar, a percentage, a spinner, an arrow, or dots after an announcement.
	progress = re(`(?:^|[\s(\[:])\d+(?:[.,]\d+)? ?%|[#=.*!█▓░━-]{4,}>?$|[=#]{3,}>? *\]|(?:\.\.\.|…)$|^[\x{2800}-\x{28ff}◐◓◑◒]|\d ?[kKMG]i?B/s|\S [-=]+>$`)
	// toolPrompt is a word and > or #, perhaps with a context between them, or a word in brackets.
	toolPrompt = re(`^(([A-Za-z][A-Za-z_-]+)\d?(?:[ :/(][^<>#]{0,40})?>|([a-z]{3,}) #|\(+([A-Za-z][A-Za-z+-]{2,})\)+` + ends)
)

// clearPrompt recognises a prompt that is learnt or unmistakable, so that nothing typed after it is a question.
func (v *view) clearPrompt() (Verdict, bool) {
	if v.text == "" {
		return Verdict{}, false
	}
	if found, ok := v.first((*view).recall, (*view).namedTool, (*view).strongPrompt, (*view).continuation, (*view).changedMode); ok {
		return found, true
	}
	found, ok := v.Seen.startOf(v.text)
	return found, ok && (len(found.Prompt) > 2 || !endsIn(v.text, askingMarks))
}

func (v *view) strongPrompt() (Verdict, bool) { return strongForms.split(v.text) }

// namedTool recognises the prompt of an interpreter or a client. Its shape is a host's too, but its word is the program's name.
// A word alone in brackets is no host's, and needs only the space after it.
func (v *view) namedTool() (Verdict, bool) {
	m := toolPrompt().FindStringSubmatch(v.text)
	if m == nil {
		return Verdict{}, false
	}
	found := atPrompt(REPL, m[1], v.text)
	if found.Typed == "" && !v.spaced() || v.indented() {
		return Verdict{}, false
	}
	if m[4] != "" {
		return found, found.Typed == ""
	}
	name := strings.ToLower(m[2] + m[3])
	isNamed := func(program string) bool {
		program = strings.ToLower(path.Base(program))
		return !isShell(program) && strings.HasPrefix(program, name) && len(program) <= 2*len(name)+1
	}
	return found, isNamed(v.Facts.Foreground) || isNamed(v.lastProgram())
}

// lastProgram returns the first word of the last command on the screen that was given to a shell.
func (v *view) lastProgram() string {
	for text, y := v.lineAbove(v.top); y >= 0; text, y = v.lineAbove(y) {
		if !strings.ContainsAny(text, "$#%"+promptGlyphs) {
			continue
		}
		if found, ok := v.promptOn(text); ok && found.Kind == Shell {
			program, _, _ := strings.Cut(strings.TrimPrefix(found.Typed, "sudo "), " ")
			return program
		}
	}
	return ""
}

// wrappedPrompt recognises a host's name in angle or square brackets.
func (v *view) wrappedPrompt(host string) (Verdict, bool) {
	found, above := atPrompt(Device, host, v.text), v.justAbove()
	if v.Seen.resembles(found, v.spaced() && found.Typed == "") {
		return found, true
	}
	// Markup has closing tags; log tags are followed by a space.
	markup := strings.Contains(v.text+above, "</") || startsIn(above, "<") && endsIn(above, ">") && above != host
	spaced := strings.HasPrefix(strings.TrimLeft(v.before, " ")[len(host):], " ")
	if markup || spaced || v.indented() || !hasLetter(host) || statusTag.in(strings.ToLower(host)) {
		return Verdict{}, false
	}
	// Tags and the sections of a file mostly have lower-case names, and so have a few hosts.
	if !strings.ContainsFunc(host, func(r rune) bool { return unicode.IsUpper(r) || unicode.IsDigit(r) }) {
		found.Confidence = Weak
		return found, startsIn(host, "<") && found.Typed == "" && len(host) > len("<br>")
	}
	return found, true
}

// promptOn reads any line as a prompt and a command.
func (v *view) promptOn(text string) (Verdict, bool) {
	if found, ok := v.Seen.startOf(text); ok {
		return found, true
	}
	if found, ok := strongForms.split(text); ok {
		return found, true
	}
	if found, ok := looseForms.split(text); ok {
		return found, true
	}
	m := typedAfter().FindStringSubmatch(text)
	if m == nil {
		return Verdict{}, false
	}
	found, ok := looseForms.split(m[1] + m[2])
	if !ok {
		found.Kind = Shell
	}
	return atPrompt(found.Kind, m[1]+m[2], text), true
}

// typedCommand recognises a loose prompt with a command after it, however that command ends.
// Prompt libraries start their questions with > and ❯, so those don't count.
func (v *view) typedCommand() (Verdict, bool) {
	if startsIn(v.text, ">❯") || v.spaced() || !typedAfter.matches(v.text) {
		return Verdict{}, false
	}
	found, ok := v.commandBegun()
	return found, ok && !progress.matches(v.text)
}

// commandBegun reads the line as a loose prompt and a command. Once the session's prompt is known,
// a line that starts with # or % is a comment or a device's complaint.
func (v *view) commandBegun() (Verdict, bool) {
	found, ok := v.promptOn(v.text)
	found.Confidence = Weak
	_, learnt := v.Seen.startOf(v.text)
	remark := v.Seen.Any() && !learnt && (startsIn(v.text, "#%") || v.indented())
	return found, ok && !remark
}

// loosePrompt recognises a prompt by its outline, once questions have been ruled out.
func (v *view) loosePrompt() (Verdict, bool) {
	text := v.text
	if found, ok := v.recallSign(); ok && !progress.matches(text) {
		return found, true
	}
	if prompt := trailingPrompt().FindString(text); prompt != "" {
		return atPrompt(Shell, prompt, prompt), true
	}
	if host := wrappedHost().FindString(text); host != "" {
		return v.wrappedPrompt(host)
	}
	if progress.matches(text) && (!v.spaced() || !endsIn(text, "$"+promptGlyphs)) {
		return Verdict{}, false
	}
	if found, ok := looseForms.split(text); ok {
		switch {
		case found.Kind == Device && endsIn(text, "#") && v.spaced() && isShell(v.Facts.Foreground):
			found.Kind = Shell
		case found.Kind == Generic && !v.spaced() && hasLetter(text):
			found.Kind = Device
		case text == ">>":
			found.Continuation = v.follows(Shell)
		case text == "ok" || !v.spaced() && found.Kind != Device:
			found.Confidence = Weak
		}
		// Output is indented, and has several words before a sign, far more often than a prompt.
		if v.indented() || strings.HasSuffix(v.before, "  ") || !v.spaced() && strings.Contains(text, " ") {
			found.Confidence = Weak
		}
		return found, true
	}
	if endsIn(text, promptGlyphs) && v.spaced() && len(strings.Fields(text)) <= 8 {
		return atPrompt(Shell, text, text), true
	}
	if v.repeatsSign() {
		found := atPrompt(Generic, text, text)
		found.Confidence = Weak
		return found, true
	}
	return Verdict{}, false
}

// repeatsSign reports whether the line is a short sign, such as "." or "* ", that was given a command further up
// or stands as a prompt does, before one space.
func (v *view) repeatsSign() bool {
	if len(v.text) > 4 || strings.ContainsFunc(v.text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) || v.Screen.CursorHidden {
		return false
	}
	if v.before == v.text+" " && !endsIn(v.text, `|/\-.:?`) {
		return true
	}
	for y := range v.top {
		if rest, ok := strings.CutPrefix(v.row(y), v.before); ok && unicode.IsLetter(firstRune(rest)) {
			return true
		}
	}
	return false
}
