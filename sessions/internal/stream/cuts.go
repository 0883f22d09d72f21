package stream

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
	input *Input
}

// cuts divide the stream into pieces, so that output can be told from echo and prompts by position.
type cuts struct {
	all      []cut // by offset
	echoText int
}

func (s *cuts) add(c cut) {
	s.all = slices.Insert(s.all, s.after(c.offset), c)
	if c.input != nil {
		s.echoText += len(c.input.echo.typed)
	}
	if len(s.all) > maxCuts || s.echoText > maxEchoText {
		s.all = slices.Delete(s.all, 0, len(s.all)/2)
		s.echoText = 0
		for _, kept := range s.all {
			if kept.input != nil {
				s.echoText += len(kept.input.echo.typed)
			}
		}
	}
}

// after returns the index of the first cut past an offset.
func (s *cuts) after(offset int64) int {
	return sort.Search(len(s.all), func(i int) bool { return s.all[i].offset > offset })
}

// relabel changes the kind of the pieces that start at from, at to, or between them.
func (s *cuts) relabel(from, to int64, kind pieceKind) {
	for i := s.after(from - 1); i < s.after(to); i++ {
		s.all[i].kind = kind
	}
}

func (s *cuts) remove(input *Input) {
	s.all = slices.DeleteFunc(s.all, func(c cut) bool { return c.input == input })
}

// piece is a range of one kind.
type piece struct {
	cut
	end int64
	// whole is set if the range starts at the cut.
	whole bool
	// next is the input typed at its end, if there is one.
	next *Input
}

// at returns the piece that holds an offset, cut off at to.
func (s *cuts) at(offset, to int64) piece {
	i := s.after(offset)
	p := piece{end: to}
	if i > 0 {
		p.cut = s.all[i-1]
	}
	p.whole = p.offset == offset
	if i < len(s.all) {
		p.end = min(to, s.all[i].offset)
	}
	for ; i < len(s.all) && s.all[i].offset == p.end && p.next == nil; i++ {
		p.next = s.all[i].input
	}
	return p
}
