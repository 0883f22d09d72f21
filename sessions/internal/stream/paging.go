package stream

import (
	"math"
	"slices"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/sessions/internal/screen/classify"
)

// maxPaged bounds the runs of less that are remembered.
const maxPaged = 16

// notePageTurn describes a key that answers a pager for the agent. less may show its pages on the alternate screen,
// which then counts as output from the command that started it up to the next other input.
func (s *Stream) notePageTurn(in *Input, k Keys, at Situation) {
	open := len(s.paged) > 0 && s.paged[len(s.paged)-1].To == math.MaxInt64
	if !k.MustAnswer || !at.Pages() {
		if open {
			s.paged[len(s.paged)-1].To = in.Offset
		}
		return
	}
	before, after := classify.CursorLine(s.term.Screen())
	midLine := at.LinePager && Squeeze(before+after) != Squeeze(at.Prompt)
	in.Prompt, in.OnDrawing = ClosingPrompt{Text: at.Prompt, drawn: true, marker: true, midLine: midLine, buried: at.Buried}, false
	in.InLess = at.Less
	if at.Less && !open {
		s.paged = append(slices.Delete(s.paged, 0, max(0, len(s.paged)+1-maxPaged)), Span{s.last.Offset, math.MaxInt64})
	}
}

func (s *Stream) isPaged(offset int64) bool {
	return slices.ContainsFunc(s.paged, func(span Span) bool { return offset >= span.From && offset < span.To })
}

// backsUp is how a pager starts to erase a marker without leaving its line.
var backsUp = lazyre.New(`^ ?(?:\x08|\x1b\[\d*D)`)

// acrossMarkers extends a piece over pagers' markers in mid-line that are erased in place, so that the line stays whole.
func (s *Stream) acrossMarkers(p piece, to int64) piece {
	for p.end < to && p.next != nil && p.next.Prompt.midLine && backsUp.Match(s.tape.Bytes(p.end, p.end+8)) {
		following := s.cuts.at(p.end, to)
		p.end, p.next = following.end, following.next
	}
	return p
}
