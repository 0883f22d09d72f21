// A resize rewraps the main screen and its history as tmux does: rows that wrapped are joined, and split again at
// the new width. The cursor stays on its character, and the screen keeps its distance from the end, so history
// comes back into a window that has grown. The alternate screen is cut, since its program redraws it.
//
// Unlike tmux, we use up the blank rows at the bottom before pushing any into history, keep the rows below
// the cursor while it can stay on the screen, and never bring back what was above the screen when that was cleared.

package vt

import (
	"math"
	"slices"
)

// Resize changes the window's size, and rewraps the main screen and the history.
// Screen.Scrolled changes by the rows that this adds above the screen, or takes from there.
func (t *Terminal) Resize(rows, cols int) {
	rows, cols = clamp(rows, 1, MaxRows), clamp(cols, 1, MaxCols)
	if rows == t.rows && cols == t.cols {
		return
	}
	t.screen = nil
	t.forgetOverflow()
	t.clusters.credit = math.MaxInt // a sweep would miss the rows that are on their way
	if t.modes.AltScreen {
		t.cropAlt(rows, cols)
		t.rewrap(rows, cols, &t.saved[0], nil)
	} else {
		t.alt = nil
		t.rewrap(rows, cols, &t.cursor, &t.saved[0])
		t.grid = t.main
	}
	t.clusters.credit = 0
	t.top, t.bottom = 0, rows-1
	t.saved[1].x, t.saved[1].y = min(t.saved[1].x, cols-1), min(t.saved[1].y, rows-1)
}

// Follow replays a change of size or encoding, given a checkpoint from just after it. A replay lacks the rows
// that were there before it began, so it can't tell on its own where rewrapping leaves the cursor.
func (tr *Transcript) Follow(after *Checkpoint) {
	t, live := &tr.term, &after.state
	t.Resize(live.rows, live.cols)
	t.doubleByte = live.doubleByte
	if t.modes.AltScreen != live.modes.AltScreen { // it is flattened
		return
	}
	at, want := &t.cursor, live.cursor
	if t.modes.AltScreen {
		at, want = &t.saved[0], live.saved[0]
	} else {
		t.saved[0].x, t.saved[0].y = live.saved[0].x, live.saved[0].y
	}
	rows, up := t.main.lines, at.y-want.y
	for _, r := range rows[:max(up, 0)] {
		tr.take(r)
	}
	for up < 0 && slices.ContainsFunc(rows[len(rows)+up:], func(r *row) bool { return r.shown }) {
		up++ // no output may fall off the bottom
	}
	t.main.scroll(0, t.rows-1, up, cell{})
	for _, r := range t.main.lines[:max(-up, 0)] { // a line that has begun to leave the screen goes on below them
		r.wrapped = len(tr.text) > 0 && tr.text[len(tr.text)-1] != '\n'
	}
	at.y -= up
	if r := t.main.lines[at.y]; !r.shown {
		at.x, r.skip = want.x, want.x
	}
}

// cropAlt keeps the cursor's row on the screen.
func (t *Terminal) cropAlt(rows, cols int) {
	slide := max(0, t.y-rows+1)
	for y := range t.alt.lines {
		r := t.load(t.alt, y)
		r.spellOut(t.cols)
		r.truncate(cols)
	}
	t.alt = gridOf(t.alt.lines[slide:], rows)
	t.grid, t.x, t.y = t.alt, min(t.x, cols-1), t.y-slide
}

// gridOf returns a grid that starts with as many of the staged lines as it has room for.
func gridOf(lines []*row, rows int) *grid {
	g := newGrid(rows)
	for y, r := range lines[:min(rows, len(lines))] {
		*g.lines[y] = *r
		g.lines[y].slot = y
	}
	return g
}

// rewrap makes a new main screen and history. at is that screen's cursor, and saved, if not nil, another place on it.
func (t *Terminal) rewrap(rows, cols int, at, saved *cursor) {
	for y := range t.rows {
		t.load(t.main, y).spellOut(t.cols)
	}
	old, past := t.main.lines, t.history
	used := len(old)
	for used > at.y+1 && old[used-1].isBlank() {
		used--
	}
	blankRows := len(old) - used
	if cols == t.cols {
		used = min(used, at.y+rows)
	}

	w := wrapper{term: t, oldCols: t.cols}
	t.rows, t.cols = rows, cols
	t.scrolled -= int64(len(past.rows))
	t.history = history{limit: maxHistoryRows}
	var scratch row
	for i := range past.rows {
		s := past.at(i)
		scratch.blank()
		t.unpack(&scratch, &s.packed, s.width-Width(string(s.text)))
		scratch.fill, scratch.wrapped, scratch.padded = s.fill, s.wrapped, s.padded
		w.add(&scratch, 0)
		if s.sealed {
			w.retire(len(w.window))
			t.history.seal()
		}
	}

	var top int // the new row that has the start of the old screen
	var newAt, newSaved point
	for y, r := range old[:used] {
		least := 0
		if y == at.y {
			least = max(at.x, 1)
		}
		places := w.add(r, least)
		if y == 0 {
			top = places(0).y
		}
		if y == at.y {
			newAt = places(at.x)
		}
		if saved != nil && y == min(saved.y, used-1) {
			if newSaved = places(saved.x); saved.y > y {
				newSaved = point{min(saved.x, cols-1), w.retired + len(w.window) - 1 + saved.y - y}
			}
		}
	}
	w.retire(min(top, newAt.y, w.retired+len(w.window)+blankRows-rows) - w.retired)
	t.history.unroll()
	t.main = gridOf(w.window, rows)

	if at.x, at.y = newAt.x, newAt.y-w.retired; at.y < 0 {
		at.x, at.y = 0, 0
	}
	if saved != nil {
		saved.x, saved.y = newSaved.x, clamp(newSaved.y-w.retired, 0, rows-1)
	}
}

func (r *row) isBlank() bool {
	return !r.wrapped && !slices.ContainsFunc(r.cells, func(c cell) bool { return c.r > ' ' })
}
