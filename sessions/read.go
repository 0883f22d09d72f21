package sessions

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/stream/tape"
)

const (
	maxContextLines = 50
	maxTailLines    = 100
)

// clampCursor brings a caller's cursor into the ring, and says whether bytes after it are gone.
func (s *Session) clampCursor(cursor int64) (clamped int64, truncated bool) {
	cursor = min(max(cursor, 0), s.tape.End())
	return max(cursor, s.tape.Start()), cursor < s.tape.Start()
}

// Page implements Handle.
func (s *Session) Page(_ context.Context, req PageRequest) (Page, error) {
	s.begin()
	defer s.mu.Unlock()
	from, truncated := s.clampCursor(req.Since)
	end, limit := s.tape.End(), budget(req.MaxBytes)
	page := Page{IsTruncated: truncated, IsAlive: !s.ended, Notes: s.warnings()}
	if req.Raw {
		data := s.tape.Bytes(from, min(end, from+int64(max(limit, utf8.UTFMax))))
		if !s.ended || from+int64(len(data)) < end {
			data = data[:len(data)-runes.Unfinished(data)]
		}
		page.Output, page.Cursor = string(data), from+int64(len(data))
		page.HasMore = page.Cursor < end && len(data) > 0
		return page, nil
	}
	render := s.transcript(limit)
	page.Output, page.Cursor = s.tape.Head(from, end, limit, render)
	if page.Cursor == from && from < end { // the budget is less than the next byte draws
		page.Output, page.Cursor = render(from, from+1), from+1
	}
	page.HasMore = page.Cursor < end
	return page, nil
}

// transcript renders ranges whole, with their echoes and prompts.
func (s *Session) transcript(limit int) tape.Render {
	return func(from, to int64) string {
		replay := s.tape.Replay(from, limit)
		s.tape.Play(replay, to)
		return replay.Cut()
	}
}

// Search implements Handle.
func (s *Session) Search(ctx context.Context, req SearchRequest) (Match, error) {
	var m Match
	pattern, err := compilePattern("wait_for", req.Pattern, &m.Notes)
	if err != nil {
		return m, err
	}
	if req.ContextLines < 0 || req.TailLines < 0 {
		return m, fault.New(fault.InvalidParams, "context_lines and tail_lines can't be negative")
	}
	s.begin()
	defer s.mu.Unlock()
	from := s.unread
	if req.Since != nil {
		from = *req.Since
	}
	from, m.IsTruncated = s.clampCursor(from)
	w := s.watch(pattern, from, min(req.ContextLines, maxContextLines))
	defer w.stop()
	done, err := s.await(ctx, deadlineAfter(req.Timeout, defaultTimeout), func(now time.Time) pause {
		next := w.check(now)
		next.done = next.done || s.ended
		return next
	})
	if err != nil {
		return m, err
	}
	w.tryUnfinished()
	r := s.standing()
	m.Status, m.ExitCode, m.Cursor = r.status(), s.exitCode, s.tape.End()
	m.Warn(s.warnings().Warning)
	limit := budget(req.MaxBytes)
	if w.found == nil {
		lines := min(req.TailLines, maxTailLines)
		if lines == 0 {
			lines = defaultTailLines
		}
		m.TimedOut, m.Tail = !done, s.tail(from, lines, limit)
		return m, nil
	}
	m.Matched, m.MatchLine, m.Cursor = true, w.found.line, w.found.end
	if w.context > 0 {
		m.Context = contextAround(w.before, w.found.line, w.after, limit)
	}
	if from <= max(s.unread, s.tape.Start()) { // otherwise it would pass over output that nobody has seen
		m.Taken = s.take(w.found.end)
	}
	return m, nil
}

// contextAround joins lines, dropping the farthest until they fit.
func contextAround(before []string, line string, after []string, limit int) string {
	for {
		text := strings.Join(slices.Concat(before, []string{line}, after), "\n")
		switch {
		case len(text) <= limit || len(before)+len(after) == 0:
			return text
		case len(before) > len(after):
			before = before[1:]
		default:
			after = after[:len(after)-1]
		}
	}
}
