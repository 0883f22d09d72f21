package stream

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/sessions/internal/stream/tape"
)

const (
	// trimmedRoom is for the prompts and blank lines that are taken out of a replay's text.
	trimmedRoom = 64 << 10
	// recentRedraws is several frames of a large window.
	recentRedraws = 128 << 10
)

// render returns the output in a range, without echoes and prompts. A result of more than limit bytes says only that there is too much.
func (s *Stream) render(from, to int64, limit int, closing ClosingPrompt) string {
	if from >= to {
		return ""
	}
	kept := limit + trimmedRoom + 4*s.cuts.echoText // an echo has prompts and ^ in it
	replay := s.tape.Replay(from, kept)
	defer replay.Release()
	var out strings.Builder
	for at := from; at < to && out.Len() <= limit; {
		start, p := at, s.acrossMarkers(s.cuts.at(at, to), to)
		for p.end < to && p.kind != hiddenPiece && p.kind != promptPiece && s.continuesLine(s.cuts.at(p.end, to)) {
			rest := s.cuts.at(p.end, to)
			p.end, p.next = rest.end, rest.next
		}
		replay.Flatten(s.isPaged(at))
		s.tape.Play(replay, p.end)
		at = p.end
		if p.kind == hiddenPiece || p.kind == promptPiece || p.kind == drawingPiece {
			replay.Discard()
			continue
		}
		text := replay.Cut()
		if len(text) > kept { // its end is missing, which trimming could hide
			return text
		}
		if start == from {
			text = s.restored(start, p, text)
		}
		if p.next != nil {
			text = p.next.Prompt.trim(text)
		} else if p.end == s.tape.End() {
			text = closing.trim(text)
		}
		if text = strings.TrimRight(s.clean(p, text), " "); text != "" {
			out.Grow(len(text) + 1)
			out.WriteString(strings.TrimSuffix(text, "\n"))
			out.WriteByte('\n')
		}
	}
	return strings.TrimRight(out.String(), "\n")
}

// continuesLine reports whether a piece starts with the rest of a line that was still arriving as keys were typed.
func (s *Stream) continuesLine(p piece) bool {
	if p.kind != echoPiece || !p.whole || !p.input.early {
		return false
	}
	first := s.tape.Bytes(p.offset, min(p.end, p.offset+1))
	return len(first) == 1 && first[0] >= ' ' && !strings.HasPrefix(p.input.echo.typed, string(first))
}

// jumpsRight is how a right-hand prompt starts, unlike indented output.
var jumpsRight = lazyre.New(`^[^\n ]*\x1b\[\d+[CG]`)

// clean takes out what is not output in a piece's text.
func (s *Stream) clean(p piece, text string) string {
	switch {
	case p.kind == echoPiece && p.whole:
		e := p.input.echo
		if p.input.Prompt.marker { // some pagers don't erase their marker, but start a new line
			e.entered = bytes.HasPrefix(bytes.TrimLeft(s.tape.Bytes(p.offset, p.offset+4), " \r"), []byte("\n"))
		}
		text = e.strip(text)
	case p.kind == idlePiece && strings.HasPrefix(text, "   ") && jumpsRight.Match(s.tape.Bytes(p.offset, p.offset+64)):
		_, text, _ = strings.Cut(text, "\n")
	}
	if s.shell.verbose {
		text = shell.WithoutHookEcho(text)
	}
	if p.kind >= betweenPiece && strings.TrimSpace(text) == "" {
		return ""
	}
	return text
}

// Span is a range of the raw stream.
type Span struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// Output renders a range, without echoes and prompts, in at most budget bytes and a marker.
// If it must leave out the middle, it says which span that was.
func (s *Stream) Output(from, to int64, budget int, closing ClosingPrompt) (string, *Span) {
	if text, fits := s.WholeOutput(from, to, budget, closing); fits {
		return text, nil
	}
	render := s.output(budget, closing)
	head, headEnd := s.tape.Head(from, min(to, s.tape.Reach(from)), budget/2, render)
	earliest := min(to, max(headEnd, s.tape.Start()))
	// A flood that fills the ring without a line feed is redrawing in place, and replaying all of it would add little.
	if recent := to - max(recentRedraws, 16*int64(budget)); headEnd < earliest && earliest < recent && !s.tape.HasLineFeed(earliest, recent) {
		earliest = recent
	}
	rear, rearStart := s.tape.Rear(earliest, to, budget-len(head), render)
	marker := fmt.Sprintf("[... omitted: cursors %d to %d; read_output with since_cursor pages through it ...]", headEnd, rearStart)
	if headEnd < s.tape.Start() {
		marker = fmt.Sprintf("[... omitted: cursors %d to %d; the buffer now starts at %d ...]", headEnd, rearStart, s.tape.Start())
	}
	return strings.Trim(head+"\n"+marker+"\n"+rear, "\n"), &Span{headEnd, rearStart}
}

// WholeOutput is Output for a caller that has no use for a part.
func (s *Stream) WholeOutput(from, to int64, budget int, closing ClosingPrompt) (text string, fits bool) {
	if s.tape.Reach(from) < to {
		return "", false
	}
	return s.tape.Whole(from, to, budget, s.output(budget, closing))
}

// Tail returns the last lines of the output from an offset on.
func (s *Stream) Tail(from int64, lines, budget int) string {
	text, _ := s.tape.Rear(max(from, s.tape.Start()), s.tape.End(), budget, s.output(budget, ClosingPrompt{}))
	all := strings.Split(text, "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// SkipEcho moves an offset past an echo, which may be far longer than the output.
func (s *Stream) SkipEcho(from int64) int64 {
	for from < s.End() {
		p := s.cuts.at(from, s.End())
		if p.kind != hiddenPiece {
			break
		}
		from = p.end
	}
	return from
}

// Clamp brings a caller's cursor into the ring, and says whether bytes after it are gone.
func (s *Stream) Clamp(cursor int64) (clamped int64, truncated bool) {
	cursor = min(max(cursor, 0), s.End())
	return max(cursor, s.Start()), cursor < s.Start()
}

// Page returns the transcript from an offset on, with its echoes and prompts, and the offset after it.
func (s *Stream) Page(from int64, budget int) (text string, next int64) {
	render := s.transcript(budget)
	text, next = s.tape.Head(from, s.End(), budget, render)
	if next == from && from < s.End() { // the budget is less than the next byte draws
		return render(from, from+1), from + 1
	}
	return text, next
}

// PageBefore returns the end of the transcript up to an offset.
func (s *Stream) PageBefore(to int64, budget int) string {
	text, _ := s.tape.Rear(min(to, s.Start()), to, budget, s.transcript(4*budget))
	return text
}

// RawPage returns bytes from an offset on. It never ends in part of a character, unless the stream does.
func (s *Stream) RawPage(from int64, budget int) []byte {
	data := s.tape.Bytes(from, min(s.End(), from+int64(max(budget, utf8.UTFMax))))
	if !s.Exited() || from+int64(len(data)) < s.End() {
		data = data[:len(data)-runes.Unfinished(data)]
	}
	return data
}

// output renders ranges without their echoes and prompts.
func (s *Stream) output(limit int, closing ClosingPrompt) tape.Render {
	return func(from, to int64) string { return s.render(from, to, limit, closing) }
}

// transcript renders ranges whole.
func (s *Stream) transcript(limit int) tape.Render {
	return func(from, to int64) string {
		replay := s.tape.Replay(from, limit)
		defer replay.Release()
		s.tape.Play(replay, to)
		return replay.Cut()
	}
}
