// Package dfa rules out the lines that a regular expression can't match, for one table look-up a character.
// Package regexp has no such automaton, and takes 10 to 100 times as long over a line that doesn't match.
//
// The table is filled in as the text asks for it. A state is the set of instructions that took the latest character,
// with the kind of that character if the program has anchors, such as ^ or \b, which depend on it.
package dfa

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	// maxProgram bounds the instructions of a program, and so the cost of filling in one entry.
	maxProgram = 4096
	// maxBytes bounds the table and its states. It also keeps an index into the table within 16 bits.
	maxBytes = 120 << 10
	// restartAfter is how much text must pass before a full table is begun again, so that filling it never dominates.
	restartAfter = 1 << 20
)

// state is the index of a row in the table, or one of the values below.
type state = uint16

const (
	unknown state = iota // the entry has not been filled in
	maybe                // there is a match, or no room to find out
	noMatch              // only in the column for the text's end
	start
)

// edge stands for the character before a text and the one after it, as in package syntax.
const edge = -1

// Filter is the automaton of one expression. It is not safe for concurrent use. A nil Filter rules out nothing.
type Filter struct {
	program *syntax.Prog
	// anchors holds those that the program has.
	anchors syntax.EmptyOp
	// Characters that the program can't tell apart share a column. firsts holds the first of each, and ends with edge.
	firsts []rune
	// byteColumn has the column for an ASCII byte. For any other it has that of U+FFFD, as which it counts if it is
	// invalid; or, if it starts characters of other columns, that of the text's end, where no state stays as it is.
	byteColumn [256]uint16

	table []state
	// A state's key is that kind, as an index into kinds, and then its instructions, in two bytes each.
	keys   []string
	states map[string]state
	// bytes is the size of all that, and passed that of the text since it was empty.
	bytes, passed int

	// These are only kept to be reused.
	visited []bool
	stack   []uint32
	key     []byte
}

// New returns a filter for a program, or nil if that is too large.
func New(program *syntax.Prog) *Filter {
	if len(program.Inst) > maxProgram {
		return nil
	}
	f := &Filter{program: program, firsts: append(boundaries(program), edge), visited: make([]bool, len(program.Inst))}
	if 2*len(f.firsts) > maxBytes/8 {
		return nil
	}
	for _, inst := range program.Inst {
		if inst.Op == syntax.InstEmptyWidth {
			f.anchors |= syntax.EmptyOp(inst.Arg)
		}
	}
	f.assignBytes()
	f.restart()
	return f
}

// boundaries returns, in order, the characters that a program may treat otherwise than the one before.
func boundaries(program *syntax.Prog) []rune {
	found := []rune{0, '\n', '\n' + 1, '0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1}
	seen := map[*rune]bool{} // the copies of a repeated class share their ranges
	for _, inst := range program.Inst {
		switch {
		case len(inst.Rune) == 1:
			r := inst.Rune[0]
			found = append(found, r, r+1)
			for other := unicode.SimpleFold(r); other != r && syntax.Flags(inst.Arg)&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
				found = append(found, other, other+1)
			}
		case len(inst.Rune) > 1 && !seen[&inst.Rune[0]]:
			seen[&inst.Rune[0]] = true
			for pair := range slices.Chunk(inst.Rune, 2) {
				found = append(found, pair[0], pair[1]+1)
			}
		}
	}
	slices.Sort(found)
	return slices.Clone(slices.Compact(found))
}

func (f *Filter) assignBytes() {
	for b := range f.byteColumn {
		r := rune(b)
		if r >= utf8.RuneSelf {
			r = utf8.RuneError
		}
		f.byteColumn[b] = uint16(f.column(r))
	}
	end, invalid := len(f.firsts)-1, f.column(utf8.RuneError)
	for column, first := range f.firsts[:end] {
		last := rune(unicode.MaxRune)
		if column+1 < end {
			last = f.firsts[column+1] - 1
		}
		for b := leadByte(max(first, utf8.RuneSelf)); column != invalid && last >= utf8.RuneSelf && b <= leadByte(last); b++ {
			f.byteColumn[b] = uint16(end)
		}
	}
}

// leadByte is the first byte of a character beyond ASCII. Package utf8 would give another for a surrogate.
func leadByte(r rune) rune {
	switch {
	case r < 1<<11:
		return 0xc0 | r>>6
	case r < 1<<16:
		return 0xe0 | r>>12
	}
	return 0xf0 | r>>18
}

