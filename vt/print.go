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
		if p := t.packedRow(); p != nil {
			p.text = append(p.text, text[:n]...)
			p.width += n
		} else {
			setASCII(t.load(t.grid, t.y).open(t.x, t.x+n), text[:n], pen)
		}
		t.x += n
		text = text[n:]
	}
}

func (t *Terminal) print(r rune) {
	twoBytes := t.doubleByte && hasTwoBytes(r)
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
	widened := twoBytes && width == 1
	if widened {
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
	t.put(r, width, 1, widened)
}

// put prints a character n times, for which the row has room. widened is set if it is wider than RuneWidth says.
func (t *Terminal) put(r rune, width, n int, widened bool) {
	end := t.x + n*width
	if !widened && !t.insert {
		if p := t.packedRow(); p != nil {
			p.repeat(r, n)
			p.width, t.x = end, end
			return
		}
	}
	// Loading comes first, since it may sweep away a cluster that is not yet in a cell.
	row := t.load(t.grid, t.y)
	if r >= firstCluster { // the program's own private-use rune must not pass for a table entry
		r = t.intern(string(r), utf8.RuneError)
	}
	if t.insert {
		row.insert(t.x, n*width, t.cols, 0)
	}
	cells := row.open(t.x, end)
	cells[0] = cell{r, t.pen}
	if width == 2 {
		cells[1] = cell{spacer, t.pen}
	}
	if n > 1 {
		fill(cells, cells[:width]...)
	}
	t.x = end
}

// combine adds a mark to the character before the cursor.
func (t *Terminal) combine(mark rune) {
	if r := t.grid.lines[t.y]; r.isPacked && r.packed.width == t.x && t.x > 0 {
		r.packed.combine(mark)
		r.fresh = true
		return
	}
	row, x := t.load(t.grid, t.y), t.x-1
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
	r := t.grid.lines[t.y]
	r.wrapped, r.padded = true, t.x < t.cols
	t.x = 0
	t.index()
}

// Programs use REP within a row. So that a few bytes can't keep making screenfuls, repeating more than that
// draws on an allowance of characters, which every byte of the stream adds to.
const (
	maxRepeatAllowance = maxParam
	repeatsPerByte     = 4
)

// repeat is REP. It prints a row at a time. Beyond the allowance it leaves out whole rows, but never the first.
func (t *Terminal) repeat(n int) {
	r, width := t.last, RuneWidth(t.last)
	widened := width == 1 && t.doubleByte && hasTwoBytes(r)
	if widened {
		width = 2
	}
	if r == 0 || width > t.cols {
		return
	}
	perRow := t.cols / width
	if rows := n / perRow; rows > 1 {
		owed := int(max(t.repaidAt-t.offset, 0)) * repeatsPerByte
		n = clamp((maxRepeatAllowance-owed)/perRow, 1, rows)*perRow + n%perRow
		t.repaidAt = t.offset + int64(min(owed+n, maxRepeatAllowance)/repeatsPerByte)
	}
	for n > 0 {
		if t.x+width > t.cols {
			if t.noWrap {
				t.x, n = t.cols-width, 1
			} else {
				t.wrap()
			}
		}
		fitting := min(n, (t.cols-t.x)/width)
		t.put(r, width, fitting, widened)
		n -= fitting
	}
}
