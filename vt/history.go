package vt

import "slices"

// History keeps historyRows rows. It keeps more if narrowing the window has split them, up to maxHistoryRows.
// In a window so wide that they would pass historyCells it keeps fewer.
const (
	historyRows    = 2000
	maxHistoryRows = 25_000
	historyCells   = 500_000
)

// history is a ring of the rows that left the screen. Its buffers are reused, so a flood allocates nothing.
type history struct {
	rows  []storedRow
	next  int // the oldest row, once the ring is full
	limit int // zero until the first row at this width
}

// storedRow has the fields of a row that outlive the screen.
type storedRow struct {
	packed
	fill            cell
	wrapped, padded bool
	// sealed is set if the screen below it was cleared. It then never comes back onto the screen.
	sealed bool
}

// add returns the place for a new row.
func (h *history) add(cols int) *storedRow {
	if h.limit == 0 {
		h.limit = min(max(historyRows, len(h.rows)), historyCells/cols)
		if len(h.rows) > h.limit {
			h.rows = slices.Clone(h.rows[len(h.rows)-h.limit:])
		}
	}
	if len(h.rows) < h.limit {
		h.rows = append(h.rows, storedRow{})
		return &h.rows[len(h.rows)-1]
	}
	oldest := &h.rows[h.next]
	if h.next++; h.next == h.limit {
		h.next = 0
	}
	return oldest
}

// at counts from the oldest row.
func (h *history) at(i int) *storedRow { return &h.rows[(h.next+i)%len(h.rows)] }

func (h *history) seal() {
	if len(h.rows) > 0 {
		last := h.at(len(h.rows) - 1)
		last.sealed, last.wrapped = true, false
	}
}

// unroll puts the rows in order, and leaves the limit to be set by the next one.
func (h *history) unroll() {
	*h = history{rows: slices.Concat(h.rows[h.next:], h.rows[:h.next])}
}

func (h *history) clear() { *h = history{} }

// pushHistory copies a staged row.
func (t *Terminal) pushHistory(r *row) {
	s := t.history.add(t.cols)
	s.fill, s.wrapped, s.padded, s.sealed = r.fill, r.wrapped, r.padded, false
	s.reset()
	switch {
	case r.isPacked:
		p := &r.packed
		s.text, s.runs, s.style, s.width = append(s.text, p.text...), append(s.runs, p.runs...), p.style, p.width
	case len(r.cells) > 0:
		s.text, s.runs = t.clusters.appendStyled(s.text, s.runs, r.cells)
		s.style, s.width = r.cells[len(r.cells)-1].style, len(r.cells)
	}
}

// History returns up to n of the rows above the screen, oldest first.
func (t *Terminal) History(n int) []Line {
	h := &t.history
	lines := make([]Line, clamp(n, 0, len(h.rows)))
	for i := range lines {
		s := h.at(len(h.rows) - len(lines) + i)
		p := s.packed
		if s.fill != (cell{}) {
			p.text, p.runs = slices.Clip(p.text), slices.Clip(p.runs)
			p.pad(s.fill, t.cols)
		}
		lines[i] = p.line()
		lines[i].Wrapped = s.wrapped
	}
	return lines
}
