package vt

// scrollUp scrolls the region. Rows that leave the top of the main screen go to history.
func (t *Terminal) scrollUp(n int) {
	n = min(n, t.bottom-t.top+1)
	if !t.modes.AltScreen && (t.top == 0 || t.script != nil) {
		for y := range n {
			r := t.grid.lines[t.top+y]
			if len(r.plain) == 0 {
				t.grid.load(t.top + y)
			}
			t.retire(r)
		}
	}
	t.grid.scroll(t.top, t.bottom, n, t.pen.erased())
}

// shiftLines is DL, or IL if n is negative.
func (t *Terminal) shiftLines(n int) {
	if t.y >= t.top && t.y <= t.bottom {
		t.grid.scroll(t.y, t.bottom, n, t.pen.erased())
		t.x = 0
	}
}

func (t *Terminal) shiftColumns(x, n int, shift func(r *row, x, n, cols int, style Style)) {
	if t.y < t.top || t.y > t.bottom {
		return
	}
	for y := t.top; y <= t.bottom; y++ {
		shift(t.grid.load(y), x, n, t.cols, t.pen.erased())
	}
}

func (t *Terminal) eraseInLine(which int) {
	from, to := 0, t.cols
	switch which {
	case 0:
		from = t.x
	case 1:
		to = t.column() + 1
	case 2:
	default:
		return
	}
	r := t.grid.load(t.y)
	r.erase(from, to, t.pen.erased())
	if from < to && to == t.cols {
		r.wrapped = false
	}
	if from == 0 && to == t.cols && t.y > 0 { // nothing is left of the line that ran on to this row
		t.grid.lines[t.y-1].wrapped = false
	}
}

func (t *Terminal) eraseInDisplay(which int) {
	switch {
	case which == 2, which == 0 && t.x == 0 && t.y == 0:
		t.eraseScreen()
	case which == 0:
		t.eraseInLine(0)
		t.eraseRows(t.y+1, t.rows)
	case which == 1:
		t.eraseRows(0, t.y)
		t.eraseInLine(1)
	case which == 3:
		t.history.clear()
	}
}

func (t *Terminal) eraseScreen() {
	t.believeProgram()
	if t.script != nil && !t.modes.AltScreen {
		t.script.takeScreen()
	}
	t.eraseRows(0, t.rows)
}

// eraseRows scrolls the rows out of their own range.
func (t *Terminal) eraseRows(from, to int) {
	if from < to {
		t.grid.scroll(from, to-1, to-from, t.pen.erased())
	}
}

// alignmentPattern is DECALN.
func (t *Terminal) alignmentPattern() {
	t.top, t.bottom, t.x, t.y = 0, t.rows-1, 0, 0
	for y := range t.rows {
		cells := t.grid.load(y).open(0, t.cols)
		for x := range cells {
			cells[x] = cell{r: 'E'}
		}
	}
}
