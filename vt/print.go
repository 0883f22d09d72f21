package vt

import "unicode/utf8"

// lineDrawing is the DEC special graphics set, from '_' to '~'.
var lineDrawing = []rune(" ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")

// printASCII prints a run of printable ASCII, a row at a time.
func (t *Terminal) printASCII(text []byte) {
	if t.insert || t.noWrap || t.graphics[t.shift] {
		for _, b := range text {
			t.print(rune(b))
		}
		return
	}
	t.last = rune(text[len(text)-1])
	for len(text) > 0 {
		if t.x >= t.cols {
			t.wrap()
		}
		n, pen := min(len(text), t.cols-t.x), t.pen
		if r := t.grid.lines[t.y]; pen == 0 && r.staged && len(r.cells) == 0 && len(r.plain) == t.x && t.script == nil {
			r.plain = append(r.plain, text[:n]...)
		} else {
			cells := t.grid.load(t.y).open(t.x, t.x+n)
			for i, b := range text[:len(cells)] {
				cells[i] = cell{rune(b), pen}
			}
		}
		t.x += n
		text = text[n:]
	}
}

func (t *Terminal) print(r rune) {
	twoBytes := t.doubleByte && r >= 0xa0 && r < 0xff61 // half-width kana have one
	if t.graphics[t.shift] && r >= '_' && r <= '~' {
		r = t.graphic(r)
	}
	if r >= 0x80 && r < 0xa0 { // C1 controls
		t.noteNoise(&t.noise.invalid)
		return
	}
	if r == spacer || r == utf8.RuneError {
		r = utf8.RuneError
		t.noteNoise(&t.noise.invalid)
	}
	width := RuneWidth(r)
	if width == 0 {
		t.combine(r)
		return
	}
	if twoBytes {
		width = 2
	}
	if width > t.cols {
		return
	}
	t.last = r
	if t.x+width > t.cols {
		if t.noWrap {
			t.x = t.cols - width
		} else {
			t.wrap()
		}
	}
	if r >= firstCluster { // the program's own private-use rune must not pass for a table entry
		r = t.intern(string(r), utf8.RuneError)
	}
	row := t.grid.load(t.y)
	if t.insert {
		row.insert(t.x, width, t.cols, 0)
	}
	cells := row.open(t.x, t.x+width)
	cells[0] = cell{r, t.pen}
	if width == 2 {
		cells[1] = cell{spacer, t.pen}
	}
	t.x += width
}

// combine adds a mark to the character before the cursor.
func (t *Terminal) combine(mark rune) {
	row, x := t.grid.load(t.y), t.x-1
	if x > 0 && row.at(x).r == spacer {
		x--
	}
	if x < 0 {
		return
	}
	base := row.at(x)
	var buffer [maxCluster + utf8.UTFMax]byte
	text := utf8.AppendRune(t.clusters.appendText(buffer[:0], base.r), mark)
	if len(text) <= maxCluster {
		r := t.intern(string(text), base.r)
		row.extend(x + 1)
		row.cells[x].r = r
		row.fresh = true
	}
}

func (t *Terminal) wrap() {
	t.grid.lines[t.y].wrapped = true
	t.x = 0
	t.index()
}

// repeat is REP. The bound keeps a few bytes from costing much; programs repeat within one row.
func (t *Terminal) repeat(n int) {
	if t.last == 0 {
		return
	}
	for range min(n, 2*MaxCols) {
		t.print(t.last)
	}
}
