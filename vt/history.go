package vt

import (
	"bytes"
	"slices"
)

// History keeps this many rows, and fewer in a window so wide that they would pass historyCells.
const (
	historyRows  = 2000
	historyCells = 500_000
)

// history is a ring of the rows that left the screen. Its buffers are reused, so a flood allocates nothing.
type history struct {
	rows []storedLine
	next int // the oldest row, once the ring is full
}

type storedLine struct {
	text    []byte
	runs    []Run
	wrapped bool
}

func (h *history) push(r *row, c *clusters, cols int) {
	limit := min(historyRows, historyCells/cols)
	if len(h.rows) != limit && h.next != 0 || len(h.rows) > limit { // the width changed
		ordered := slices.Concat(h.rows[h.next:], h.rows[:h.next])
		h.rows, h.next = slices.Clone(ordered[max(0, len(ordered)-limit):]), 0
	}
	var line *storedLine
	if len(h.rows) < limit {
		h.rows = append(h.rows, storedLine{})
		line = &h.rows[len(h.rows)-1]
	} else {
		line = &h.rows[h.next]
		h.next = (h.next + 1) % limit
	}
	line.text, line.runs = c.appendLine(slices.Grow(line.text[:0], len(r.cells)), line.runs[:0], r.cells)
	line.text = append(line.text, bytes.TrimRight(r.plain, " ")...) // a row has cells or this, never both
	line.wrapped = r.wrapped
}

func (h *history) clear() { *h = history{} }

// History returns up to n of the rows above the screen, oldest first.
func (t *Terminal) History(n int) []Line {
	h := &t.history
	lines := make([]Line, clamp(n, 0, len(h.rows)))
	for i := range lines {
		stored := h.rows[(h.next+len(h.rows)-len(lines)+i)%len(h.rows)]
		lines[i] = Line{Text: string(stored.text), Runs: append([]Run(nil), stored.runs...), Wrapped: stored.wrapped}
	}
	return lines
}
