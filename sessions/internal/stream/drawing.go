package stream

import (
	"bytes"

	"pty-mcp/sessions/internal/screen/classify"
)

// drawingReach bounds the search for where drawing began or ended.
const drawingReach = 256 << 10

// MarkDrawing finds where a program began or ceased to paint the main screen since the latest input, as dialog
// and top do. On the alternate screen the emulator can tell by itself.
func (s *Stream) MarkDrawing(at Situation) {
	since := s.last
	painted := at.Painted && at.State != classify.AtPrompt && !s.term.Modes().AltScreen
	switch {
	case painted && !s.drawingAtEnd():
		raw, base := s.tape.Tail(since.Offset, drawingReach)
		start := latest(raw, bytes.LastIndex, "\x1b[2J", "\x1b[H\x1b[J")
		if start < 0 {
			start = latest(raw, bytes.Index, "\x1b[H", "\x1b[1;1H")
		}
		if start >= 0 {
			s.cuts.add(cut{offset: base + int64(start), kind: drawingPiece})
		}
	case !painted && since.OnDrawing:
		drawing := s.cuts.at(since.Offset, s.End())
		if drawing.kind != drawingPiece {
			return
		}
		// Curses and its kin turn the keypad off as they leave. Without that sign, keep everything.
		raw, base := s.tape.Tail(since.Offset, drawingReach)
		end := since.Offset
		if i := latest(raw[:max(0, drawing.end-base)], bytes.LastIndex, "\x1b[?1l", "\x1b>"); i >= 0 {
			end = base + int64(i)
		}
		s.cuts.add(cut{offset: end, kind: betweenPiece})
	}
}

// latest returns the greatest index that is found for any of the sequences, or -1.
func latest(raw []byte, index func(s, sep []byte) int, sequences ...string) int {
	best := -1
	for _, sequence := range sequences {
		best = max(best, index(raw, []byte(sequence)))
	}
	return best
}

// HideDrawing takes everything since an input for drawing, not output.
func (s *Stream) HideDrawing(since *Input) {
	s.cuts.relabel(since.Offset, s.End(), drawingPiece)
	s.cuts.add(cut{offset: s.End(), kind: outputPiece})
}

func (s *Stream) drawingAtEnd() bool { return s.cuts.at(s.End(), s.End()).kind == drawingPiece }
