package vt

// scrollUp scrolls the region. Rows that leave the top of the main screen go to history.
func (t *Terminal) scrollUp(n int) {
	n = min(n, t.bottom-t.top+1)
	if !t.modes.AltScreen && (t.top == 0 || t.script != nil) {
		for y := t.top; y < t.top+n; y++ {
			r := t.grid.lines[y]
			if !r.staged {
				t.grid.fetch(r)
			}
			t.retire(r)
		}
	}
	t.grid.scroll(t.top, t.bottom, n, t.erased())
}

// erased is the cell that erasing leaves.
func (t *Terminal) erased() cell { return cell{0, t.pen.erased()} }

// shiftLines is DL, or IL if n is negative.
func (t *Terminal) shiftLines(n int) {
	if t.y >= t.top && t.y <= t.bottom {
		t.grid.scroll(t.y, t.bottom, n, t.erased())
		t.x = 0
	}
}

func (t *Terminal) shiftColumns(x, n int, shift func(r *row, x, n, cols int, style Style)) {
	if t.y < t.top || t.y > t.bottom {
		return
	}
	for y := t.top; y <= t.bottom; y++ {
		shift(t.load(t.grid, y), x, n, t.cols, t.pen.erased())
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
	r := t.grid.lines[t.y]
	if blankAlready := r.isPacked && from >= r.packed.width && r.fill == t.erased() && len(r.tabs) == 0; !blankAlready {
		t.load(t.grid, t.y).erase(from, to, t.cols, t.pen.erased())
	}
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
		t.grid.erase(t.y+1, t.rows, t.erased())
	case which == 1:
		t.grid.erase(0, t.y, t.erased())
		t.eraseInLine(1)
	case which == 3:
		t.history.clear()
	}
}

func (t *Terminal) eraseScreen() {
	t.believeProgram()
	t.fillScreen(t.erased())
}

func (t *Terminal) fillScreen(with cell) {
	if !t.modes.AltScreen {
		t.history.seal()
		if t.script != nil {
			t.script.takeScreen()
		}
	}
	t.grid.erase(0, t.rows, with)
}

// alignmentPattern is DECALN. A transcript takes it for a clearing, since the pattern is no output.
func (t *Terminal) alignmentPattern() {
	t.top, t.bottom, t.x, t.y = 0, t.rows-1, 0, 0
	if t.script != nil {
		t.fillScreen(cell{})
	} else {
		t.fillScreen(cell{r: 'E'})
	}
}

// switchColumns is DECCOLM. The window's size is not the program's to change, but the rest is done.
func (t *Terminal) switchColumns() {
	t.top, t.bottom, t.x, t.y = 0, t.rows-1, 0, 0
	t.eraseScreen()
}
