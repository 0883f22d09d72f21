package stream

import (
	"strings"
	"time"
)

// Aside is a command of our own in a shell with hooks, whose echo and output the stream never sees.
// Afterwards the new prompt takes the place of the old one, as after a set-up.
type Aside struct {
	setUp SetUp
	line  string
}

// Aside describes a line that is about to be typed at our shell's prompt. It changes nothing yet.
func (s *Stream) Aside(line string, at Situation) *Aside {
	return &Aside{SetUp{stream: s, at: at, offset: s.End()}, line}
}

// End returns the output that stands for the command: what others printed among its echo and after that, and the fresh prompt.
// Unless it ended in an orderly way, the terminal may be anywhere, as after any input.
func (a *Aside) End(echo, foreign, fresh []byte, orderly bool, now time.Time) []byte {
	u, s := &a.setUp, a.setUp.stream
	if m := &s.shell; orderly {
		m.asideEnds, m.own.prompt.end = true, m.own.done.offset // it is not ready until it has prompted again
	} else {
		m.submitted = submission{offset: s.End(), feeds: s.term.Feeds()}
		s.last = &Input{At: now, Offset: s.End(), LastKey: s.End(), feeds: s.term.Feeds(), Submits: true}
		s.inputs++
	}
	s.tape.Checkpoint(s.term)
	lines := u.besideEcho(a.line, echo)
	if text := strings.TrimRight(strings.Join(u.render(foreign), "\n"), "\n"); text != "" {
		lines = append(lines, strings.Split(text, "\n")...)
	}
	return u.redraw(lines, fresh)
}
