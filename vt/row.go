package vt

import (
	"slices"
	"unique"
)

// spacer fills the second cell of a wide character. U+FFFF is no character.
const spacer = 0xffff

// cell is one staged cell. Rune zero is a blank that nothing was printed in.
type cell struct {
	r     rune
	style Style
}

// row is one row of a grid. While it is staged, its content is in cells or in packed, and fill follows that.
type row struct {
	cells []cell
	// packed stands for cells while the row has only been printed on from left to right, as in a flood.
	packed   packed
	isPacked bool
	// fill stands in every column past the content, so that erasing or filling a row costs the same at any width.
	fill    cell
	staged  bool
	slot    int // its row in the store
	wrapped bool
	padded  bool // it wrapped a column early, because a wide character came next

	// For a Transcript.
	shown  bool                  // printed on or passed by a line feed
	fresh  bool                  // changed since it was last offered to a watcher
	skip   int                   // leading columns that were there before the replay began
	tabs   []tabSpan             // where tabs moved the cursor, from left to right
	stowed unique.Handle[stowed] // its content while it is not staged
}

type tabSpan struct{ from, to int }

// blank makes the row a new, empty one.
func (r *row) blank() {
	r.cells, r.tabs, r.fill, r.skip = r.cells[:0], r.tabs[:0], cell{}, 0
	r.staged, r.isPacked, r.wrapped, r.padded, r.shown, r.fresh = true, false, false, false, false, false
}

func (r *row) at(x int) cell {
	if x < len(r.cells) {
		return r.cells[x]
	}
	return r.fill
}

func (r *row) extend(n int) {
	if old := len(r.cells); n > old {
		r.cells = slices.Grow(r.cells, n-old)[:n]
		if r.fill == (cell{}) {
			clear(r.cells[old:])
		} else {
			fill(r.cells[old:], r.fill)
		}
	}
}

// fill repeats a pattern through cells.
func fill(cells []cell, pattern ...cell) {
	for n := copy(cells, pattern); n < len(cells); n *= 2 {
		copy(cells[n:], cells[:n])
	}
}

// spellOut turns the fill into cells.
func (r *row) spellOut(cols int) {
	if r.fill != (cell{}) {
		r.extend(cols)
		r.fill = cell{}
	}
}

// split blanks a wide character that straddles the boundary before column x.
func (r *row) split(x int) {
	if x > 0 && x < len(r.cells) && r.cells[x].r == spacer {
		r.cells[x-1].r, r.cells[x].r = ' ', ' '
		r.fresh = true
	}
}

// open returns cells for the caller to overwrite, all of them.
func (r *row) open(from, to int) []cell {
	if from < len(r.cells) {
		r.split(from)
		r.split(to)
	} else if from > len(r.cells) {
		r.extend(from)
	}
	if to > len(r.cells) {
		r.cells = slices.Grow(r.cells, to-len(r.cells))[:to]
	}
	r.fresh = true
	r.shown = true
	return r.cells[from:to]
}

func (r *row) erase(from, to, cols int, style Style) {
	if from >= to {
		return
	}
	if len(r.tabs) > 0 {
		r.tabs = slices.DeleteFunc(r.tabs, func(t tabSpan) bool { return t.from >= from && t.from < to })
	}
	switch blank := (cell{0, style}); {
	case blank == r.fill && to >= len(r.cells):
		r.truncate(from)
	case to == cols:
		r.extend(from)
		r.truncate(from)
		r.fill = blank
	default:
		shown := r.shown
		fill(r.open(from, to), blank)
		r.shown = shown
	}
}

func (r *row) truncate(n int) {
	if n < len(r.cells) {
		r.split(n)
		r.fresh = true
		r.cells = r.cells[:n]
	}
}

// insert shifts the cells from x on to the right by n.
func (r *row) insert(x, n, cols int, style Style) {
	n = min(n, cols-x)
	r.split(x)
	r.truncate(cols - n)
	if old := len(r.cells); x < old {
		r.extend(old + n)
		copy(r.cells[x+n:], r.cells[x:old])
		clear(r.cells[x : x+n])
		r.fresh = true
	}
	r.erase(x, x+n, cols, style)
	if len(r.cells) == cols {
		r.fill = cell{0, style}
	}
	for len(r.cells) > x && r.cells[len(r.cells)-1] == r.fill { // or the next shift would move blanks
		r.cells = r.cells[:len(r.cells)-1]
	}
}

// remove shifts the cells after x+n to the left by n.
func (r *row) remove(x, n, cols int, style Style) {
	n = min(n, cols-x)
	r.split(x)
	r.split(x + n)
	if old := len(r.cells); x < old {
		r.fresh = true
		r.cells = slices.Delete(r.cells, x, min(x+n, old))
	}
	r.erase(cols-n, cols, cols, style)
}
