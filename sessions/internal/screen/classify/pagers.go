package classify

import (
	"bytes"
	"strings"
)

var (
	// trailingMarker is a marker after the part of a line that fitted on the page.
	trailingMarker = re(`(?i)(?:<-{2,}|-{2,}) ?\(?more(?: \d+%)?\)? ?(-{2,})>?(?:\(\d+%\))?$`)
	// openMarker starts as a marker does, and goes on in an unknown way or has not been written in full.
	openMarker = re(`^[<(\[]?-{2,} ?\(?` + moreWord + `(?: ?-+[ ,:]|[ :]*[(\[].*[)\]]|.*--$)`)
	// quitKey names a key that leaves, before or after the word for it.
	quitKey = re(`\b(?:q|esc|escape|(?:ctrl|control)[-+ ]?[cz])\b.{0,16}\b(?:quit|exit|stop|break|abort|cancel|end)\b|` +
		`\b(?:quit|exit|stop|abort)\b[ :=<(\['"-]+(?:q|esc|ctrl|control)\b|[(\[]q[)\]]uit`)
	goOnKey    = terms(`space, spacebar, any key, any other key, enter, return, ret, cr`)
	pagingWord = terms(`more, next, page, scroll`)
	// otherUse shows that the keys are a list's or a player's.
	otherUse = terms(`select*, toggle*, choose, pause, mark, accept, confirm, install, step, boot`)
	// danglingWord can't be the last of a marker.
	danglingWord = re(`(?:\b(?:to|or|for|and|the|next|press|one)|[,|(<\[]|\b(?:page|line|quit):)$`)
	// prose explains keys, where a marker only lists them.
	prose = terms(`you, is, are, will, can, may, when, while, if, use, pager`)
	// positionBar is the status row of a pager that keeps its last row for messages: a name, a position and a percentage.
	positionBar = re(`^-- \w+: .*\(\d+,\d+\) +\d+%$`)
)

// pager recognises a pager that waits on the cursor's line.
func (v *view) pager() (Verdict, bool) {
	found, isMarker := v.marker()
	text := strings.TrimSpace(v.before + v.after)
	if !v.atLessPrompt(text) {
		found.LinePager = found.LinePager && !v.Screen.AltScreen
		return found, isMarker
	}
	// Editors take pastes, and other programs hide the cursor on their status line. In a multiplexer the modes aren't less's own.
	other := v.Screen.BracketedPaste && !lessPrompts.matches(text) || v.Screen.CursorHidden || isMarker && v.multiplexed && !lessPrompts.matches(text)
	message := strings.HasSuffix(text, "(press RETURN)")
	return Verdict{State: Pager, Prompt: text, Confidence: Likely, Less: !other && !message}, true
}

// atLessPrompt reports whether the line is the last of a page of less, which turns the keypad on
// and shows a colon or a highlighted name.
func (v *view) atLessPrompt(text string) bool {
	s := v.Screen
	if text == "" {
		return false
	}
	if v.before == ":" && v.after == "" {
		// A far pager may have a smaller window than ours.
		erased := bytes.HasSuffix(v.Tail, []byte(":\x1b[K"))
		return v.onLastRow() && (erased || s.AppCursor || s.AltScreen) || erased && s.AppCursor && v.rowsBelow() == 0
	}
	if v.highlighted(s.CursorRow) && (s.AppCursor || v.multiplexed) {
		lower := strings.ToLower(text)
		if v.onLastRow() && v.after == "" || strings.Contains(lower, "(end)") || linePosition.matches(lower) || markers.matches(lower) {
			return true
		}
	}
	return lessPrompts.matches(text) && (v.highlighted(s.CursorRow) || !v.indented())
}

var linePosition = re(`\blines? \d+-\d+`)

