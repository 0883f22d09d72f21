package classify

import (
	"strings"

	"pty-mcp/vt"
)

var (
	// countdown names the seconds until something happens by itself, or offers a key and ends in them.
	countdown = re(`(?:boot|start|load|continu|proceed|resum|execut)\w*\b.*\b(?:in|within|after) +\d+ ?(?:s|secs?|seconds?)\b|` +
		`\b(?:press|hit|strike)\b.*(?:\b(?:in|within) +\d+ ?(?:s|secs?|seconds?)\b|[ :.(\[]\d{1,2}[ )\].]*$)`)
	// textThenEnter asks for text, and mentions Enter only as its end or its alternative.
	textThenEnter = re(`\b(?:type|enter|paste|input|select|choose)\b.*\b(?:press|hit)\b|\bor (?:type|enter|paste)\b`)
)

// pauses reports whether the next key will only end a pause or stop a countdown, and be lost to any line.
func (v *view) pauses(found Verdict) bool {
	switch found.State {
	case Confirmation:
		lower := strings.ToLower(found.Prompt)
		if asksForKey(lower) && !asksYesNo(lower) && !textThenEnter.matches(lower) {
			return true
		}
	case Running, Unknown, InputPrompt:
	default:
		return false
	}
	// A terminal in line mode keeps what is typed for whoever reads next.
	readsKeys := !v.Facts.Canonical && !v.Facts.Busy() && !found.Painted
	return readsKeys && !endsIn(v.text, askingMarks) && !asksYesNo(strings.ToLower(v.text)) && countdown.matches(strings.ToLower(v.text+v.after))
}

// InMultiplexer reports whether the screen has the status line of tmux or GNU screen.
func InMultiplexer(screen *vt.Screen) bool { return newView(Input{Screen: screen}).multiplexed }

// CursorLine returns the cursor's line up to the cursor, with the rows that ran on into it, and the rest of its row.
func CursorLine(screen *vt.Screen) (before, after string) {
	v := newView(Input{Screen: screen})
	return v.before, v.rest
}