func (f *Filter) column(r rune) int {
	i, exact := slices.BinarySearch(f.firsts[:len(f.firsts)-1], r)
	if !exact {
		i--
	}
	return i
}

func (f *Filter) restart() {
	f.table, f.keys, f.states, f.bytes, f.passed = make([]state, start), nil, map[string]state{}, 0, 0
	f.intern([]byte{0})
}

// MayMatch is false only if a text holds no match, either alone or with a suffix after it. They must not split a character.
// Unless the table is full, it is true only if there is a match.
func (f *Filter) MayMatch(text, suffix []byte) bool {
	if f == nil {
		return true
	}
	if f.passed += len(text); f.bytes >= maxBytes && f.passed > restartAfter {
		f.restart()
	}
	at := f.run(start, text)
	return f.mayEndIn(at) || len(suffix) > 0 && f.mayEndIn(f.run(at, suffix))
}

func (f *Filter) mayEndIn(at state) bool { return at == maybe || f.next(at, len(f.firsts)-1) == maybe }

// run returns the state after a text.
func (f *Filter) run(at state, text []byte) state {
	for at != maybe {
		if text = text[f.idle(at, text):]; len(text) == 0 {
			break
		}
		column, size := int(f.byteColumn[text[0]]), 1
		if text[0] >= utf8.RuneSelf {
			var r rune
			r, size = utf8.DecodeRune(text)
			column = f.column(r)
		}
		at, text = f.next(at, column), text[size:]
	}
	return at
}

// idle counts the bytes at the start of a text that are known to leave a state as it is, which most of them do.
func (f *Filter) idle(at state, text []byte) int {
	row, columns := f.table[at:], &f.byteColumn
	for i, b := range text {
		if row[columns[b]] != at {
			return i
		}
	}
	return len(text)
}

func (f *Filter) next(from state, column int) state {
	if to := f.table[int(from)+column]; to != unknown {
		return to
	}
	return f.fill(from, column)
}

func (f *Filter) fill(from state, column int) state {
	to := f.step(f.keys[int(from-start)/len(f.firsts)], f.firsts[column])
	f.table[int(from)+column] = to
	return to
}

// kinds has one character of each kind that an anchor can tell from the others.
var kinds = []rune{edge, '\n', 'a', ' '}

func (f *Filter) kindOf(r rune) byte {
	if syntax.IsWordChar(r) && f.anchors&(syntax.EmptyWordBoundary|syntax.EmptyNoWordBoundary) != 0 {
		r = 'a'
	} else if r != '\n' {
		r = ' '
	}
	return byte(slices.Index(kinds, r))
}

// step gives a character to a state's instructions, and to the program's first, since a match may start anywhere.
func (f *Filter) step(key string, r rune) state {
	f.stack = append(f.stack[:0], uint32(f.program.Start))
	for i := 1; i < len(key); i += 2 {
		f.stack = append(f.stack, f.program.Inst[int(key[i])<<8|int(key[i+1])].Out)
	}
	clear(f.visited)
	for before := kinds[key[0]]; len(f.stack) > 0; {
		pc := f.stack[len(f.stack)-1]
		if f.stack = f.stack[:len(f.stack)-1]; f.visited[pc] {
			continue
		}
		f.visited[pc] = true
		switch inst := &f.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return maybe
		case syntax.InstAlt, syntax.InstAltMatch:
			f.stack = append(f.stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			f.stack = append(f.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^syntax.EmptyOpContext(before, r) == 0 {
				f.stack = append(f.stack, inst.Out)
			}
		}
	}
	if r == edge {
		return noMatch
	}
	f.key = append(f.key[:0], f.kindOf(r))
	for pc, visited := range f.visited {
		if inst := &f.program.Inst[pc]; visited && len(inst.Rune) > 0 && inst.MatchRune(r) {
			f.key = binary.BigEndian.AppendUint16(f.key, uint16(pc))
		}
	}
	return f.intern(f.key)
}

func (f *Filter) intern(key []byte) state {
	if known, ok := f.states[string(key)]; ok {
		return known
	}
	if f.bytes >= maxBytes {
		return maybe
	}
	const overhead = 48 // of the map and the list
	added, kept := state(len(f.table)), string(key)
	f.table = append(f.table, make([]state, len(f.firsts))...)
	f.keys, f.states[kept] = append(f.keys, kept), added
	f.bytes += 2*len(f.firsts) + len(key) + overhead
	return added
}
