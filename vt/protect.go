package vt

// protected marks the cells that selective erasing leaves. It is kept with their style, but no Line has it.
const protected = Strike << 1

// protect is DECSCA.
func (t *Terminal) protect(on bool) {
	if t.pen &^= protected; on {
		t.pen, t.protects = t.pen|protected, true
	}
}

// eraseSelectively is DECSED, or DECSEL if it is not for the whole display.
func (t *Terminal) eraseSelectively(which int, display bool) {
	switch {
	case display && (!t.protects || which > 2):
		t.eraseInDisplay(which)
	case !t.protects || which > 2:
		t.eraseInLine(which)
	default:
		first, last := point{0, t.y}, point{t.cols, t.y}
		if display {
			first.y, last.y = 0, t.rows-1
		}
		switch which {
		case 0:
			first = point{t.x, t.y}
		case 1:
			last = point{t.column() + 1, t.y}
		}
		for ; first.y < last.y; first = (point{0, first.y + 1}) {
			t.eraseUnprotected(first.y, first.x, t.cols)
		}
		t.eraseUnprotected(last.y, first.x, last.x)
	}
}

func (t *Terminal) eraseUnprotected(y, from, to int) {
	r := t.load(t.grid, y)
	if r.fill.style.Has(protected) {
		r.spellOut(t.cols)
	}
	for x := from; x < min(to, len(r.cells)); x++ {
		if r.cells[x].style.Has(protected) {
			r.erase(from, x, t.cols, t.pen.erased())
			from = x + 1
		}
	}
	r.erase(from, to, t.cols, t.pen.erased())
}

// visibleRuns copies runs without what only protection tells apart.
func visibleRuns(runs []Run) []Run {
	var out []Run
	style := Style(0)
	for i, run := range runs {
		if run.Style &^= protected; run.Style == style {
			continue
		}
		if out == nil {
			out = make([]Run, 0, len(runs)-i)
		}
		out, style = append(out, run), run.Style
	}
	return out
}
