package stream

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"pty-mcp/internal/text/clues"
	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/stream/dfa"
	"pty-mcp/vt"
)

const (
	maxMatchLine = 2000
	// filterAfter is how much text a search must see for a filter to be worth making.
	filterAfter = 2 << 10
)

// Search tries a pattern once on each line that its Feed gives it. It shares nothing with the stream.
type Search struct {
	pattern *Pattern
	// The sieve spares the filter, and that the pattern, nearly all the lines of a flood.
	// They are made once unfiltered passes filterAfter.
	sieve      *clues.Sieve
	filter     *dfa.Filter
	unfiltered int
	replay     *vt.Transcript
	piece      copiedPiece
	// ctx is that of the call in progress, for the replay's callback.
	ctx context.Context

	contextLines int
	// before is a ring of the latest lines, which starts at oldest.
	before [][]byte
	oldest int
	found  *Found
	// pastFirstLine is set once a line has ended.
	pastFirstLine bool
}

// Found is a line that matched.
type Found struct {
	Line string
	// End is the offset after it.
	End int64
	// Ended is false for an unfinished line. OnFirstLine is set if no line had ended before it, and it is no row of a drawing.
	Ended, OnFirstLine bool
	whole              []byte
	before, after      []string
}

// Matches reports whether another pattern matches the line too.
func (f *Found) Matches(ctx context.Context, p *Pattern) bool { return p.matchLine(ctx, f.whole) }

func newSearch(pattern *Pattern, replay *vt.Transcript, contextLines int) *Search {
	s := &Search{pattern: pattern, replay: replay, contextLines: contextLines, piece: copiedPiece{start: -1}}
	replay.Watch(s.tryLine)
	return s
}

// Found returns the match, or nil.
func (s *Search) Found() *Found { return s.found }

// Complete reports whether there is a match, with all the lines after it that were asked for.
func (s *Search) Complete() bool { return s.found != nil && len(s.found.after) == s.contextLines }

// Offset is how far the stream has been searched.
func (s *Search) Offset() int64 { return s.replay.Offset() }

// Play tries the lines that end in a batch. Once ctx has ended, the search is of no further use.
func (s *Search) Play(ctx context.Context, b Batch) {
	s.ctx = ctx
	if len(b.pieces) > 0 && s.replay.Offset() < b.start {
		s.replay.SkipTo(b.start)
	}
	s.replay.SaveMemory(b.crowded)
	for _, p := range b.pieces {
		if s.Complete() {
			return
		}
		if p.start == s.piece.start {
			p.echo = s.piece.echo
		} else if !p.continues {
			s.replay.Unfinished()
			s.replay.Discard()
		}
		s.piece = p
		b.tape.Play(s.replay, p.end)
	}
}

// TryUnfinished tries the lines that have not ended. A full-screen program sends only the cells that changed, so its
// whole rows are on the screen alone: drawing is that screen, or nil. Rows that are the same on old are not new output.
func (s *Search) TryUnfinished(ctx context.Context, drawing *Drawing, old *vt.Screen) {
	if s.ctx = ctx; s.found != nil {
		return
	}
	s.replay.Unfinished()
	if s.found != nil || drawing == nil {
		return
	}
	first := drawing.echo.outputRow(drawing.screen)
	for y, line := range drawing.screen.Lines {
		text := line.String()
		changed := !drawing.screen.SameSize(old) || old.Lines[y].String() != text
		if y < first || !changed || !s.replay.Drawn(y) {
			continue
		}
		if row := []byte(text); s.matches(row, row) {
			s.found = &Found{Line: text, End: s.replay.Offset(), whole: row, before: s.linesBefore()}
			return
		}
	}
}

func (s *Search) tryLine(line []byte, ended bool) {
	first := !s.pastFirstLine
	s.pastFirstLine = s.pastFirstLine || ended
	if s.piece.hidden || s.isEcho(line, ended) {
		return
	}
	trimmed := bytes.TrimRight(line, " ")
	switch {
	case !ended && len(trimmed) == 0:
	case s.found != nil:
		if !s.Complete() {
			s.found.after = append(s.found.after, runes.First(string(trimmed), maxMatchLine))
		}
	case s.matches(line, trimmed):
		s.found = &Found{Line: s.aroundMatch(trimmed), End: s.replay.Offset(), Ended: ended, OnFirstLine: first, whole: bytes.Clone(line), before: s.linesBefore()}
	case ended && s.contextLines > 0:
		s.remember(trimmed)
	}
}

// remember keeps a line as context. It reuses the oldest line's buffer, so that a flood allocates nothing.
func (s *Search) remember(line []byte) {
	if len(s.before) < s.contextLines {
		s.before = append(s.before, nil)
	}
	s.before[s.oldest] = append(s.before[s.oldest][:0], line[:min(len(line), maxMatchLine+1)]...)
	s.oldest = (s.oldest + 1) % s.contextLines
}

func (s *Search) linesBefore() (lines []string) {
	for _, line := range slices.Concat(s.before[s.oldest:], s.before[:s.oldest]) {
		lines = append(lines, runes.First(string(line), maxMatchLine))
	}
	return lines
}

// matches tries a line with and without the spaces at its end.
func (s *Search) matches(line, trimmed []byte) bool {
	if s.unfiltered < filterAfter {
		if s.unfiltered += len(line) + 1; s.unfiltered >= filterAfter {
			s.sieve, s.filter = clues.NewSieve(clues.Of(s.pattern.tree())), dfa.New(s.pattern.program())
		}
	}
	return s.sieve.MayHold(line) && s.filter.MayMatch(trimmed, line[len(trimmed):]) && s.pattern.matchLine(s.ctx, line)
}

func (s *Search) isEcho(line []byte, ended bool) bool {
	if s.piece.echo == nil || s.piece.echo.spent() {
		return false
	}
	e := *s.piece.echo
	e.likely = e.likely || !ended // the rest of it may be on its way
	isEcho := e.take(string(line), ended)
	if ended {
		*s.piece.echo = e
	}
	return isEcho
}

// aroundMatch returns a line, or the part of a very long one that matched.
func (s *Search) aroundMatch(line []byte) string {
	if len(line) > maxMatchLine {
		if start := s.pattern.index(s.ctx, line); start > maxMatchLine/2 {
			line = append([]byte("…"), bytes.ToValidUTF8(line[start-maxMatchLine/2:], nil)...)
		}
	}
	return runes.First(string(line), maxMatchLine)
}

// Context joins the line with those around it, dropping the farthest until they fit the budget.
func (f *Found) Context(budget int) string {
	for before, after := f.before, f.after; ; {
		text := strings.Join(slices.Concat(before, []string{f.Line}, after), "\n")
		switch {
		case len(text) <= budget || len(before)+len(after) == 0:
			return text
		case len(before) > len(after):
			before = before[1:]
		default:
			after = after[:len(after)-1]
		}
	}
}
