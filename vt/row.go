package vt

import "slices"

// spacer fills the second cell of a wide character. U+FFFF is no character.
const spacer = 0xffff

// cell is one staged cell. Rune zero is a blank that nothing was printed in.
type cell struct {
	r     rune
	style Style
}

// row is one row of a grid. While it is staged, cells is its content and everything past them is blank.
type row struct {
	cells []cell
	// plain stands for cells while the row holds only unstyled ASCII, as most rows of a flood do all their lives.
	plain   []byte
	staged  bool
	slot    int // its row in the store
	wrapped bool

	// For a Transcript.
	shown bool      // printed on or passed by a line feed
	fresh bool      // changed since it was last offered to a watcher
	skip  int       // leading columns that were there before the replay began
	tabs  []tabSpan // where tabs moved the cursor, from left to right
}

type tabSpan struct{ from, to int }

// blank makes the row a new, empty one.
func (r *row) blank() {
	*r = row{cells: r.cells[:0], plain: r.plain[:0], staged: true, slot: r.slot, tabs: r.tabs[:0]}
}

// expand turns plain text into cells.
func (r *row) expand() {
	if len(r.plain) > 0 {
		cells := r.open(0, len(r.plain))
		for i, b := range r.plain {
			cells[i] = cell{r: rune(b)}
		}
		r.plain = r.plain[:0]
	}
}

func (r *row) at(x int) cell {
	if x < len(r.cells) {
		return r.cells[x]
	}
	return cell{}
}

func (r *row) extend(n int) {
	if old := len(r.cells); n > old {
		r.cells = slices.Grow(r.cells, n-old)[:n]
		clear(r.cells[old:])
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

func (r *row) erase(from, to int, style Style) {
	if from >= to {
		return
	}
	r.tabs = slices.DeleteFunc(r.tabs, func(t tabSpan) bool { return t.from >= from && t.from < to })
	if style == 0 && to >= len(r.cells) {
		r.truncate(from)
		return
	}
	shown := r.shown
	cells := r.open(from, to)
	for i := range cells {
		cells[i] = cell{0, style}
	}
	r.shown = shown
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
	r.erase(x, x+n, style)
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
	r.erase(cols-n, cols, style)
}
