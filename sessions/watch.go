package sessions

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/runes"
	"pty-mcp/vt"
)

const (
	maxMatchLine = 2000
	// restlessCheck is how often an unfinished line is tried while output never pauses.
	restlessCheck = 50 * time.Millisecond
)

// compilePattern reads wait_for. An invalid expression is taken as plain text, with a warning.
func compilePattern(argument, pattern string, notes *Notes) (*regexp.Regexp, error) {
	if len(pattern) > MaxPattern {
		return nil, fault.New(fault.InputTooLarge, "%s is %d bytes and the limit is %d; use a shorter pattern", argument, len(pattern), MaxPattern)
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		notes.Warn(fmt.Sprintf("%s is not a valid regular expression, so it was matched as plain text", argument))
		return regexp.Compile(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\ufffd")))
	}
	return re, nil
}

// watcher tries a pattern on each line from some offset on. The pump advances it with every read,
// so it sees each line once and none is overwritten before it has looked.
type watcher struct {
	s       *Session
	pattern *regexp.Regexp
	replay  *vt.Transcript
	piece   piece
	echo    *echo
	// old is the screen when the input was typed. Rows that haven't changed since are older than it.
	old     *vt.Screen
	checked time.Time
	tried   int64 // the offset up to which unfinished lines have been tried

	context int
	before  []string
	after   []string
	found   *found
}

type found struct {
	line string
	end  int64
}

// watch starts a watcher. The caller ends it with stop.
func (s *Session) watch(pattern *regexp.Regexp, from int64, context int) *watcher {
	w := &watcher{s: s, pattern: pattern, replay: s.tape.Replay(from, 0), context: context, checked: time.Now(), tried: from}
	w.piece.offset = -1
	w.replay.Watch(w.line)
	s.watchers[w] = struct{}{}
	w.advance()
	return w
}

func (w *watcher) stop() { delete(w.s.watchers, w) }

func (w *watcher) advance() {
	s := w.s
	end := s.tape.End()
	if s.shell.awaitingStart() && !s.shell.jobs && !s.ended && end-s.shell.submitted.offset < minRing/2 {
		end = s.shell.submitted.offset // the mark that is coming says exactly where the echo ends
	}
	for at := w.replay.Offset(); at < end && (w.found == nil || len(w.after) < w.context); at = w.replay.Offset() {
		p := s.script.at(at, end)
		if p.offset != w.piece.offset {
			w.replay.Unfinished()
			w.replay.Discard()
			w.echo = nil
			if p.kind == echoPiece && p.whole {
				w.echo = new(p.input.echo)
			} else if p.kind == idlePiece && s.last.ahead && s.last.commandStart == 0 { // the shell now shows what was typed ahead
				w.echo = new(s.last.echo)
			}
		}
		w.piece = p
		s.tape.Play(w.replay, p.end)
	}
}

func (w *watcher) line(line []byte, ended bool) {
	if w.piece.kind == hiddenPiece {
		return
	}
	if w.echo != nil && !w.echo.spent() {
		e := *w.echo
		e.likely = e.likely || !ended // the rest of it may be on its way
		isEcho := e.take(string(line), ended)
		if ended {
			*w.echo = e
		}
		if isEcho {
			return
		}
	}
	trimmed := bytes.TrimRight(line, " ")
	switch {
	case !ended && len(trimmed) == 0:
	case w.found != nil:
		if len(w.after) < w.context {
			w.after = append(w.after, runes.First(string(trimmed), maxMatchLine))
		}
	case w.pattern.Match(trimmed) || len(trimmed) < len(line) && w.pattern.Match(line):
		w.found = &found{w.around(trimmed), w.replay.Offset()}
	case ended && w.context > 0:
		w.before = append(w.before[max(0, len(w.before)+1-w.context):], runes.First(string(trimmed), maxMatchLine))
	}
}

// around returns a line, or the part of a very long one that matched.
func (w *watcher) around(line []byte) string {
	if at := w.pattern.FindIndex(line); len(line) > maxMatchLine && at != nil && at[0] > maxMatchLine/2 {
		line = append([]byte("…"), bytes.ToValidUTF8(line[at[0]-maxMatchLine/2:], nil)...)
	}
	return runes.First(string(line), maxMatchLine)
}

// check is the watcher's part in a wait. A line that hasn't ended is tried only once output has paused,
// because the rest of it may be a moment away.
func (w *watcher) check(now time.Time) pause {
	s := w.s
	w.advance()
	if w.found != nil || w.tried == s.tape.End() {
		return pause{done: w.found != nil}
	}
	gap, _ := s.pace()
	if left := gap - now.Sub(s.lastOutput); left > 0 && !s.ended && now.Sub(w.checked) < restlessCheck {
		return pause{limit: left, wakeOn: urgent}
	}
	w.tryUnfinished()
	w.checked = now
	return pause{done: w.found != nil}
}

func (w *watcher) tryUnfinished() {
	s := w.s
	if w.tried = w.replay.Offset(); w.found != nil {
		return
	}
	w.replay.Unfinished()
	if w.found != nil || !s.term.Modes().AltScreen && !s.drawingAtEnd() {
		return
	}
	// A full-screen program sends only the cells that changed, so the whole rows are on the screen alone.
	screen := s.term.Screen()
	for y, line := range screen.Lines {
		text := line.String()
		if w.replay.Drawn(y) && (!screen.SameSize(w.old) || w.old.Lines[y].String() != text) && w.pattern.MatchString(text) {
			w.found = &found{text, s.tape.End()}
			return
		}
	}
}
