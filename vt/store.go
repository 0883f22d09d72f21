package vt

import (
	"unicode/utf8"

	"github.com/hinshun/vt10x"
)

// store is the adapter to vt10x, which holds one screen's cells and scrolls, erases and prints them.
// It is sent only CUP, EL, DECSTBM, SU, SD, SGR and printable runes, all in range, because vt10x:
//
//   - panics on a negative count, trusts any number, and misreads private and colon parameters,
//     so the stream is tokenized first;
//   - gives every rune one cell, so a wide one is followed by a spacer and a cluster is one private rune;
//   - has no dim, changes colours for bold and inverse, and confuses RGB 0,0,n with index n,
//     so a cell's foreground holds an index into a table of styles;
//   - has one saved cursor, enters the alternate screen when told to leave it, and swaps rows and
//     columns on a reset, so each screen has a store of its own, and a resize makes a new one;
//   - differs from xterm at margins and at a pending wrap, so the front end keeps the cursor, and
//     answers the queries about it.
type store struct {
	term    vt10x.Terminal
	styles  []Style
	indexes map[Style]int
	limit   int
	pen     Style
	pending []byte
}

func newStore(rows, cols int) *store {
	return &store{term: vt10x.New(vt10x.WithSize(cols, rows)), indexes: map[Style]int{}, limit: 2*rows*cols + 256}
}

// crowded reports whether most of the style table must be out of use.
func (s *store) crowded() bool { return len(s.styles) > s.limit }

func (s *store) read(into []cell, y, cols int) []cell {
	for x := range cols {
		glyph := s.term.Cell(x, y)
		c := cell{r: glyph.Char}
		if int(glyph.FG) < len(s.styles) {
			c.style = s.styles[glyph.FG]
		}
		into = append(into, c)
	}
	return into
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
	if i < 256 {
		s.pending = appendCSI(s.pending, 'm', 38, 5, i)
	} else {
		s.pending = appendCSI(s.pending, 'm', 38, 2, i>>16, i>>8&0xff, i&0xff)
	}
}

func (s *store) print(y, x int, cells []cell) {
	s.pending = appendCSI(s.pending, 'H', y+1, x+1)
	for _, c := range cells {
		s.setPen(c.style)
		s.pending = utf8.AppendRune(s.pending, max(c.r, ' '))
	}
}

func (s *store) eraseFrom(y, x int) {
	s.setPen(0)
	s.pending = appendCSI(appendCSI(s.pending, 'H', y+1, x+1), 'K')
}

func (s *store) scroll(op scroll) {
	s.setPen(0)
	s.pending = appendCSI(s.pending, 'r', op.top+1, op.bottom+1)
	if op.n > 0 {
		s.pending = appendCSI(s.pending, 'S', op.n)
	} else {
		s.pending = appendCSI(s.pending, 'T', -op.n)
	}
}

func (s *store) commit() {
	_, _ = s.term.Write(s.pending) // it writes to memory
	if s.pending = s.pending[:0]; cap(s.pending) > 16<<10 {
		s.pending = nil
	}
}
