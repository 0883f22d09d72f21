package classify

import (
	"bytes"
	"strings"
	"unicode"

	"pty-mcp/vt"
)

// IsLog reports whether a text starts as an entry of a console's log does.
func IsLog(text string) bool { return stamp.matches(strings.TrimLeft(text, " \t\r\n\x00")) }

// OnlyLog reports whether the whole screen is log entries, so that a prompt may have scrolled away.
func OnlyLog(screen *vt.Screen) bool {
	v := newView(Input{Screen: screen})
	if screen.AltScreen || v.rowsBelow() > 0 {
		return false
	}
	entries, wraps := 0, false
	for text, y := v.lineAbove(screen.CursorRow + 1); y >= 0; text, y = v.lineAbove(y) {
		switch {
		case v.isEntry(text):
			entries++
			wraps = wraps || screen.Lines[y].Wrapped
		case y == v.top && v.endsInCutStamp(), v.continuesEntry(y) && !markers.matches(strings.ToLower(text)):
		case y == 0 && screen.Scrolled > 0 && wraps: // the end of an entry whose start has scrolled away
			_, isPrompt := v.promptOn(text)
			_, asks := v.rewound(text, y, true).waiting()
			return !isPrompt && !asks
		default:
			return false
		}
	}
	return entries > 0
}

// isEntry is IsLog, but for shell prompts that start with the time.
func (v *view) isEntry(text string) bool {
	if !stamp.matches(text) && !stamp.matches(text+" ") {
		return false
	}
	return !startsIn(text, "[") || !strings.Contains(text, "@") || !strongForms.matches(text)
}

// continuesEntry reports whether the line on a row is indented under a log entry.
func (v *view) continuesEntry(y int) bool {
	for ; startsIn(v.row(y), " ") && v.row(y-1) != ""; y-- {
		if above, _ := v.lineAbove(y); v.isEntry(above) {
			return true
		}
	}
	return false
}

// endsInCutStamp reports whether the cursor's line is the start of a stamp, and not a prompt as short as one.
func (v *view) endsInCutStamp() bool {
	if v.text == "" || !cutStamp.matches(v.before) {
		return false
	}
	found, isPrompt := v.loosePrompt()
	return !isPrompt || found.Confidence == Weak && v.spaced() || !v.spaced() && v.text != v.justAbove()
}

// logging recognises a log entry that is still being written, so that its colons and signs ask nothing.
func (v *view) logging() (Verdict, bool) {
	return Verdict{State: Running}, v.isEntry(v.text) && !v.asksAfterStamp()
}

// asksAfterStamp reports whether the cursor's line is a question from a program that stamps all that it prints.
func (v *view) asksAfterStamp() bool {
	lower := strings.ToLower(v.text)
	if asksYesNo(lower) && endsIn(lower, askingMarks+"])") || asksForKey(lower) {
		return true
	}
	if !v.spaced() || !endsIn(lower, askingMarks) {
		return false
	}
	message := strings.TrimLeft(v.text[len(stamp().FindString(v.text)):], " :")
	_, isSecret := secretQuestion(message)
	return instructs(lower) || endsIn(lower, "?") || isSecret && !strings.Contains(message, ": ")
}

// buried finds a prompt, a question or a pager's marker that nothing but log entries have followed.
// A screen can't show whether a hidden answer was given there: the caller knows that, by Line.
func (v *view) buried() (Verdict, bool) {
	if v.after != "" {
		return Verdict{}, false
	}
	text, y := strings.TrimLeft(v.before, " "), v.top
	entries, cut := 0, false
	switch {
	case v.text == "":
		text, y = v.lineAbove(y)
	case v.isEntry(v.text):
		if v.asksAfterStamp() {
			return Verdict{}, false
		}
	case v.endsInCutStamp():
		cut = true
		text, y = v.lineAbove(y)
	}
	for ; y >= 0; text, y = v.lineAbove(y) {
		if v.isEntry(text) {
			entries++
			continue
		}
		found, ok := v.beforeStamp(text, y)
		if !ok && (entries > 0 || cut) {
			found, ok = v.aboveLog(text, y)
			if entries == 0 && !tellsStamp(v.text) {
				found.Confidence = Weak
			}
		}
		if ok {
			found.Buried, found.Line = true, v.Screen.Scrolled+int64(y)
			return found, true
		}
		if y == v.top && v.text != "" || !v.continuesEntry(y) {
			break
		}
	}
	return Verdict{}, false
}

