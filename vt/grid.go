package vt

import "slices"

// maxScrolls bounds the scrolls that wait to be passed to the store.
const maxScrolls = 256

// grid is one screen of cells. The store holds them; changes are staged in front of it until somebody
// looks. That is the fast path: what scrolls away or is overwritten in between never reaches the store,
// which costs two allocations a byte.
type grid struct {
	cols    int
	lines   []*row
	scrolls []scroll // in order, to be applied before the staged rows
	store   *store   // nil until the first flush
}

// scroll moves the rows from top to bottom up by n, or down if n is negative.
type scroll struct{ top, bottom, n int }

func newGrid(rows, cols int) *grid {
	g := &grid{cols: cols, lines: make([]*row, rows)}
	block := make([]row, rows)
	for y := range block {
		block[y].staged = true
		g.lines[y] = &block[y]
	}
	return g
}

// load stages row y and returns it.
func (g *grid) load(y int) *row {
	r := g.lines[y]
	if !r.staged {
		r.cells, r.staged = g.store.read(r.cells[:0], r.source, r.stored), true
	}
	r.expand()
	return r
}

// scroll moves rows, and fills those that come in with the style.
func (g *grid) scroll(top, bottom, n int, style Style) {
	region := g.lines[top : bottom+1]
	n = clamp(n, -len(region), len(region))
	g.note(scroll{top, bottom, n})
	var incoming []*row
	if n > 0 {
		rotate(region, n)
		incoming = region[len(region)-n:]
	} else {
		rotate(region, len(region)+n)
		incoming = region[:-n]
	}
	for _, r := range incoming {
		r.blank()
		if style != 0 {
			r.erase(0, g.cols, style)
		}
	}
}

func rotate(rows []*row, n int) {
	if n == 1 {
		first := rows[0]
		copy(rows, rows[1:])
		rows[len(rows)-1] = first
		return
	}
	slices.Reverse(rows[:n])
	slices.Reverse(rows[n:])
	slices.Reverse(rows)
}

func (g *grid) note(s scroll) {
	if g.store == nil {
		return
	}
	if len(g.scrolls) > 0 {
		last := &g.scrolls[len(g.scrolls)-1]
		if last.top == s.top && last.bottom == s.bottom && (last.n > 0) == (s.n > 0) {
			last.n = clamp(last.n+s.n, -MaxRows, MaxRows)
			return
		}
	}
	if len(g.scrolls) == maxScrolls {
		g.flush()
	}
	g.scrolls = append(g.scrolls, s)
}

// flush brings the store up to date.
func (g *grid) flush() {
	if g.store != nil && g.store.crowded() {
		g.dropStore()
	}
	if g.store == nil {
		g.store = newStore(len(g.lines), g.cols)
	}
	for _, s := range g.scrolls {
		g.store.scroll(s)
	}
	g.scrolls = g.scrolls[:0]
	for y, r := range g.lines {
		if r.expand(); r.staged {
			if end := min(r.high, len(r.cells)); r.low < end {
				g.store.print(y, r.low, r.cells[r.low:end])
			}
			if r.stored > len(r.cells) {
				g.store.eraseFrom(y, len(r.cells))
			}
			r.staged, r.stored, r.low, r.high = false, len(r.cells), 0, 0
		}
		r.source = y
	}
	g.store.commit()
}

// dropStore stages every row in full, so that the next flush fills a new store.
func (g *grid) dropStore() {
	for y := range g.lines {
		r := g.load(y)
		r.low, r.high, r.stored = 0, len(r.cells), 0
	}
	g.store, g.scrolls = nil, nil
}

// resize drops the first slide rows and fits the rest to the size.
func (g *grid) resize(rows, cols, slide int, keepWidth bool) {
	g.dropStore()
	kept := g.lines[slide:]
	*g = *newGrid(rows, cols)
	copy(g.lines, kept)
	if !keepWidth {
		for _, r := range g.lines {
			r.truncate(cols)
		}
	}
}
