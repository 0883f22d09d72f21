package stream

import (
	"strings"

	"pty-mcp/sessions/internal/screen/classify"
)

// ClosingPrompt is an unmarked prompt, or a pager's marker, that is not part of the output before it.
type ClosingPrompt struct {
	Text  string
	above int
	// drawn is set if the prompt's line may hold more than text, such as a right-hand prompt.
	drawn bool
	// marker is set for a pager's, and midLine if that follows output on its line. Otherwise all of the line goes.
	marker, midLine bool
	// buried is set if log lines follow it.
	buried bool
}

// ClosingPrompt returns the prompt that is showing, unless marks already set it apart from the output.
func (at Situation) ClosingPrompt() ClosingPrompt {
	if at.State != classify.AtPrompt || at.Own {
		return ClosingPrompt{}
	}
	return ClosingPrompt{Text: at.Prompt, above: at.Above, drawn: at.Typed == "", buried: at.Buried}
}

// trim takes the prompt off the end of a text.
func (p ClosingPrompt) trim(text string) string {
	switch {
	case p.Text == "":
		return text
	case p.buried:
		return p.dig(text)
	}
	body := strings.TrimRight(text, " ")
	start := strings.LastIndexByte(body, '\n') + 1
	last := body[start:]
	at := strings.LastIndex(last, p.Text)
	switch {
	case last == "":
		return text
	case p.midLine && at >= 0:
	case p.marker, strings.HasSuffix(p.Text, strings.TrimSpace(last)): // or the range starts inside the prompt
		at = 0
	case at < 0 || !p.drawn && at+len(p.Text) < len(last):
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

// dig takes the prompt out from under a log, and leaves the log.
func (p ClosingPrompt) dig(text string) string {
	at := strings.LastIndex(text, p.Text)
	start := strings.LastIndexByte(text[:max(at, 0)], '\n') + 1
	if at < 0 || strings.TrimSpace(text[start:at]) != "" {
		return text
	}
	return text[:start] + strings.TrimPrefix(strings.TrimLeft(text[at+len(p.Text):], " "), "\n")
}

// leftOut is text at the end of an answer that was taken for a prompt.
type leftOut struct {
	offset int64
	text   string
	// known is set if the session had shown that prompt before.
	known bool
}

// TookForPrompt says that an answer has taken the output from an offset on, without the prompt that it ends in.
// Should that turn out to be output, the answer that goes on from there starts with it.
func (s *Stream) TookForPrompt(from int64, at Situation) {
	closing := at.ClosingPrompt()
	if closing.Text == "" || closing.buried || at.Marked || from >= s.End() {
		return
	}
	tail := s.PageBefore(s.End(), MaxPrompt*(closing.above+2))
	s.leftOut = leftOut{offset: s.End(), text: tail[len(closing.trim(tail)):], known: at.Confidence == classify.Known}
}

// restored returns a piece's text after what was wrongly left out before it. A known prompt was one if a new line or a log follows.
func (s *Stream) restored(start int64, p piece, text string) string {
	l := s.leftOut
	if typedAt := p.whole && p.input != nil; start != l.offset || typedAt || strings.Trim(text, " ") == "" {
		return text
	}
	if rest, _, _ := strings.Cut(text, "\n"); l.known && (strings.TrimSpace(rest) == "" || classify.IsLog(rest) || strings.HasPrefix(rest, strings.TrimSpace(l.text))) {
		return text
	}
	return l.text + text
}
