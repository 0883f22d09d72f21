package vt

import (
	"bytes"
	"slices"
	"sync"
)

// A watcher is offered an endless line in pieces of this size, which overlap so that no match is split.
const (
	watchPiece   = 64 << 10
	watchOverlap = 4 << 10
)

// minClearingLines is the fewest blank lines that are taken for a way to clear the screen, unless they are half of it.
const minClearingLines = 10

// Checkpoint is a terminal's state without its cells: enough to replay the stream from one offset.
type Checkpoint struct {
	state  state
	parser parser
}

// Checkpoint captures the state at the current offset.
func (t *Terminal) Checkpoint() Checkpoint {
	c := Checkpoint{t.state, t.parser}
	c.parser.text, c.parser.held = nil, bytes.Clone(t.parser.held)
	if c.parser.phase == inString {
		c.parser.text = slices.Clone(t.parser.text)
	}
	return c
}

// Offset is the number of bytes that the terminal had consumed.
func (c *Checkpoint) Offset() int64 { return c.state.offset }

// Transcript replays part of a stream on a blank screen and returns it as a person would read it:
// a redrawn line once, soft-wrapped rows joined, tabs as tabs, and nothing from the alternate screen.
type Transcript struct {
	term  Terminal
	text  []byte // what has left the screen
	limit int
	watch func(line []byte, finished bool)
	line  []byte
	flat  bool
	// returned is set if the latest byte was a CR, so that the next says whether the line is being overwritten.
	returned bool
	// midLine is set if text starts with the rest of a line.
	midLine     bool
	savesMemory bool
}

// maxSpare bounds the text and the rows of a transcript that is kept for reuse. One answer may take a dozen replays.
const maxSpare = 256 << 10

var spareTranscripts = sync.Pool{New: func() any { return new(Transcript) }}

// NewTranscript starts a replay. Text stops growing soon after it passes limit bytes.
func NewTranscript(from *Checkpoint, limit int) *Transcript {
	tr := spareTranscripts.Get().(*Transcript)
	t := &tr.term
	main := t.main
	if main == nil || len(main.lines) != from.state.rows {
		main = newGrid(from.state.rows)
	}
	*tr = Transcript{limit: limit, text: tr.text, line: tr.line}
	t.state, t.parser, t.script = from.state, from.parser, tr
	t.parser.text, t.parser.held = slices.Clone(t.parser.text), slices.Clone(t.parser.held)
	t.main, t.grid = main, main
	if t.modes.AltScreen {
		t.alt = newGrid(t.rows)
		t.grid = t.alt
	}
	tr.Discard()
	return tr
}

// SetLimit changes the limit on the text. Below zero none is kept, which is quicker for what will be discarded.
func (tr *Transcript) SetLimit(limit int) { tr.limit = limit }

// Release ends the use of a transcript, so that another can have its memory. Calling it is optional.
func (tr *Transcript) Release() {
	if cap(tr.text)+tr.term.heldBytes() <= maxSpare {
		spareTranscripts.Put(tr)
	}
}

// Write replays more of the stream.
func (tr *Transcript) Write(data []byte) {
	if tr.mustStow() {
		tr.writeAndStow(data)
	} else if len(data) > 0 {
		tr.write(data)
	}
}

func (tr *Transcript) write(data []byte) {
	if tr.returned && data[0] != '\n' && data[0] != '\r' {
		tr.overwriting()
	}
	tr.returned = data[len(data)-1] == '\r'
	tr.replay(data)
}

// Resize replays a change of size.
func (tr *Transcript) Resize(rows, cols int) { tr.term.Resize(rows, cols) }

// SetDoubleByte replays a change of encoding.
func (tr *Transcript) SetDoubleByte(on bool) { tr.term.SetDoubleByte(on) }

// Offset is the position of the replay in the stream.
func (tr *Transcript) Offset() int64 { return tr.term.offset }

// SkipTo moves the offset across bytes that are no longer to be had.
func (tr *Transcript) SkipTo(offset int64) {
	tr.term.offset, tr.term.parser = offset, parser{}
}

// Discard forgets what was drawn so far.
func (tr *Transcript) Discard() {
	t := &tr.term
	for r := range t.allRows {
		r.blank()
	}
	t.grid.lines[t.y].skip = t.x
	tr.text, tr.midLine = tr.text[:0], t.x > 0
}

