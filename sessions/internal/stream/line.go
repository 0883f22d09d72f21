package stream

import (
	"bytes"
	"strings"
	"time"

	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/vt"
)

// Editor returns the way to give our own shell a command that its key bindings can't change, if it is reading one now.
func (s *Stream) Editor(at Situation) shell.Editor {
	if !at.Own || at.Facts.Canonical || at.Facts.Busy() || s.shell.typedAhead || s.shell.own.drawsElsewhere {
		return shell.Editor{}
	}
	return s.shell.own.Editor
}

// WouldRewriteTypedAhead reports whether our shell is running a command, and would put the next through the person's bindings.
func (s *Stream) WouldRewriteTypedAhead() bool { return s.shell.own.rewrites && !s.shell.ready() }

// EditedLine returns what the screen shows between the prompt and the cursor, and after the cursor up to any right-hand prompt.
// onPrompt is false if the prompt is on another line, as it is for a command of several.
func (s *Stream) EditedLine(at Situation) (before, after string, onPrompt bool) {
	before, after = classify.CursorLine(s.term.Screen())
	_, typed, onPrompt := strings.Cut(before, at.Prompt)
	if onPrompt {
		before = typed
	}
	return strings.TrimLeft(before, " "), withoutRightPrompt(strings.TrimRight(after, " "), s.term.Screen()), onPrompt
}

// withoutRightPrompt cuts the rest of the cursor's row at a gap, if what follows is set against the right edge.
// A pane's edge isn't known, so there any gap counts.
func withoutRightPrompt(rest string, screen *vt.Screen) string {
	const gap, margin = "   ", 3
	y := screen.CursorRow
	room := screen.Cols - vt.Width(screen.Lines[y].String())
	runsOn := screen.Lines[y].Wrapped || room <= 0 && y+1 < len(screen.Lines) && screen.Lines[y+1].String() != ""
	if !runsOn && room <= margin || classify.InMultiplexer(screen) {
		rest, _, _ = strings.Cut(rest, gap)
	}
	return rest
}

// Feeds counts the new lines so far.
func (s *Stream) Feeds() int64 { return s.term.Feeds() }

// LineStart returns the offset at which the unfinished line at the end of the output begins, or else from, if that is later.
func (s *Stream) LineStart(from int64) int64 {
	raw, base := s.tape.Tail(from, maxCounted)
	return base + int64(bytes.LastIndexByte(raw, '\n')+1)
}

// maxCounted bounds the output that Count and LineStart look at.
const maxCounted = 64 << 10

// Count says how often a text occurs in the raw output that follows an offset.
func (s *Stream) Count(from int64, text string) int {
	return bytes.Count(s.tape.Bytes(from, from+maxCounted), []byte(text))
}

// EndUnseen takes what follows for output again, after keys whose answer was not.
func (s *Stream) EndUnseen() {
	if s.cuts.at(s.End(), s.End()).kind == hiddenPiece {
		s.cuts.add(cut{offset: s.End(), kind: betweenPiece})
	}
}

// Reopened forgets the prompts of a far end that has gone. What is there now may be another device, so it starts on a new line.
func (s *Stream) Reopened(now time.Time, pins [2]int64) {
	s.prompts, s.answered, s.shell = classify.Prompts{}, nil, shellMarks{levels: levels{own: &level{}}}
	s.log = underLog{}
	s.setUps.opener, s.setUps.program, s.setUps.unanswered = opener{offset: s.End()}, "", nil
	s.cuts.add(cut{offset: s.End(), kind: betweenPiece, input: &Input{Prompt: s.closing}})
	s.last = &Input{At: now, Offset: s.End(), LastKey: s.End(), feeds: s.term.Feeds()}
	s.inputs++
	// CAN ends any sequence that was cut off, and the rest leaves a full-screen program's screen.
	fresh := "\x18\r\n"
	if s.term.Modes().AltScreen {
		fresh = "\x18\x1b[?1049l\r\n"
	}
	s.Write([]byte(fresh), 0, now, pins)
}
