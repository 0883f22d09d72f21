package stream

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/vt"
)

// underLog is what the screen alone can't say about a prompt that a console's log has followed.
type underLog struct {
	// answeredTo is the line after the one on which the latest answer was given. A prompt above it is an old one.
	answeredTo int64
	// rest is the prompt or question at which a wait has ended, until it is answered. It is zero otherwise.
	// Nothing but log lines has followed it up to the offset checkedTo.
	rest      classify.Verdict
	checkedTo int64
}

func cursorLineOf(screen *vt.Screen) int64 { return screen.Scrolled + int64(screen.CursorRow) }

func (u *underLog) noteInput(k Keys, at Situation, term *vt.Terminal) {
	switch {
	case at.Own:
		*u = underLog{}
	case k.Submits || at.Asks():
		*u = underLog{answeredTo: cursorLineOf(term.Screen()) + 1}
	}
}

// keepPlace keeps answeredTo on its line while a resize renumbers the rows. As many lines end between it and the cursor as before.
func (u *underLog) keepPlace(term *vt.Terminal, resize func()) {
	if u.answeredTo == 0 || u.answeredTo > cursorLineOf(term.Screen())+1 {
		u.answeredTo = 0
		resize()
		return
	}
	before := lineEnds(term)
	i, _ := slices.BinarySearch(before, u.answeredTo-1)
	resize()
	after := lineEnds(term)
	u.answeredTo = after[max(0, i+len(after)-len(before))] + 1
}

// lineEnds numbers the rows above the cursor on which a line ends, and then the cursor's.
func lineEnds(term *vt.Terminal) []int64 {
	screen := term.Screen()
	rows := append(term.History(math.MaxInt), screen.Lines[:screen.CursorRow]...)
	var ends []int64
	for i, row := range rows {
		if !row.Wrapped {
			ends = append(ends, cursorLineOf(screen)-int64(len(rows)-i))
		}
	}
	return append(ends, cursorLineOf(screen))
}

// noteRest leaves out a password prompt. A secret is typed only at one that can still be seen.
func (s *Stream) noteRest(at Situation) {
	s.log.rest = classify.Verdict{}
	if !at.Own && !at.Painted && at.Confidence != classify.Weak && (at.State == classify.AtPrompt || at.Asks()) && at.State != classify.PasswordPrompt {
		s.log.rest, s.log.checkedTo = at.Verdict, s.lastLineStart()
		s.log.rest.Buried = true
	}
}

func (s *Stream) lastLineStart() int64 {
	tail, base := s.tape.Tail(0, classify.TailSize)
	return base + int64(bytes.LastIndexByte(tail, '\n')+1)
}

// seeThroughLog drops a prompt that has been answered, and brings back one that the log has pushed off the screen.
func (s *Stream) seeThroughLog(v classify.Verdict, screen *vt.Screen, facts link.Facts) classify.Verdict {
	u := &s.log
	if cleared := cursorLineOf(screen) < u.answeredTo-1; cleared {
		u.answeredTo = 0
	}
	switch {
	case v.Buried && v.Line < u.answeredTo:
		return classify.Verdict{State: classify.Running}
	case u.rest.State == "", facts.Busy(), v.State != classify.Running && v.State != classify.Unknown, !classify.OnlyLog(screen):
	case s.onlyLogSinceRest():
		return u.rest
	default:
		u.rest = classify.Verdict{}
	}
	return v
}

// onlyLogSinceRest also looks at the lines that have scrolled away unseen.
func (s *Stream) onlyLogSinceRest() bool {
	u, to := &s.log, s.lastLineStart()
	if u.checkedTo < s.Start() {
		return false
	}
	for line := range strings.Lines(s.transcript(int(to-u.checkedTo))(u.checkedTo, max(to, u.checkedTo))) {
		if line = strings.TrimPrefix(strings.TrimSpace(line), u.rest.Prompt); line != "" && !classify.IsLog(line) {
			return false
		}
	}
	u.checkedTo = max(to, u.checkedTo)
	return true
}