// Cut returns the text drawn since the last Cut or Discard. An unfinished last line has no newline.
func (tr *Transcript) Cut() string {
	t := &tr.term
	at := t.y
	if t.modes.AltScreen {
		at = t.saved[0].y
	}
	last := len(t.main.lines) - 1
	for last > at && tr.isBlank(t.main.lines[last]) {
		last--
	}
	for _, r := range t.main.lines[:last] {
		tr.take(r)
	}
	tr.text, _ = tr.appendRow(tr.text, t.main.lines[last])
	text := string(tr.text)
	tr.Discard()
	return text
}

func (tr *Transcript) isBlank(r *row) bool {
	return r.untouched() || len(bytes.TrimSpace(tr.term.clusters.appendCells(tr.line[:0], tr.load(r).cells))) == 0
}

// load returns a row, with its cells.
func (tr *Transcript) load(r *row) *row { return tr.term.loadRow(tr.term.main, r) }

// Watch makes the transcript offer each line as it ends, or is about to be overwritten, and keep no text.
// The line is valid only during the call.
func (tr *Transcript) Watch(watch func(line []byte, finished bool)) { tr.watch = watch }

// Unfinished offers the lines on the main screen that changed without ending.
func (tr *Transcript) Unfinished() {
	for y, r := range tr.term.main.lines {
		if r.fresh && (!r.wrapped || y == tr.term.rows-1) {
			tr.offer(y, false)
		}
	}
}

// Drawn reports whether the replay has printed on row y of the screen that is showing.
func (tr *Transcript) Drawn(y int) bool { return y < tr.term.rows && tr.term.grid.lines[y].shown }

// take receives a row that leaves the screen.
func (tr *Transcript) take(r *row) {
	if !r.shown {
		return
	}
	if tr.watch != nil {
		tr.takeWatched(r)
		return
	}
	if len(tr.text) > tr.limit {
		return
	}
	var continues bool
	if tr.text, continues = tr.appendRow(tr.text, r); !continues {
		tr.text = append(bytes.TrimRight(tr.text, " "), '\n')
	}
}

// takeWatched keeps only the start of a line that is still on the screen.
func (tr *Transcript) takeWatched(r *row) {
	continues := false
	if r.wrapped || r.fresh {
		tr.text, continues = tr.appendRow(tr.text, r)
	}
	switch {
	case !continues:
		if r.fresh {
			tr.watch(bytes.TrimRight(tr.text, " "), false)
		}
		tr.text = tr.text[:0]
	case len(tr.text) > watchPiece:
		tr.watch(tr.text, false)
		tr.text = append(tr.text[:0], tr.text[len(tr.text)-watchOverlap:]...)
	}
}

// takeScreen receives the whole screen before it is cleared.
func (tr *Transcript) takeScreen() {
	for _, r := range tr.term.main.lines {
		tr.take(r)
	}
	if tr.watch == nil && len(tr.text) <= tr.limit { // past the limit, the text doesn't end where the screen does
		tr.dropClearingLines()
	}
}

// dropClearingLines takes back a long run of blank lines just before the screen is cleared.
// vite and its kin print them to push the screen into the history first.
func (tr *Transcript) dropClearingLines() {
	end := len(bytes.TrimRight(tr.text, "\n"))
	if end > 0 || tr.midLine { // the first newline ends a line that is not blank
		end++
	}
	if len(tr.text)-end >= clamp(tr.term.rows/2, 1, minClearingLines) {
		tr.text = tr.text[:end]
	}
}

func (tr *Transcript) endLine() {
	if t := &tr.term; !t.modes.AltScreen {
		row := t.main.lines[t.y]
		row.shown = true
		// bash 3.2 forces a wrap with a space when a command fills its row, and then goes back up to end the line.
		if row.wrapped && t.y+1 < t.rows && !slices.ContainsFunc(tr.load(t.main.lines[t.y+1]).cells, func(c cell) bool { return c.r > ' ' }) {
			row.wrapped = false
		}
		if tr.watch != nil {
			tr.offer(t.y, true)
		}
	}
}

