package clues

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// window is how many bytes of a clue are looked for. Three more bytes of a word then hold the verdicts of earlier steps.
const window = 5

// Sieve looks for the starts of many clues in one pass, with no branch that depends on the text until one is there.
// It is the shift-or algorithm, with the clues dealt into eight groups. A nil Sieve rules out nothing.
type Sieve struct {
	// In the word for a byte, bit g of byte i is set if no clue of group g can have that byte at place i of the window.
	misfits [256]uint64
	clues   int
}

// NewSieve returns nil if the clues rule out no text.
func NewSieve(clues []Clue) *Sieve {
	s := &Sieve{}
	for b := range s.misfits {
		s.misfits[b] = 1<<(8*window) - 1
	}
	for _, clue := range clues {
		if clue.Text == "" || strings.ContainsRune(clue.Text, utf8.RuneError) { // any invalid byte matches that
			return nil
		}
		s.add(clue)
		for _, r := range clue.Text {
			if clue.Folded && unicode.SimpleFold(r) != r {
				s.addCasesBeyondASCII(r)
			}
		}
	}
	return s
}

// addCasesBeyondASCII makes a clue of each, since their bytes are not in step with those of the others.
func (s *Sieve) addCasesBeyondASCII(letter rune) {
	for r := unicode.SimpleFold(letter); ; r = unicode.SimpleFold(r) {
		if r >= utf8.RuneSelf {
			s.add(Clue{Text: string(r)})
		}
		if r == letter {
			return
		}
	}
}

// add puts a clue at the end of the window. Anything fits before a short one.
func (s *Sieve) add(clue Clue) {
	text := clue.Text[:min(len(clue.Text), window)]
	for place := range window {
		bit, i := uint64(1)<<(8*place+s.clues%8), place-(window-len(text))
		if i < 0 {
			for b := range s.misfits {
				s.misfits[b] &^= bit
			}
			continue
		}
		s.misfits[text[i]] &^= bit
		if lower := text[i] | caseBit; clue.Folded && lower >= 'a' && lower <= 'z' {
			s.misfits[text[i]^caseBit] &^= bit
		}
	}
	s.clues++
}

const caseBit = 'a' - 'A'

// MayHold is false only if a text holds none of the clues.
func (s *Sieve) MayHold(text []byte) bool {
	if s == nil {
		return true
	}
	const verdicts = math.MaxUint64 >> (8 * (window - 1)) << (8 * (window - 1))
	misfits := &s.misfits
	// A short clue may start the text, so bytes that are in few clues stand before it.
	state := misfits[0]<<24 | misfits[0]<<16 | misfits[0]<<8 | misfits[0] | verdicts
	for ; len(text) >= 4; text = text[4:] {
		state = state<<32 | misfits[text[0]]<<24 | misfits[text[1]]<<16 | misfits[text[2]]<<8 | misfits[text[3]]
		if state < verdicts {
			return true
		}
	}
	for _, b := range text {
		if state = state<<8 | misfits[b]; state < verdicts {
			return true
		}
	}
	return false
}
