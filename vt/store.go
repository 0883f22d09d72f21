package vt

import (
	"slices"
	"unicode/utf8"

	"github.com/hinshun/vt10x"
)

// store is the adapter to vt10x, which holds one screen's cells.
// It is sent only CUP, CUF, EL, SGR and printable runes, all in range, because vt10x:
//
//   - panics on a negative count, trusts any number, and misreads private and colon parameters,
//     so the stream is tokenized first;
//   - gives every rune one cell, so a wide one is followed by a spacer and a cluster is one private rune;
//   - has no dim, changes colours for bold and inverse, and confuses RGB 0,0,n with index n,
//     so a cell's foreground holds an index into a table of styles;
//   - has one saved cursor, enters the alternate screen when told to leave it, and swaps rows and
//     columns on a reset, so each screen has a store of its own, and a resize makes a new one;
//   - differs from xterm at margins and at a pending wrap, so the front end keeps the cursor, and
//     answers the queries about it;
//   - clears every cell that scrolls in, so a row keeps one slot in it wherever the row moves;
//   - allocates twice for every rune, so it is sent only the cells that differ from those it has;
//   - allocates two whole screens, so it starts with one slot and grows as they are used.
type store struct {
	term    vt10x.Terminal
	used    []int // for each slot, the columns in use
	styles  []Style
	indexes map[Style]int
	limit   int
	pen     Style
	at      point // vt10x's cursor, with a slot for y
	pending []byte
	buffer  []cell
}

// minSkip is the fewest cells that cost vt10x more to print than to move over.
const minSkip = 6

func newStore(rows, cols int) *store {
	return &store{
		term: vt10x.New(vt10x.WithSize(cols, 1)), used: make([]int, rows),
		indexes: map[Style]int{}, limit: 2*rows*cols + 256,
	}
}

// crowded reports whether most of the style table must be out of use.
func (s *store) crowded() bool { return len(s.styles) > s.limit }

func (s *store) cell(x, slot int) cell {
	glyph := s.term.Cell(x, slot)
	if int(glyph.FG) < len(s.styles) {
		return cell{glyph.Char, s.styles[glyph.FG]}
	}
	return cell{r: glyph.Char}
}

// read appends the cells in a slot.
func (s *store) read(into []cell, slot int) []cell {
	into = slices.Grow(into, s.used[slot])
	for x := range s.used[slot] {
		into = append(into, s.cell(x, slot))
	}
	return into
}

// line renders a slot.
func (s *store) line(slot int, c *clusters) Line {
	var runs [32]Run
	s.buffer = s.read(s.buffer[:0], slot)
	text, found := c.appendLine(s.pending, runs[:0], s.buffer)
	s.pending = text[:0]
	return Line{Text: string(text), Runs: visibleRuns(found)}
}

// write makes a slot hold the cells, and reports whether that changed it.
func (s *store) write(slot int, cells []cell) bool {
	used := s.used[slot]
	if used == 0 && len(cells) > 0 {
		s.grow(slot)
	}
	differs := func(x int) bool {
		has := cell{r: ' '}
		if x < used {
			has = s.cell(x, slot)
		}
		return has != cell{max(cells[x].r, ' '), cells[x].style}
	}
	for x := 0; x < len(cells); x++ {
		if !differs(x) {
			continue
		}
		if s.at.y != slot || s.at.x > x || x-s.at.x >= minSkip {
			s.moveTo(x, slot)
		}
		for x+minSkip < len(cells) && differs(x+minSkip) { // those in between are too few to move over
			x += minSkip
		}
		for ; s.at.x <= x; s.at.x++ {
			s.setPen(cells[s.at.x].style)
			s.pending = utf8.AppendRune(s.pending, max(cells[s.at.x].r, ' '))
		}
	}
	if used > len(cells) {
		s.moveTo(len(cells), slot)
		s.setPen(0)
		s.pending = appendCSI(s.pending, 'K')
	}
	s.used[slot] = len(cells)
	if len(s.pending) == 0 {
		return false
	}
	s.flush()
	return true
}

func (s *store) flush() {
	_, _ = s.term.Write(s.pending) // it writes to memory
	s.pending = s.pending[:0]
}

// grow makes sure that vt10x has a slot.
func (s *store) grow(slot int) {
	cols, slots := s.term.Size()
	if slot < slots {
		return
	}
	s.setPen(0) // new cells take the pen's colour
	s.moveTo(0, 0)
	s.flush()
	s.term.Resize(cols, min(max(slot+1, 4*slots), len(s.used)))
}

func (s *store) moveTo(x, slot int) {
	switch {
	case s.at == point{x, slot}:
	case s.at.y == slot && s.at.x < x:
		s.pending = appendCSI(s.pending, 'C', x-s.at.x)
	case x == 0:
		s.pending = appendCSI(s.pending, 'H', slot+1)
	default:
		s.pending = appendCSI(s.pending, 'H', slot+1, x+1)
	}
	s.at = point{x, slot}
}

func (s *store) setPen(style Style) {
	if style == s.pen {
		return
	}
	s.pen = style
	if style == 0 {
		s.pending = appendCSI(s.pending, 'm')
		return
	}
	i, ok := s.indexes[style]
	if !ok {
		i = len(s.styles)
		s.styles, s.indexes[style] = append(s.styles, style), i
	}
	switch {
	case i < 8:
		s.pending = appendCSI(s.pending, 'm', 30+i)
	case i < 16:
		s.pending = appendCSI(s.pending, 'm', 90+i-8)
	case i < 256:
		s.pending = appendCSI(s.pending, 'm', 38, 5, i)
	default:
		s.pending = appendCSI(s.pending, 'm', 38, 2, i>>16, i>>8&0xff, i&0xff)
	}
}
