// Each wait on a session has a replay of its own, and the cells of the largest window take 8 MB. So where there are
// many, they stow their rows: each is about as small as its text, and is held once for all the replays that have it.

package vt

import (
	"encoding/binary"
	"unique"
	"unsafe"
)

const (
	// maxUnstowed is how many bytes of rows a replay that saves memory may hold. A window of the usual size has fewer.
	maxUnstowed = 128 << 10
	// A larger one looks at that after each stride of output. The stride is short while a few bytes fill many cells.
	minStride, maxStride = 64, 4 << 10
	cellBytes            = int(unsafe.Sizeof(cell{}))
)

// stowed is the content of a row.
type stowed struct {
	wasPacked bool
	width     int
	text      string
	// numbers has varints: the start and the style of each run if the row was packed, and otherwise the rune of each cell.
	numbers string
}

// newStyle is a control, which no cell holds. It and a style come before the first rune in that style.
const newStyle = 1

// SaveMemory makes a replay of a large window slower and far smaller, or stops doing so. It changes no result.
func (tr *Transcript) SaveMemory(save bool) { tr.savesMemory = save }

func (tr *Transcript) mustStow() bool {
	return tr.savesMemory && tr.term.rows*tr.term.cols*cellBytes > maxUnstowed
}

func (tr *Transcript) writeAndStow(data []byte) {
	t := &tr.term
	for stride, held := minStride, t.heldBytes(); len(data) > 0; {
		n, before := min(stride, len(data)), held
		tr.write(data[:n])
		data, held = data[n:], t.heldBytes()
		if stride = min(2*stride, maxStride); held-before > maxUnstowed/2 {
			stride = minStride
		}
		if held > maxUnstowed {
			tr.stowAll()
			held = t.heldBytes()
		}
	}
}

// allRows yields those of both screens.
func (t *Terminal) allRows(yield func(*row) bool) {
	for _, g := range []*grid{t.main, t.alt} {
		for y := 0; g != nil && y < len(g.lines); y++ {
			if !yield(g.lines[y]) {
				return
			}
		}
	}
}

func (t *Terminal) heldBytes() (n int) {
	for r := range t.allRows {
		n += (cap(r.cells)+cap(r.packed.runs))*cellBytes + cap(r.packed.text)
	}
	return n
}

// stowAll leaves only the cursor's row as it is.
func (tr *Transcript) stowAll() {
	t := &tr.term
	for r := range t.allRows {
		if r.staged && r != t.grid.lines[t.y] {
			tr.stow(r)
		}
	}
	if cap(tr.line) > watchPiece {
		tr.line = nil
	}
}

func (tr *Transcript) stow(r *row) {
	s, numbers := stowed{width: len(r.cells)}, tr.line[:0]
	if r.isPacked {
		s = stowed{text: string(r.packed.text), width: r.packed.width, wasPacked: true}
		for _, run := range r.packed.runs {
			numbers = binary.AppendUvarint(binary.AppendUvarint(numbers, uint64(run.Start)), uint64(run.Style))
		}
	}
	var style Style
	for _, c := range r.cells {
		if c.style != style {
			style, numbers = c.style, binary.AppendUvarint(append(numbers, newStyle), uint64(c.style))
		}
		numbers = binary.AppendUvarint(numbers, uint64(c.r))
	}
	r.cells, r.packed, r.isPacked, r.stowed = nil, packed{}, false, unique.Handle[stowed]{}
	if s.numbers, tr.line = string(numbers), numbers; s.width > 0 {
		r.stowed, r.staged = unique.Make(s), false
	}
}

func (r *row) unstow() {
	s := r.stowed.Value()
	r.stowed, r.staged, r.isPacked = unique.Handle[stowed]{}, true, s.wasPacked
	numbers := []byte(s.numbers)
	next := func() uint64 {
		value, size := binary.Uvarint(numbers)
		numbers = numbers[size:]
		return value
	}
	if s.wasPacked {
		p := &r.packed
		for p.text, p.width = []byte(s.text), s.width; len(numbers) > 0; {
			run := Run{int(next()), Style(next())}
			p.runs, p.style = append(p.runs, run), run.Style
		}
		return
	}
	r.cells = make([]cell, s.width)
	var style Style
	for x := range r.cells {
		if numbers[0] == newStyle {
			numbers = numbers[1:]
			style = Style(next())
		}
		r.cells[x] = cell{rune(next()), style}
	}
}