// marker recognises the marker of a pager that ends with its output. One that may not be whole is Weak.
func (v *view) marker() (Verdict, bool) {
	text := strings.TrimSpace(v.before + v.after)
	lower := strings.ToLower(text)
	found := Verdict{State: Pager, Prompt: text, Confidence: Likely, LinePager: true}
	if markers.matches(lower) {
		opening := len(lower) - len(strings.TrimLeft(lower, "<-"))
		closing := len(lower) - len(strings.TrimRight(lower, "->"))
		if closing > 0 && closing < opening {
			found.Confidence = Weak
		}
		return found, true
	}
	if strings.Contains(lower, "more") {
		if m := trailingMarker().FindStringSubmatch(text); m != nil {
			found.Prompt = m[0]
			if extra := len(m[0]) - len(strings.TrimLeft(m[0], "-")) - len(m[1]); extra > 0 { // the output's own dashes
				found.Prompt = m[0][extra:]
			}
			return found, true
		}
	}
	if danglingWord.matches(lower[max(len(lower)-len(" press:"), 0):]) && !strings.HasSuffix(lower, "to quit:") {
		return Verdict{}, false
	}
	if listsPagerKeys(lower) {
		const deepIndent = "    "
		if prose.in(lower) || startsIn(text, "#!;") || strings.HasPrefix(v.before, deepIndent) && !startsIn(text, "-<[(") && !v.highlighted(v.top) {
			return Verdict{}, false
		}
		if endsIn(text, ".") && !strings.HasSuffix(text, "..") || len(lastWord(text)) == 1 && !strings.HasSuffix(text, ": "+lastWord(text)) {
			found.Confidence = Weak
		}
		return found, true
	}
	found.Confidence = Weak
	return found, openMarker.matches(lower)
}

// listsPagerKeys reports whether a line names a key to quit and a key to go on.
// "Any key to continue, Ctrl-C to abort" is left out: turning that page would give consent.
func listsPagerKeys(lower string) bool {
	const longest = 120
	if len(lower) > longest || !goOnKey.in(lower) || !quitKey.matches(lower) || otherUse.in(lower) {
		return false
	}
	harmless := strings.Contains(lower, "space") && !strings.Contains(lower, "abort") && !strings.Contains(lower, "cancel") ||
		strings.Contains(lower, "key") && strings.Contains(lower, "quit") && letterQ.in(lower)
	return pagingWord.in(lower) || harmless && strings.Contains(lower, "continue")
}

var letterQ = terms(`q`)

// pagerWithBar recognises a pager by its status row, wherever it leaves the cursor.
func (v *view) pagerWithBar() (Verdict, bool) {
	bar := v.row(v.bottom - 1)
	if !positionBar.matches(bar) {
		return Verdict{}, false
	}
	typing := v.Screen.CursorRow == v.bottom && strings.Contains(v.before, ":")
	return Verdict{State: Pager, Prompt: strings.Join(strings.Fields(bar), " "), Confidence: Likely, Less: !typing}, true
}

// commandLine recognises a search or a command that is being typed into a pager or an editor. It may read as any question.
func (v *view) commandLine() (Verdict, bool) {
	s := v.Screen
	if v.text == "" || v.Facts.Known && v.Facts.Canonical || s.CursorHidden || !v.whereCommandsGo() {
		return Verdict{}, false
	}
	if startsIn(v.text, "/") && v.highlighted(s.CursorRow) { // less shows a file's path under its first page
		return Verdict{}, false
	}
	f := commandLines.match(v.before)
	// In a multiplexer a shell or a prompt library may have the last row.
	if f == nil || strings.HasPrefix(v.text, "? ") && (v.multiplexed || !s.AppCursor) {
		return Verdict{}, false
	}
	if _, isPrompt := v.clearPrompt(); isPrompt {
		return Verdict{}, false
	}
	// Editors take pastes, and their colon opens a command.
	if v.drawn() && (s.BracketedPaste || startsIn(v.text, ":") || editorStatus.matches(v.row(v.bottom))) {
		return Verdict{State: Fullscreen, Confidence: Likely}, true
	}
	return Verdict{State: InputPrompt, Prompt: strings.TrimSpace(f.shape().FindString(v.before)), Confidence: Likely}, true
}

// searchKey opens a search, and is neither the start of a path nor a prompt library's mark.
var searchKey = re(`^(?:&?/[^/]*$|\?\S)`)

// whereCommandsGo reports whether the cursor is where a pager or an editor would take a command.
func (v *view) whereCommandsGo() bool {
	s := v.Screen
	keypad := s.AppCursor && !s.BracketedPaste
	if v.onLastRow() && (s.AltScreen || keypad) {
		return true
	}
	// Under a short file the line is higher up. more sets no mode, but writes the search over its marker.
	lastLine := v.Tail[bytes.LastIndexByte(v.Tail, '\n')+1:]
	return startsIn(v.before, "&/?") && v.rowsBelow() == 0 && (keypad && searchKey.matches(v.text) || bytes.Contains(lastLine, []byte("--More--")))
}
