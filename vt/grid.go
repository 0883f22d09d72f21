package vt

import "slices"

// grid is one screen of cells. The store holds them; changes are staged in front of it until somebody
// looks. That is the fast path: what scrolls away or is overwritten in between never reaches the store,
// which costs two allocations a byte.
type grid struct {
	lines []*row
	// track is twice as long as lines, which slides along it, so that a line feed need not move every row.
	track []*row
	store *store // nil until somebody looks
	// rendered has the text of each slot of the store, so that a snapshot reads only those that changed.
	rendered []Line
}

func newGrid(rows int) *grid {
	g := &grid{track: make([]*row, 2*rows)}
	g.lines = g.track[:rows]
	block := make([]row, rows)
	for y := range block {
		block[y].staged, block[y].slot = true, y
		g.lines[y] = &block[y]
	}
	return g
}

// load stages row y as cells, and returns it.
func (t *Terminal) load(g *grid, y int) *row { return t.loadRow(g, g.lines[y]) }

func (t *Terminal) loadRow(g *grid, r *row) *row {
	if !r.staged {
		g.fetch(r)
	}
	if r.isPacked {
		r.isPacked = false
		t.unpack(r, &r.packed, 0)
	}
	return r
}

// fetch stages a row that only the store has, or that a transcript has stowed.
func (g *grid) fetch(r *row) {
	if g.store == nil {
		r.unstow()
		return
	}
	r.cells, r.staged = g.store.read(r.cells[:0], r.slot), true
}

// scroll moves the rows from top to bottom up by n, or down if n is negative, and fills those that come in.
func (g *grid) scroll(top, bottom, n int, with cell) {
	region := g.lines[top : bottom+1]
	n = clamp(n, -len(region), len(region))
	switch {
	case n == 1 && len(region) == len(g.lines):
		if len(region) == cap(region) {
			region = g.track[:copy(g.track, region)]
		}
		g.lines = append(region, region[0])[1:]
		g.erase(bottom, bottom+1, with)
	case n > 0:
		rotate(region, n)
		g.erase(bottom+1-n, bottom+1, with)
	default:
		rotate(region, len(region)+n)
		g.erase(top, top-n, with)
	}
}

// erase fills a range of rows.
func (g *grid) erase(from, to int, with cell) {
	for _, r := range g.lines[from:to] {
		r.blank()
		r.fill = with
	}
}

// rotate moves the first n rows to the end.
func rotate(rows []*row, n int) {
	switch last := len(rows) - 1; n {
	case 0, len(rows):
	case 1:
		first := rows[0]
		copy(rows, rows[1:])
		rows[last] = first
	case last:
		end := rows[last]
		copy(rows[1:], rows)
		rows[0] = end
	default:
		slices.Reverse(rows[:n])
		slices.Reverse(rows[n:])
		slices.Reverse(rows)
	}
}

// snapshot brings the store of the screen that is showing up to date, and returns what it holds.
func (t *Terminal) snapshot() []Line {
	g := t.grid
	for y, r := range g.lines {
		if r.isPacked { // first, since a new cluster may drop the store
			t.load(g, y)
		}
	}
	if g.store != nil && g.store.crowded() {
		g.dropStore()
	}
	if g.store == nil {
		g.store, g.rendered = newStore(t.rows, t.cols), make([]Line, t.rows)
	}
	lines := make([]Line, t.rows)
	for y, r := range g.lines {
		if r.staged {
			r.spellOut(t.cols)
			if g.store.write(r.slot, r.cells) {
				g.rendered[r.slot] = g.store.line(r.slot, &t.clusters)
			}
			r.staged = false
		}
		lines[y] = g.rendered[r.slot]
		lines[y].Wrapped = r.wrapped
	}
	return lines
}

// dropStore stages every row, so that the next snapshot fills a new store.
func (g *grid) dropStore() {
	for _, r := range g.lines {
		if !r.staged {
			g.fetch(r)
		}
	}
	g.store = nil
}
