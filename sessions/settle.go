package sessions

import (
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/vt"
)

// How long a terminal must be quiet, beyond the transport's own gaps, for each strength of evidence.
const (
	localGap = time.Millisecond
	// likelyQuiet is for a prompt or question that only its form vouches for, and for a redraw.
	likelyQuiet = 30 * time.Millisecond
	// longQuiet is for a guess from silence.
	longQuiet = 300 * time.Millisecond
	// doubtfulQuiet is for a prompt that some other evidence speaks against.
	doubtfulQuiet = 2 * time.Second
	// restlessLimit ends the wait for a full-screen program that never stops drawing.
	restlessLimit = 700 * time.Millisecond

	maxProbeInterval = 40 * time.Millisecond
	never            = time.Duration(-1)
)

// settler decides when a terminal has answered an input. It weighs the evidence from the strongest down:
// an exit, our shell's marks, the kernel, the screen, silence.
type settler struct {
	s     *Session
	since *typing
	// The outcome, once check has returned done.
	reading reading
	ending  Ending

	// answering is set for a wait that will itself answer a password prompt.
	answering bool

	backoff time.Duration
	redraw  redraw
}

func (s *Session) newSettler(since *typing) *settler { return &settler{s: s, since: since} }

// pace returns the transport's timing.
func (s *Session) pace() (gap, roundTrip time.Duration) {
	if pacer, ok := s.link.(link.Pacer); ok {
		return pacer.Pace()
	}
	return localGap, 0
}

func (t *settler) check(now time.Time) pause {
	s := t.s
	if s.last.at.After(t.since.at) { // a key from another call: what counts is the answer to that
		t.since, t.redraw = s.last, redraw{}
	}
	if s.ended {
		return t.end(s.look(link.Facts{}), EndedExit)
	}
	if s.atFreshPrompt() && !s.shell.unsure && s.lineTyped == 0 {
		return t.end(s.ownPrompt(link.Facts{}), EndedPrompt)
	}
	if !s.secrets.withheld.IsZero() { // the screen lacks the latest output
		return pause{}
	}
	quiet := now.Sub(later(s.lastOutput, t.since.at))
	gap, _ := s.pace()
	fullscreen := s.term.Modes().AltScreen || t.since.onDrawing || t.reading.Painted
	if quiet < gap && !t.dueWhileStreaming(now, fullscreen) {
		// Looking costs more than emulating, so look less often the longer output streams.
		return pause{limit: max(gap-quiet, min(now.Sub(t.since.at)/16, 8*time.Millisecond)), wakeOn: urgent}
	}
	facts := s.probe()
	poll := pause{}
	if facts.Local {
		poll.limit = min(max(quiet/2, time.Millisecond), maxProbeInterval)
	}
	if facts.Activity == link.Working && !fullscreen {
		t.reading = reading{Verdict: classify.Verdict{State: Running}, facts: facts}
		poll.wakeOn = urgent
		return poll
	}
	r := s.look(facts)
	t.reading = r
	need, ending := t.weigh(r)
	if need == never || !t.answering && s.aboutToAnswer(r) {
		return poll
	}
	restless := false
	if r.Painted || r.State == Menu || r.State == Fullscreen {
		quiet, restless = t.redraw.quiet(s, now, t.since)
		if s.term.Modes().Synchronized {
			need = max(need, doubtfulQuiet)
			restless = false
		}
	}
	switch {
	case restless && (facts.Activity != link.Working || !facts.Canonical): // cat of a recording ends by itself
		return t.end(r, ending)
	case facts.Activity == link.Working:
		return poll
	case quiet < need:
		return poll.within(need - quiet)
	case !s.drained(): // the kernel's word is newer than the screen
		return poll.within(localGap)
	}
	return t.end(r, ending)
}

// dueWhileStreaming spaces out the looks at a screen that is never still.
func (t *settler) dueWhileStreaming(now time.Time, fullscreen bool) bool {
	interval := 100 * time.Millisecond
	if fullscreen {
		interval = 10 * time.Millisecond
	}
	if age := now.Sub(t.since.at); age-t.backoff >= interval {
		t.backoff = age
		return true
	}
	return false
}

