package sessions

import (
	"slices"
	"sort"
)

// Bounds on the cuts that are remembered, and on the typed text that they hold.
const (
	maxCuts     = 4096
	maxEchoText = 4 << 20
)

// pieceKind says what the stream holds from one cut to the next.
type pieceKind int

const (
	outputPiece pieceKind = iota
	// echoPiece follows an input: its echo, if there is one, and then output.
	echoPiece
	// hiddenPiece is nothing but echo, or what a shell's hooks print.
	hiddenPiece
	// promptPiece is a marked prompt. It is not output, but wait_for may match it.
	promptPiece
	// drawingPiece is a full-screen program at work on the main screen.
	drawingPiece
	// betweenPiece lies between a command and the prompt: news about jobs, or padding.
	betweenPiece
	// idlePiece follows a marked prompt: a right-hand prompt, or a background job's output.
	idlePiece
)

// cut is a place where the stream changes its nature.
type cut struct {
	offset int64
	kind   pieceKind
	// input is set if the cut is where something was typed.
	input *typing
}

// script divides the stream into pieces, so that output can be told from echo and prompts by position.
type script struct {
	cuts     []cut // by offset
	echoText int
}

func (s *script) add(c cut) {
	s.cuts = slices.Insert(s.cuts, s.after(c.offset), c)
	if c.input != nil {
		s.echoText += len(c.input.echo.typed)
	}
	if len(s.cuts) > maxCuts || s.echoText > maxEchoText {
		s.cuts = slices.Delete(s.cuts, 0, len(s.cuts)/2)
		s.echoText = 0
		for _, kept := range s.cuts {
			if kept.input != nil {
				s.echoText += len(kept.input.echo.typed)
			}
		}
	}
}

// after returns the index of the first cut past an offset.
func (s *script) after(offset int64) int {
	return sort.Search(len(s.cuts), func(i int) bool { return s.cuts[i].offset > offset })
}

// hide makes everything from the cut at an offset to the end so far a hidden piece.
func (s *script) hide(from int64) {
	for i := len(s.cuts) - 1; i >= 0 && s.cuts[i].offset >= from; i-- {
		s.cuts[i].kind = hiddenPiece
	}
}

// hideDrawing takes the pieces from a cut to the end so far for drawing.
func (s *script) hideDrawing(from, end int64) {
	for i := s.after(from - 1); i < len(s.cuts); i++ {
		s.cuts[i].kind = drawingPiece
	}
	s.add(cut{offset: end, kind: outputPiece})
}

func (s *script) remove(input *typing) {
	s.cuts = slices.DeleteFunc(s.cuts, func(c cut) bool { return c.input == input })
}

// piece is a range of one kind.
type piece struct {
	cut
	end int64
	// whole is set if the range starts at the cut.
	whole bool
	// next is the input typed at its end, if there is one.
	next *typing
}

// at returns the piece that holds an offset, cut off at to.
func (s *script) at(offset, to int64) piece {
	i := s.after(offset)
	p := piece{end: to}
	if i > 0 {
		p.cut = s.cuts[i-1]
	}
	p.whole = p.offset == offset
	if i < len(s.cuts) {
		p.end = min(to, s.cuts[i].offset)
	}
	for ; i < len(s.cuts) && s.cuts[i].offset == p.end && p.next == nil; i++ {
		p.next = s.cuts[i].input
	}
	return p
}
