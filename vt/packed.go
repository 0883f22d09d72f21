package vt

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// packed is the start of a row as text with runs of style. History is kept in this form, so a row
// that is printed in it and scrolls away is copied once and never turned into cells.
type packed struct {
	text  []byte
	runs  []Run
	style Style // of the end of the text
	width int
}

func (p *packed) reset() { p.text, p.runs, p.style, p.width = p.text[:0], p.runs[:0], 0, 0 }

// setStyle must be followed by text.
func (p *packed) setStyle(style Style) {
	if style != p.style {
		p.style, p.runs = style, append(p.runs, Run{len(p.text), style})
	}
}

// repeat appends a character n times. The caller counts its width.
func (p *packed) repeat(r rune, n int) {
	start := len(p.text)
	p.text = utf8.AppendRune(p.text, r)
	for end := start + n*(len(p.text)-start); len(p.text) < end; {
		p.text = append(p.text, p.text[start:min(len(p.text), start+end-len(p.text))]...)
	}
}

// pad repeats a cell up to column x.
func (p *packed) pad(with cell, x int) {
	n := x - p.width
	if n <= 0 {
		return
	}
	p.setStyle(with.style)
	if p.width = x; with.r == 0 && n <= len(spaces) {
		p.text = append(p.text, spaces[:n]...)
	} else {
		p.repeat(max(with.r, ' '), n)
	}
}

// combine adds a mark to the last character, unless its cell is full.
func (p *packed) combine(mark rune) {
	start := len(p.text)
	for {
		r, size := utf8.DecodeLastRune(p.text[:start])
		if start -= size; RuneWidth(r) > 0 {
			break
		}
	}
	if len(p.text)-start+utf8.RuneLen(mark) <= maxCluster {
		p.text = utf8.AppendRune(p.text, mark)
	}
}

// line leaves out the plain blanks at the end.
func (p *packed) line() Line {
	text, runs := p.text, p.runs
	if p.style == 0 {
		plainFrom := 0
		if len(runs) > 0 {
			plainFrom = runs[len(runs)-1].Start
		}
		text = text[:max(plainFrom, len(bytes.TrimRight(text, " ")))]
		if len(runs) > 0 && len(text) == plainFrom {
			runs = runs[:len(runs)-1]
		}
	}
	return Line{Text: string(text), Runs: visibleRuns(runs)}
}

// pack reports whether the cursor's row is packed, and makes it so if it is empty.
// A transcript needs cells after a gap, to tell a space from a blank that nothing was printed in.
func (t *Terminal) pack(r *row) bool {
	if !r.isPacked && r.staged && len(r.cells) == 0 && (t.script == nil || t.x == 0) {
		r.isPacked = true
		r.packed.reset()
	}
	return r.isPacked
}

// packedRow returns the cursor's row, ready to take text in the pen's style, if that can be appended to it.
func (t *Terminal) packedRow() *packed {
	r := t.grid.lines[t.y]
	p := &r.packed
	if !t.pack(r) {
		return nil
	}
	if t.x != p.width {
		if t.x < p.width || t.script != nil {
			return nil
		}
		p.pad(r.fill, t.x)
	}
	p.setStyle(t.pen)
	r.shown, r.fresh = true, true
	return p
}

// unpack gives a row without cells those of p. widened is how many of its characters took a second column
// because they have two bytes. p doesn't say which, so the first are taken: the row's width is what matters.
func (t *Terminal) unpack(r *row, p *packed, widened int) {
	r.cells = slices.Grow(r.cells, p.width)
	runs, style := p.runs, Style(0)
	base, start := 0, 0 // the latest character's column, and its offset in the text
	for i, size := 0, 0; i < len(p.text); i += size {
		if len(runs) > 0 && runs[0].Start <= i {
			style, runs = runs[0].Style, runs[1:]
		}
		c, width := rune(p.text[i]), 1
		if size = 1; c >= utf8.RuneSelf {
			c, size = utf8.DecodeRune(p.text[i:])
			width = RuneWidth(c)
		}
		if width == 0 {
			r.cells[base].r = t.intern(string(p.text[start:i+size]), r.cells[base].r)
			continue
		}
		if widened > 0 && width == 1 && hasTwoBytes(c) {
			width, widened = 2, widened-1
		}
		if c >= firstCluster {
			c = t.intern(string(c), utf8.RuneError)
		}
		base, start = len(r.cells), i
		if r.cells = append(r.cells, cell{c, style}); width == 2 {
			r.cells = append(r.cells, cell{spacer, style})
		}
	}
}