// tellsStamp reports whether the start of a stamp is too much to be a word or a number.
func tellsStamp(cut string) bool {
	return len(cut) >= 3 && strings.ContainsFunc(strings.TrimSpace(cut), isSign)
}

// beforeStamp reads a line as something that waits, and a log entry straight after it.
func (v *view) beforeStamp(text string, y int) (Verdict, bool) {
	const reach = 200
	mayBeCut := y == v.top && v.text != ""
	for i := 1; i < min(len(text), reach); i++ {
		if c := text[i]; c == ' ' || unicode.IsLower(rune(c)) {
			continue
		}
		head, entry := strings.TrimRight(text[:i], " "), text[i:]
		closed := endsIn(head, askingMarks+promptGlyphs+"#>$%])-") || text[i-1] == ' ' && startsIn(entry, "[*%<")
		whole := stamp.matches(entry)
		if !whole && (!closed || !mayBeCut || !cutStamp.matches(entry)) {
			continue
		}
		line := v.rewound(head, y, text[i-1] == ' ')
		found, ok := line.waiting()
		// A date after a label is its value, and after a sign it is a comment.
		marked := isSign(firstRune(entry))
		ok = ok && (marked || !line.doubtful(found))
		if !whole && found.State != Pager { // it may as well have been typed
			ok = ok && found.Kind != REPL && (tellsStamp(entry) || found.State != AtPrompt && startsIn(entry, "[<%#")) && !line.doubtful(found)
		}
		if ok {
			return found, true
		}
		if whole && !startsIn(entry, "#%*.") { // those signs may be the prompt's
			break
		}
	}
	return Verdict{}, false
}

// aboveLog reads a whole line as something that waits.
func (v *view) aboveLog(text string, y int) (Verdict, bool) {
	line := v.rewound(text, y, v.spacedInStream(text))
	found, ok := line.waiting()
	// A heading over a log has no space after its colon.
	return found, ok && (line.spaced() || !line.doubtful(found))
}

// spacedInStream reports whether a space followed the text that ends a line. The screen keeps no trace of one.
func (v *view) spacedInStream(text string) bool {
	spaced := bytes.LastIndex(v.Tail, []byte(text+" "))
	bare := max(bytes.LastIndex(v.Tail, []byte(text+"\r")), bytes.LastIndex(v.Tail, []byte(text+"\n")))
	if spaced < 0 && bare < 0 {
		return v.Seen.spacedAfter(text)
	}
	return spaced > bare
}

// doubtful reports whether a verdict on this line rests on too little to be believed once other text has followed.
func (v *view) doubtful(found Verdict) bool {
	switch found.State {
	case AtPrompt:
		return found.Confidence != Known && len(found.Prompt) <= signLength && (v.Seen.Any() || !v.spaced())
	case InputPrompt:
		return found.Confidence == Weak || strings.HasSuffix(found.Prompt, "):") && !instructs(strings.ToLower(found.Prompt))
	}
	return false
}

// rewound returns the view as it was when the cursor stood after a text on an earlier line.
func (v *view) rewound(text string, y int, spaced bool) *view {
	line := *v
	line.top, line.text, line.after, line.rest = y, text, "", ""
	row := v.row(y)
	line.before = row[:len(row)-len(strings.TrimLeft(row, " "))] + text
	if spaced {
		line.before += " "
	}
	return &line
}

// waiting recognises, from the line alone, what has been shown and not yet answered.
func (v *view) waiting() (Verdict, bool) {
	if found, ok := v.clearPrompt(); ok {
		return v.recognise(found), found.Typed == "" && found.Prompt == v.text
	}
	found, ok := v.first((*view).marker, (*view).plainConfirmation, (*view).secret, (*view).confirmation,
		(*view).devicePrompt, (*view).question, (*view).loosePrompt, (*view).openSign)
	switch found.State {
	case AtPrompt:
		return v.recognise(found), ok && found.Typed == "" && found.Prompt == v.text
	case Confirmation:
		answered := asksYesNo(strings.ToLower(v.text)) && unicode.IsLetter(lastRune(v.text))
		ranOut := unicode.IsDigit(lastRune(v.text))
		return found, ok && !answered && !ranOut
	}
	return found, ok
}