func (tr *Transcript) overwriting() {
	if t := &tr.term; tr.watch != nil && !t.modes.AltScreen && t.main.lines[t.y].fresh {
		tr.offer(t.y, false)
	}
}

// offer gives the watcher the line that ends on row y.
func (tr *Transcript) offer(y int, finished bool) {
	rows := tr.term.main.lines
	first := y
	for first > 0 && rows[first-1].wrapped {
		first--
	}
	line := tr.line[:0]
	if first == 0 {
		line = append(line, tr.text...)
	}
	for i, r := range rows[first : y+1] {
		var continues bool
		if line, continues = tr.appendRow(line, r); !continues && first+i < y {
			tr.watch(bytes.TrimRight(line, " "), false)
			line = line[:0]
		}
		r.fresh = false
	}
	tr.line = line
	if finished {
		line = bytes.TrimRight(line, " ")
	}
	tr.watch(line, finished)
}

// tabbed notes a tab that began at column from.
func (tr *Transcript) tabbed(from int) {
	t := &tr.term
	r := t.grid.lines[t.y]
	r.tabs = slices.DeleteFunc(r.tabs, func(old tabSpan) bool { return old.to > from })
	if len(r.tabs) < MaxCols {
		r.tabs, r.shown = append(r.tabs, tabSpan{from, t.x}), true
	}
}

// appendRow appends a row's text, and says whether the line continues on the next row.
func (tr *Transcript) appendRow(out []byte, r *row) ([]byte, bool) {
	onScreen := r
	if !r.staged { // it stays stowed, or reading a whole screen would undo that
		r = new(*r)
		r.unstow()
	}
	if r.isPacked && len(r.tabs) == 0 && (r.packed.width < tr.term.cols || !r.packed.mayHoldMark()) {
		return append(out, r.packed.text...), r.wrapped
	}
	if r.isPacked { // a sweep would miss the clusters that unpacking gives a copy
		r = onScreen
	}
	cells, continues := tr.load(r).cells, r.wrapped
	if n := unfinishedLineMark(cells, tr.term.cols); n >= 0 {
		cells, continues = cells[:n], false
	}
	for len(cells) > 0 && cells[len(cells)-1].r == 0 {
		cells = cells[:len(cells)-1]
	}
	x := 0
	for x < min(r.skip, len(cells)) && cells[x].r == 0 {
		x++
	}
	for _, tab := range r.tabs {
		from, to := min(tab.from, len(cells)), min(tab.to, len(cells))
		if from >= x && !slices.ContainsFunc(cells[from:to], func(c cell) bool { return c.r != 0 }) {
			out = append(tr.term.clusters.appendCells(out, cells[x:from]), '\t')
			x = to
		}
	}
	return tr.term.clusters.appendCells(out, cells[x:]), continues
}

// unfinishedLineMark finds the sign that zsh and fish print after output that lacks a newline,
// followed by spaces up to the edge. It returns the sign's column, or -1.
func unfinishedLineMark(cells []cell, cols int) int {
	if len(cells) < cols {
		return -1
	}
	x := len(cells) - 1
	for x > 0 && cells[x].r == ' ' {
		x--
	}
	c := cells[x]
	if isZshMark(c.r) && c.style == zshMarkStyle || isFishMark(c.r) && c.style != 0 {
		return x
	}
	return -1
}

const zshMarkStyle = Bold | Inverse

func isZshMark(r rune) bool { return r == '%' || r == '#' }

func isFishMark(r rune) bool { return r == '⏎' || r == '¶' }

// mayHoldMark is false if a row has neither sign in a style.
func (p *packed) mayHoldMark() bool {
	for i, run := range p.runs {
		text := p.text[run.Start:]
		if i+1 < len(p.runs) {
			text = p.text[run.Start:p.runs[i+1].Start]
		}
		zsh := run.Style == zshMarkStyle && bytes.ContainsFunc(text, isZshMark)
		if zsh || run.Style != 0 && bytes.ContainsFunc(text, isFishMark) {
			return true
		}
	}
	return false
}

// untouched reports whether a row is as blank as a new one.
func (r *row) untouched() bool {
	return !r.shown && !r.wrapped && r.skip == 0 && r.staged && len(r.cells) == 0
}
