package sessions

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

// closingPrompt is an unmarked prompt, or a pager's marker, that is not part of the output before it.
type closingPrompt struct {
	text  string
	above int
	// drawn is set if the prompt's line may hold more than text, such as a right-hand prompt.
	drawn bool
	// marker is set if the whole line goes, as for a pager.
	marker bool
}

func (r reading) closingPrompt() closingPrompt {
	if r.State != AtPrompt || r.own || r.Buried {
		return closingPrompt{}
	}
	return closingPrompt{text: r.Prompt, above: r.Above, drawn: r.Typed == ""}
}

// trim takes the prompt off the end of a text.
func (p closingPrompt) trim(text string) string {
	if p.text == "" {
		return text
	}
	body := strings.TrimRight(text, " ")
	start := strings.LastIndexByte(body, '\n') + 1
	last := body[start:]
	at := strings.LastIndex(last, p.text)
	switch {
	case last == "":
		return text
	case p.marker, strings.HasSuffix(p.text, strings.TrimSpace(last)): // or the range starts inside the prompt
		at = 0
	case at < 0 || !p.drawn && at+len(p.text) < len(last):
		return text
	}
	if strings.TrimSpace(last[:at]) != "" { // output that lacked a newline
		return body[:start+at]
	}
	body = body[:start]
	for range p.above {
		body = body[:strings.LastIndexByte(strings.TrimSuffix(body, "\n"), '\n')+1]
	}
	return body
}

// render returns the output in a range, without echoes and prompts. Past limit bytes it may stop early.
func (s *Session) render(from, to int64, limit int, closing closingPrompt) string {
	if from >= to {
		return ""
	}
	replay := s.tape.Replay(from, limit+maxEchoText)
	var out strings.Builder
	for at := from; at < to && out.Len() <= limit; {
		p := s.script.at(at, to)
		s.tape.Play(replay, p.end)
		at = p.end
		if p.kind == hiddenPiece || p.kind == promptPiece || p.kind == drawingPiece {
			replay.Discard()
			continue
		}
		text := replay.Cut()
		if p.next != nil {
			text = p.next.prompt.trim(text)
		} else if p.end == s.tape.End() {
			text = closing.trim(text)
		}
		if text = strings.TrimRight(s.clean(p, text), " "); text != "" {
			out.WriteString(strings.TrimSuffix(text, "\n"))
			out.WriteByte('\n')
		}
	}
	return strings.TrimRight(out.String(), "\n")
}

// jumpsRight is how a right-hand prompt starts, unlike indented output.
var jumpsRight = regexp.MustCompile(`^[^\n ]*\x1b\[\d+[CG]`)

// clean takes out what is not output in a piece's text.
func (s *Session) clean(p piece, text string) string {
	switch {
	case p.kind == echoPiece && p.whole:
		e := p.input.echo
		if p.input.prompt.marker { // some pagers don't erase their marker, but start a new line
			e.entered = bytes.HasPrefix(bytes.TrimLeft(s.tape.Bytes(p.offset, p.offset+4), " \r"), []byte("\n"))
		}
		text = e.strip(text)
	case p.kind == idlePiece && strings.HasPrefix(text, "   ") && jumpsRight.Match(s.tape.Bytes(p.offset, p.offset+64)):
		_, text, _ = strings.Cut(text, "\n")
	}
	if p.kind >= betweenPiece && strings.TrimSpace(text) == "" {
		return ""
	}
	return text
}

// excerpt renders a range in at most budget bytes and a marker, leaving out its middle if it must.
func (s *Session) excerpt(from, to int64, budget int, closing closingPrompt) (string, *Span) {
	render := func(from, to int64) string { return s.render(from, to, budget, closing) }
	reach := min(to, s.tape.Reach(from))
	if reach == to {
		if text, end := s.tape.Head(from, to, budget, render); end == to {
			return text, nil
		}
	}
	head, headEnd := s.tape.Head(from, reach, budget/2, render)
	rear, rearStart := s.tape.Rear(min(to, max(headEnd, s.tape.Start())), to, budget-len(head), render)
	marker := fmt.Sprintf("[... omitted: cursors %d to %d; read_output with since_cursor pages through it ...]", headEnd, rearStart)
	if headEnd < s.tape.Start() {
		marker = fmt.Sprintf("[... omitted: cursors %d to %d; the buffer now starts at %d ...]", headEnd, rearStart, s.tape.Start())
	}
	return strings.Trim(head+"\n"+marker+"\n"+rear, "\n"), &Span{headEnd, rearStart}
}

// tail returns the last lines of a range.
func (s *Session) tail(from int64, lines, budget int) string {
	text, _ := s.tape.Rear(max(from, s.tape.Start()), s.tape.End(), budget, func(from, to int64) string {
		return s.render(from, to, budget, closingPrompt{})
	})
	all := strings.Split(text, "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// markDrawing finds where a program began or ceased to paint the main screen, as dialog and top do.
// On the alternate screen the emulator can tell by itself.
func (s *Session) markDrawing(r reading, since *typing) {
	painted := r.Painted && r.State != AtPrompt && !s.term.Modes().AltScreen
	if painted == since.onDrawing && (!painted || s.drawingAtEnd()) {
		return
	}
	raw, base := s.tape.Tail(since.offset, 256<<10)
	find := func(index func(s, sep []byte) int, marks ...string) int {
		best := -1
		for _, mark := range marks {
			best = max(best, index(raw, []byte(mark)))
		}
		return best
	}
	switch {
	case painted && !s.drawingAtEnd():
		at := find(bytes.LastIndex, "\x1b[2J", "\x1b[H\x1b[J")
		if at < 0 {
			at = find(bytes.Index, "\x1b[H", "\x1b[1;1H")
		}
		if at >= 0 {
			s.script.add(cut{offset: base + int64(at), kind: drawingPiece})
		}
	case !painted && s.script.at(since.offset, s.tape.End()).kind == drawingPiece:
		// Curses and its kin turn the keypad off as they leave. Without that sign, keep everything.
		end := s.script.at(since.offset, s.tape.End()).end
		raw = raw[:max(0, end-base)]
		if at := find(bytes.LastIndex, "\x1b[?1l", "\x1b>"); at >= 0 {
			s.script.add(cut{offset: base + int64(at), kind: betweenPiece})
		} else {
			s.script.add(cut{offset: since.offset, kind: betweenPiece})
		}
	}
}

func (s *Session) drawingAtEnd() bool {
	return s.script.at(s.tape.End(), s.tape.End()).kind == drawingPiece
}