// weigh says how long the terminal must have been quiet for a reading to end the wait.
func (t *settler) weigh(r reading) (time.Duration, Ending) {
	s, in := t.s, t.since
	gap, roundTrip := s.pace()
	likely, long := likelyQuiet+gap, longQuiet+gap
	ending := EndedInput
	if r.State == AtPrompt {
		ending = EndedPrompt
	}
	answered := s.tape.End() > in.lastKey
	lineEnded := s.term.Feeds() > in.feeds
	switch {
	case r.State == Running:
		return never, ""
	case r.facts.Busy():
		if r.Painted { // it may draw on a timer, and look for keys in between
			return long, EndedQuiet
		}
		return never, ""
	case r.facts.Activity == link.Reading:
		return 0, ending
	case r.State == Fullscreen && in.inPane && onNewLine(s.term.Screen(), in.screen):
		return never, "" // the command is running
	case r.own && r.Confidence == classify.Weak:
		if r.facts.Activity == link.Listening {
			return 3 * likely, ending
		}
		return long, EndedQuiet
	case !answered && (in.mustAnswer || in.submits && in.wasLine):
		return never, ""
	case !answered && r.facts.Activity == link.Listening:
		return 4 * likely, ending
	case !answered:
		return long + 2*roundTrip, EndedQuiet
	case r.State == AtPrompt && in.submits && r.Typed != "" && !r.Painted && !r.Buried && !lineEnded:
		return never, "" // that is the echo
	case r.State == AtPrompt && in.submits && r.Typed != "" && !r.own:
		return long, EndedQuiet
	case r.State == AtPrompt && in.editorPrompt == r.Prompt && in.submits && !s.term.Modes().BracketedPaste:
		return doubtfulQuiet, EndedQuiet // the editor that shows this prompt would have turned pasting on
	case in.submits && in.wasLine && !lineEnded && !r.Painted:
		if r.State == AtPrompt && r.Confidence == classify.Known {
			return long + roundTrip, ending // redrawn during the echo, or a device that sends no newline
		}
		return doubtfulQuiet + roundTrip, EndedQuiet
	case r.State == Unknown || r.Buried || r.Confidence == classify.Weak:
		return long, EndedQuiet
	case r.State == AtPrompt && !r.own && in.ahead: // it may be the earlier command's, with ours still to be read
		return long + roundTrip, ending
	case r.State == AtPrompt && r.Confidence != classify.Known && in.submits && in.prompt.text != "" && !r.marked && !r.Continuation &&
		!s.term.Modes().BracketedPaste && (!r.facts.Local || relays[r.facts.Foreground]):
		return long, ending // a new prompt, or output that paused after something like one
	case r.LinePager && in.prompt.text == r.Prompt && lineEnded:
		return 2 * gap, ending
	case r.Painted && t.redraw.unfinished(s.term.Screen(), in):
		return long, ending
	case r.State == AtPrompt && r.Confidence == classify.Known && !s.shell.unsure && (in.submits || in.offset == 0):
		return 2 * gap, ending
	}
	return likely, ending
}

// onNewLine reports whether the cursor has gone on from where it was to the start of an empty line.
func onNewLine(now, before *vt.Screen) bool {
	return before != nil && now.CursorRow >= before.CursorRow && now.CursorCol == 0 && !now.CursorHidden && now.Lines[now.CursorRow].String() == ""
}

func (t *settler) end(r reading, ending Ending) pause {
	t.reading, t.ending = r, ending
	return finished
}

// conclude returns where the terminal stands at the end of a wait, and learns from it.
func (t *settler) conclude(settled bool) reading {
	s := t.s
	if !settled || t.ending == "" {
		t.reading = s.look(s.probe())
		s.markDrawing(t.reading, t.since)
		return t.reading
	}
	r := t.reading
	s.shell.unsure = false
	if r.State == AtPrompt {
		s.shell.expected = false
		if r.Typed == "" && r.facts.Activity == link.Reading && !r.facts.Canonical {
			s.lineTyped = 0
		}
	}
	if r.marked && !r.own {
		s.cutForeignPrompt()
	}
	if !r.own && r.State != Exited {
		s.prompts.Learn(s.evidence(r.facts), r.Verdict)
	}
	s.markDrawing(r, t.since)
	return r
}

// cutForeignPrompt takes a foreign shell's marks as the bounds of its prompt, now that it is believed.
func (s *Session) cutForeignPrompt() {
	p := s.shell.foreign.prompt
	if s.script.at(p.start, s.tape.End()).offset == p.start {
		return
	}
	if done := s.shell.foreign.done.offset; done >= s.shell.submitted.offset && done > 0 {
		s.script.add(cut{offset: done, kind: betweenPiece})
	}
	if p.end > p.start {
		s.script.add(cut{offset: p.start, kind: promptPiece})
		s.script.add(cut{offset: p.end, kind: idlePiece})
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// redraw tells a screen that is still being drawn from one on which a clock or spinner ticks.
type redraw struct {
	screen  *vt.Screen
	changes []int     // how often each row has changed
	first   time.Time // when the first change was seen
	novel   time.Time // when a row last changed that hasn't kept on changing
}

// tickAfter is the number of changes after which a row is taken for an animation.
const tickAfter = 3

// quiet returns the time since the last change that mattered, and whether drawing has gone on too long to wait for.
func (d *redraw) quiet(s *Session, now time.Time, since *typing) (quiet time.Duration, restless bool) {
	screen := s.term.Screen()
	latest := later(s.lastOutput, since.at)
	if !screen.SameSize(d.screen) {
		*d = redraw{screen: screen, changes: make([]int, len(screen.Lines)), first: latest, novel: latest}
	}
	ticking, changed := 0, false
	for y, line := range screen.Lines {
		if !line.Equal(d.screen.Lines[y]) {
			changed = true
			if d.changes[y]++; d.changes[y] < tickAfter {
				d.novel = latest
			}
		}
		if d.changes[y] >= tickAfter {
			ticking++
		}
	}
	if ticking == 0 && screen != d.screen || changed && ticking > 3 {
		d.novel = latest
	}
	d.screen = screen
	quiet = now.Sub(d.novel)
	return quiet, ticking > 0 && now.Sub(d.first) > restlessLimit && now.Sub(latest) < longQuiet
}

// unfinished looks for signs that a program has paused in the middle of drawing.
func (*redraw) unfinished(screen *vt.Screen, since *typing) bool {
	return screen.Text() == "" || screen.CursorHidden && since.screen != nil && !since.screen.CursorHidden
}
