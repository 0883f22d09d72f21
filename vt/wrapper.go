package vt

// wrapper takes rows of the old width from the top down, and lays their lines out at the terminal's new one.
type wrapper struct {
	term    *Terminal
	oldCols int
	// window has the newest rows, at most a screen of them. The earlier ones are retired.
	window  []*row
	retired int
	spare   []*row
	open    bool    // the last row's line goes on
	places  []point // where each column of the latest row went, with y counted from the first row of all
}

// retire passes on the first n rows of the window.
func (w *wrapper) retire(n int) {
	for range n {
		w.term.retire(w.window[0])
		w.spare, w.window = append(w.spare, w.window[0]), w.window[1:]
		w.retired++
	}
}

func (w *wrapper) newRow() *row {
	w.retire(len(w.window) + 1 - w.term.rows)
	var r *row
	if last := len(w.spare) - 1; last >= 0 {
		r, w.spare = w.spare[last], w.spare[:last]
	} else {
		r = new(row)
	}
	r.blank()
	w.window = append(w.window, r)
	return r
}

// add lays out a row, with at least so many columns. It returns where a column went, until the next call.
func (w *wrapper) add(from *row, least int) (place func(x int) point) {
	cols := w.term.cols
	if !w.open {
		w.newRow()
	} else if cols == w.oldCols && !from.wrapped { // a line that ends in a blank row keeps it
		least = max(least, 1)
	}
	cells, rest := w.content(from, least)
	to := w.window[len(w.window)-1]
	to.shown, to.fresh = to.shown || from.shown, to.fresh || from.fresh
	end := func() point { return point{len(to.cells), w.retired + len(w.window) - 1} }

	w.places = w.places[:0]
	blanks := blanksOf(from, cells)
	for x, c := range cells {
		width := 1
		if x+1 < len(cells) && cells[x+1].r == spacer {
			width = 2
		}
		if cols == 1 && (width == 2 || c.r == spacer) { // no row can hold it
			w.places = append(w.places, end())
			continue
		}
		if len(to.cells)+width > cols {
			to.wrapped, to.padded = true, len(to.cells) < cols
			to = w.newRow()
			to.shown, to.fresh = from.shown, from.fresh
		}
		w.places = append(w.places, end())
		to.cells = append(to.cells, blanks.carry(to, x, c))
	}
	blanks.carryTabs(to, w.oldCols)
	if w.open = from.wrapped; !w.open {
		to.fill = rest
	}
	return func(x int) point {
		if x < len(w.places) {
			return w.places[x]
		}
		p := end()
		p.x = max(p.x, min(p.x+x-len(cells), cols-1))
		return p
	}
}

// content returns the cells of a row that belong to its line, and what fills the rest.
// Styled blanks that reach the edge are the row's background, and reach the new edge instead of wrapping.
func (w *wrapper) content(r *row, least int) (cells []cell, rest cell) {
	r.spellOut(w.oldCols)
	n := len(r.cells)
	mark := -1
	if w.term.script != nil {
		mark = unfinishedLineMark(r.cells, w.oldCols)
	}
	switch {
	case mark >= 0:
		r.truncate(mark)
		n, r.wrapped = mark, false
	case r.wrapped && w.term.script != nil && !r.shown && r.skip == 0: // Follow put it there
	case r.wrapped:
		if n = w.oldCols; r.padded && r.at(n-1).r <= ' ' {
			n--
		}
		r.extend(n)
		return r.cells[:n], cell{}
	default:
		if n == w.oldCols && r.cells[n-1].r <= ' ' {
			rest.style = r.cells[n-1].style
		}
		for n > 0 && r.cells[n-1].r <= ' ' && r.cells[n-1].style == rest.style {
			n--
		}
	}
	n = max(n, least)
	r.extend(n)
	return r.cells[:n], rest
}

// blanks lets a transcript still tell, in the new rows, which blanks of an old one are a tab and which are no output at all.
type blanks struct {
	tabs    []tabSpan // those still to come
	tab     tabSpan   // the latest
	skip    int
	printed int // the column after the last character
}

func blanksOf(r *row, cells []cell) blanks {
	b := blanks{tabs: r.tabs, skip: r.skip, printed: len(cells)}
	for b.printed > 0 && cells[b.printed-1].r == 0 {
		b.printed--
	}
	return b
}

// carryTabs starts the tabs up to old column x at the end of a new row.
func (b *blanks) carryTabs(to *row, x int) {
	for len(b.tabs) > 0 && b.tabs[0].from <= x {
		b.tab, b.tabs = b.tabs[0], b.tabs[1:]
		to.tabs = append(to.tabs, tabSpan{len(to.cells), len(to.cells)})
	}
}

// carry returns the cell to append to a new row for the one in old column x.
func (b *blanks) carry(to *row, x int, c cell) cell {
	b.carryTabs(to, x)
	at, last := len(to.cells), len(to.tabs)-1
	switch passed := x < b.tab.to || x < b.skip && c.r == 0; {
	case passed && last >= 0 && to.tabs[last].to == at:
		to.tabs[last].to++
	case c.r != 0:
	case passed && to.skip == at:
		to.skip++
	case x < b.printed: // as a blank it would be dropped from the end of a row
		c.r = ' '
	}
	return c
}
