package vt

import "slices"

// grid is one screen of cells. The store holds them; changes are staged in front of it until somebody
// looks. That is the fast path: what scrolls away or is overwritten in between never reaches the store,
// which costs two allocations a byte.
type grid struct {
	cols  int
	lines []*row
	store *store // nil until somebody looks
	// rendered has the text of each slot of the store, so that a snapshot reads only those that changed.
	rendered []Line
}

func newGrid(rows, cols int) *grid {
	g := &grid{cols: cols, lines: make([]*row, rows)}
	block := make([]row, rows)
	for y := range block {
		block[y].staged, block[y].slot = true, y
		g.lines[y] = &block[y]
	}
	return g
}

// load stages row y and returns it.
func (g *grid) load(y int) *row {
	r := g.lines[y]
	if !r.staged {
		r.cells, r.staged = g.store.read(r.cells[:0], r.slot), true
	}
	r.expand()
	return r
}

// scroll moves the rows from top to bottom up by n, or down if n is negative, and fills those that come in with the style.
func (g *grid) scroll(top, bottom, n int, style Style) {
	region := g.lines[top : bottom+1]
	n = clamp(n, -len(region), len(region))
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

// snapshot brings the store up to date, and returns what it holds.
func (g *grid) snapshot(c *clusters) []Line {
	if g.store != nil && g.store.crowded() {
		g.dropStore()
	}
	if g.store == nil {
		g.store, g.rendered = newStore(len(g.lines), g.cols), make([]Line, len(g.lines))
	}
	lines := make([]Line, len(g.lines))
	for y, r := range g.lines {
		if r.staged && g.store.write(r.slot, g.load(y).cells) {
			g.rendered[r.slot] = g.store.line(r.slot, c)
		}
		r.staged = false
		lines[y] = g.rendered[r.slot]
		lines[y].Wrapped = r.wrapped
	}
	return lines
}

// dropStore stages every row, so that the next snapshot fills a new store.
func (g *grid) dropStore() {
	for y := range g.lines {
		g.load(y)
	}
	g.store = nil
}

// resize drops the first slide rows and fits the rest to the size.
func (g *grid) resize(rows, cols, slide int, keepWidth bool) {
	g.dropStore()
	kept := g.lines[slide:]
	*g = *newGrid(rows, cols)
	copy(g.lines, kept)
	for y, r := range g.lines {
		if r.slot = y; !keepWidth {
			r.truncate(cols)
		}
	}
}
