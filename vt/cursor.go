package vt

import "math/bits"

// column is the cursor's column without a pending wrap.
func (t *Terminal) column() int { return min(t.x, t.cols-1) }

func (t *Terminal) originRow() int {
	if t.origin {
		return t.top
	}
	return 0
}

// moveTo takes a position relative to the origin.
func (t *Terminal) moveTo(x, y int) {
	last := t.rows - 1
	if t.origin {
		last = t.bottom
	}
	t.x, t.y = clamp(x, 0, t.cols-1), clamp(y+t.originRow(), t.originRow(), last)
}

// moveRows stops at a margin unless the cursor is already beyond it.
func (t *Terminal) moveRows(n int) {
	first, last := 0, t.rows-1
	if t.y >= t.top {
		first = t.top
	}
	if t.y <= t.bottom {
		last = t.bottom
	}
	t.x, t.y = t.column(), clamp(t.y+n, first, last)
}

func (t *Terminal) lineFeed() {
	t.feeds++
	if t.script != nil {
		t.script.endLine()
	}
	t.x = t.column()
	t.index()
}

func (t *Terminal) index() {
	if t.y == t.bottom {
		t.scrollUp(1)
	} else if t.y < t.rows-1 {
		t.y++
	}
}

func (t *Terminal) reverseIndex() {
	t.x = t.column()
	if t.y == t.top {
		t.grid.scroll(t.top, t.bottom, -1, t.erased())
	} else if t.y > 0 {
		t.y--
	}
}

func (t *Terminal) setRegion(top, bottom int) {
	if top < bottom {
		t.top, t.bottom = top, bottom
		t.moveTo(0, 0)
	}
}

func (t *Terminal) saveCursor() { t.saved[t.screenIndex()] = t.cursor }

func (t *Terminal) restoreCursor() {
	t.cursor = t.saved[t.screenIndex()]
	t.x = t.column()
}

// everyEighthColumn is one word of the tab stops as they are at first.
const everyEighthColumn = 0x0101010101010101

func (t *Terminal) setTabStop(x int, on bool) {
	t.tabStops[x/64] &^= 1 << (x % 64)
	if on {
		t.tabStops[x/64] |= 1 << (x % 64)
	}
}

func (t *Terminal) clearTabStops(which int) {
	switch which {
	case 0:
		t.setTabStop(t.column(), false)
	case 3:
		clear(t.tabStops[:])
	}
}

func (t *Terminal) tab(n int) {
	for last := t.cols - 1; n > 0 && t.x < last; {
		x := t.x + 1
		if ahead := t.tabStops[x/64] >> (x % 64); ahead != 0 {
			t.x, n = min(x+bits.TrailingZeros64(ahead), last), n-1
		} else {
			t.x = min(x|63, last)
		}
	}
}

func (t *Terminal) backTab(n int) {
	for t.x = t.column(); n > 0 && t.x > 0; {
		x := t.x - 1
		if behind := t.tabStops[x/64] << (63 - x%64); behind != 0 {
			t.x, n = x-bits.LeadingZeros64(behind), n-1
		} else {
			t.x = x &^ 63
		}
	}
}
