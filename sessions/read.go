package sessions

import (
	"cmp"
	"context"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/reader"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/typist"
	"pty-mcp/sessions/internal/wait"
)

const (
	maxContextLines = 50
	maxTailLines    = 100
)

// Read implements Handle.
func (s *Session) Read(ctx context.Context, w Wait) (Observation, error) {
	w.For = ""
	o, err := s.newObserver(w)
	if err != nil {
		return Observation{}, err
	}
	return answer(ctx, s, func(taken *reader.Receipt) (Observation, error) {
		return o.observe(ctx, deadlineAfter(w.Timeout, defaultTimeout), taken)
	})
}

// Page implements Handle.
func (s *Session) Page(ctx context.Context, req PageRequest) (Page, error) {
	return answer(ctx, s, func(taken *reader.Receipt) (Page, error) {
		from, truncated := s.stream.Clamp(req.Since)
		page := Page{IsTruncated: truncated, IsAlive: !s.stream.Exited()}
		if req.Raw {
			data := s.stream.RawPage(from, budget(req.MaxBytes))
			page.Output, page.Cursor = string(data), from+int64(len(data))
		} else {
			page.Output, page.Cursor = s.stream.Page(from, budget(req.MaxBytes))
		}
		page.HasMore = from < page.Cursor && page.Cursor < s.stream.End()
		s.warn(&page.Notes, taken)
		return page, nil
	})
}

// Search implements Handle.
func (s *Session) Search(ctx context.Context, req SearchRequest) (Match, error) {
	var m Match
	pattern, err := compilePattern("wait_for", "", req.Pattern, &m.Notes)
	if err != nil {
		return m, err
	}
	if req.ContextLines < 0 || req.TailLines < 0 {
		return m, fault.New(fault.InvalidParams, "context_lines and tail_lines can't be negative")
	}
	answers, err := s.checkAnswers(req.Answers, &m.Notes)
	if err != nil {
		return m, err
	}
	return answer(ctx, s, func(taken *reader.Receipt) (Match, error) {
		deadline := deadlineAfter(req.Timeout, defaultTimeout)
		stop, err := s.startAnswering(ctx, answers, deadline)
		if err != nil {
			return m, err
		}
		defer stop()
		from := *cmp.Or(req.Since, new(s.reader.Unread()))
		start, truncated := s.stream.Clamp(from)
		search := s.waiter.StartSearch(wait.SearchOptions{Pattern: pattern, From: start, ContextLines: min(req.ContextLines, maxContextLines)})
		defer search.AwaitStop()
		began := s.stream.End()
		over, err := s.awaitMatch(ctx, search, answers, deadline)
		found, warning, failure := search.Result()
		if err = cmp.Or(err, failure); err != nil {
			return m, err
		}
		at := s.waiter.AwaitQuickLook()
		m.Status, m.IsTruncated, m.Reconnected = statusOf(at), truncated, s.reader.Reconnected()
		m.ExitCode, m.Cursor = s.stream.Exit().Code, search.Searched() // more may have come since
		m.HumanInControl, m.Disconnected = s.personHasControl(), s.link.Disconnected()
		m.Warn(warning)
		m.Answered = reportAnswers(answers, &m.Notes)
		s.warn(&m.Notes, taken)
		if found == nil && !over {
			s.tellState(at, EndedTimeout, taken)
		} else {
			s.tellState(at, EndedMatch, taken)
		}
		if found == nil {
			m.TimedOut, m.Tail = !over, s.stream.Tail(start, cmp.Or(min(req.TailLines, maxTailLines), defaultTailLines), budget(req.MaxBytes))
			m.ExitCode = s.stream.ExitCodeSince(began, at)
			return m, nil
		}
		m.Matched, m.MatchLine, m.Cursor = true, found.Line, found.End
		if req.ContextLines > 0 {
			m.Context = found.Context(budget(req.MaxBytes))
		}
		passed := min(max(from, 0), start)
		if req.Since == nil { // another call may have returned some of it meanwhile
			passed = s.reader.Unread()
		}
		m.Output, m.Omitted = s.stream.Output(s.stream.SkipEcho(passed), found.End, budget(req.MaxBytes), stream.ClosingPrompt{})
		if from <= s.reader.Unread() { // otherwise it would pass over output that nobody has seen
			m.Taken = Taken{taken.TakeOutput(found.End), true}
		}
		return m, nil
	})
}

// awaitMatch reports whether a search is over before the deadline: it has matched, or nothing is left that could print.
// At a prompt that is idle from the start it waits all the same, since the caller may know of something to come.
func (s *Session) awaitMatch(ctx context.Context, search *wait.Search, answers *typist.Answers, deadline time.Time) (over bool, err error) {
	ended := func() bool { return search.Over() || s.stream.Exited() && search.CaughtUp() }
	at := s.waiter.AwaitQuickLook()
	idle := at.State == AtPrompt && !at.Unproven && !s.stream.TypedAhead()
	if idle && answers == nil {
		over, err = s.monitor.Await(ctx, deadline, func(time.Time) monitor.Pause { return monitor.Pause{Done: ended(), WakeOn: monitor.Urgent} })
	} else {
		var outcome wait.Outcome
		outcome, err = answers.Await(ctx, s.waiter, deadline, func(d settle.Decision) monitor.Pause {
			switch {
			case ended():
				return monitor.Done
			case idle, s.personHasControl(): // a person may yet type what prints it
				return monitor.Pause{WakeOn: monitor.Urgent}
			case !d.Done:
				return d.Pause
			case d.Ending != EndedPrompt || !search.CaughtUp():
				return monitor.Pause{}
			}
			return monitor.Pause{Done: !s.keyboard.Queue.Busy() && s.waiter.AwaitNothingCanPrint(d.At), Limit: settle.LongQuiet}
		})
		over = outcome.Done
	}
	if !over {
		search.AwaitFinish(ctx)
	}
	return over || ended(), err
}

// Rewind makes output unread again, after an answer that never reached its caller.
func (s *Session) Rewind(position int64) {
	s.monitor.Lock()
	defer s.monitor.Unlock()
	s.reader.Rewind(position)
}
