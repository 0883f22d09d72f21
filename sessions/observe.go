package sessions

import (
	"cmp"
	"context"
	"regexp"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/screen/classify"
)

const (
	defaultMatchTimeout = 10 * time.Second
	// questionPatience is how long a question may stand before no match is expected any more.
	questionPatience = 2 * time.Second
	defaultTailLines = 10
)

// waiting is a checked Wait.
type waiting struct {
	Wait
	pattern *regexp.Regexp
	watcher *watcher
	notes   Notes
}

func newWaiting(w Wait) (*waiting, error) {
	out := &waiting{Wait: w}
	out.MaxBytes = budget(w.MaxBytes)
	if w.Screen != "" && w.Screen != "auto" && w.Screen != "full" && w.Screen != "none" {
		return nil, fault.New(fault.InvalidParams, "screen must be auto, full or none, not %.40q", w.Screen)
	}
	var err error
	if w.For != "" {
		out.pattern, err = compilePattern("wait_for", w.For, &out.notes)
	}
	return out, err
}

func budget(maxBytes int) int { return min(cmp.Or(max(maxBytes, 0), DefaultMaxBytes), MaxMaxBytes) }

func (w *waiting) stopWatching() {
	if w.watcher != nil {
		w.watcher.stop()
	}
}

// Read implements Handle.
func (s *Session) Read(ctx context.Context, wait Wait) (Observation, error) {
	wait.For = ""
	w, err := newWaiting(wait)
	if err != nil {
		return Observation{}, err
	}
	s.begin()
	defer s.mu.Unlock()
	c := &call{s: s, ctx: ctx, waiting: w, deadline: deadlineAfter(w.Timeout, defaultTimeout)}
	return c.observe()
}

// observe waits for the terminal's answer and reports it.
func (c *call) observe() (Observation, error) {
	settler, done, err := c.awaitAnswer()
	if err != nil {
		return Observation{}, err
	}
	r := settler.conclude(done)
	o := Observation{Status: r.status(), IsComplete: done, TimedOut: !done, WaitEnded: settler.ending, Notes: c.notes}
	if !done {
		o.WaitEnded = EndedTimeout
	}
	if c.watcher != nil {
		c.watcher.tryUnfinished()
		if o.Matched = new(c.watcher.found != nil); *o.Matched {
			o.MatchLine, o.WaitEnded, o.IsComplete, o.TimedOut = c.watcher.found.line, EndedMatch, true, false
		}
	}
	c.report(&o, r)
	return o, nil
}

// awaitAnswer waits for the terminal to settle or the pattern to match, turning pages on the way if asked to.
func (c *call) awaitAnswer() (*settler, bool, error) {
	s, deadline := c.s, c.deadline
	if c.watcher != nil {
		deadline = deadlineAfter(c.ForTimeout, defaultMatchTimeout)
	}
	for {
		settler := s.newSettler(s.last)
		condition := settler.check
		if c.watcher != nil {
			condition = c.matchOrGiveUp(settler)
		}
		done, err := s.await(c.ctx, deadline, condition)
		r := settler.reading
		if !done || !c.autoPage || !r.LinePager || settler.ending == "" {
			return settler, done, err
		}
		if time.Now().After(deadline) || c.turnPage(r) != nil { // what was read so far is still the answer
			return settler, false, c.ctx.Err()
		}
	}
}

// report fills in the output, and moves the unread position past it.
func (c *call) report(o *Observation, r reading) {
	s := c.s
	from, end := s.unread, s.tape.End()
	if c.first != nil {
		from = c.first.offset
	}
	o.CursorStart, o.CursorEnd, o.Cursor = from, end, end
	if c.first != nil && c.first == s.last {
		o.CursorStart = c.first.outputStart()
	}
	if r.own && s.shell.finished() && s.shell.done.offset >= o.CursorStart && s.shell.prompt.end == end {
		o.CursorEnd = s.shell.done.offset
	}
	// A key that overtakes a waiting input leaves the reading to that input, which may yet be cancelled.
	overtaking := c.first != nil && s.holder != nil && s.holder != c
	if c.watcher != nil && o.TimedOut {
		o.Tail, o.Cursor = s.tail(from, defaultTailLines, c.MaxBytes), s.unread
		o.CursorEnd = o.CursorStart
	} else {
		if s.unread < from && !overtaking {
			share := max(c.MaxBytes/4, c.MaxBytes-int(min(end-from, MaxMaxBytes)))
			o.EarlierOutput, _ = s.excerpt(s.unread, from, share, closingPrompt{})
		}
		rest := from
		if !overtaking { // a read in the meantime has returned the start
			rest = max(from, s.unread)
		}
		left := max(c.MaxBytes/4, c.MaxBytes-len(o.EarlierOutput))
		o.Output, o.Omitted = s.excerpt(s.skipHidden(rest, end), end, left, r.closingPrompt())
		if !overtaking {
			o.Taken = s.take(end)
		}
	}
	o.ExitCode = s.resultSince(from, r)
	if o.ExitCode != nil || c.first == nil {
		o.Cwd = s.cwd(r)
	}
	if o.Continuation = r.State == AtPrompt && r.Continuation; o.Continuation {
		o.Warn("the command is unfinished: send the rest of it, or ctrl+c with send_control")
	}
	o.SecretSent, s.secrets.autoSent = s.secrets.autoSent, false
	o.HumanIntervened, s.people.typed = s.people.typed, false
	o.Display = s.display(r, c.Wait)
	o.Warn(s.warnings().Warning)
}

// skipHidden moves an offset past an echo, which may be far longer than the output.
func (s *Session) skipHidden(from, to int64) int64 {
	for from < to {
		p := s.script.at(from, to)
		if p.kind != hiddenPiece {
			break
		}
		from = p.end
	}
	return from
}

// matchOrGiveUp waits for the pattern, until no match can come.
func (c *call) matchOrGiveUp(settler *settler) func(time.Time) pause {
	s := c.s
	return func(now time.Time) pause {
		settler.ending = ""
		matching := c.watcher.check(now)
		if matching.done {
			return matching
		}
		next := settler.check(now)
		if !next.done {
			if matching.limit > 0 {
				next = next.within(matching.limit)
			}
			return next
		}
		r, stood := settler.reading, now.Sub(later(s.lastOutput, s.last.at))
		switch {
		case r.State == Exited, c.autoPage && r.LinePager, r.State == AtPrompt && s.nothingCanPrint(r):
			return finished
		case r.asks() && settler.ending != EndedQuiet && stood >= questionPatience:
			return finished
		case r.asks():
			return matching.within(questionPatience - stood)
		case r.State == AtPrompt && r.facts.Local: // a job may end without a word
			return matching.within(longQuiet)
		}
		return matching
	}
}

// nothingCanPrint reports whether a shell at its prompt has no job. A REPL may have threads, and a device logs.
func (s *Session) nothingCanPrint(r reading) bool {
	if r.Kind != classify.Shell || r.Buried {
		return false
	}
	if s.prober != nil && !relays[r.facts.Foreground] {
		if exist, known := s.prober.Jobs(); known {
			// The shell may have counted a job that has only just left the terminal.
			justStarted := r.own && s.shell.jobs && time.Since(s.lastOutput) < longQuiet
			return !exist && !justStarted
		}
	}
	if r.own {
		return !s.shell.jobs
	}
	return s.kind != "serial" && !s.mayHaveJobs
}
