// Most of a flood is simple lines: text, tabs and colours, and then CR LF. On a blank row the text of such a line is
// its bytes without the colours, wherever it wraps. So a Transcript need not draw one that is sure to have scrolled
// away before anything else could change it: one that has a screenful of simple lines after it.

package vt

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// replay consumes data, and skims what it can of it.
func (tr *Transcript) replay(data []byte) {
	t := &tr.term
	for len(data) > 2*t.rows {
		// Between start and end are the simple lines that follow the first line.
		start := bytes.IndexByte(data, '\n') + 1
		if start == 0 {
			break
		}
		end, lines := start, 0
		for n := simpleLine(data[end:]); n > 0; n = simpleLine(data[end:]) {
			end, lines = end+n, lines+1
		}
		// What is on the screen may stand in the way at first, but not once a screenful has pushed it out.
		t.Write(data[:start])
		if lines > 2*t.rows && !tr.canSkim() {
			n := linesLength(data[start:], t.rows)
			t.Write(data[start : start+n])
			start, lines = start+n, lines-t.rows
		}
		if lines > t.rows && tr.canSkim() {
			start += tr.skim(data[start:end], lines-t.rows)
		}
		t.Write(data[start:end])
		data = data[end:]
	}
	t.Write(data)
}

func linesLength(data []byte, lines int) (n int) {
	for range lines {
		n += bytes.IndexByte(data[n:], '\n') + 1
	}
	return n
}

// simpleLine returns the length of the line that data starts with, or 0 if that is not simple.
func simpleLine(data []byte) int {
	data = data[:min(len(data), watchPiece)]
	// cluster counts the bytes in the cell before the cursor. It is zero if nothing was printed there.
	cluster, tabs := 0, 0
	for i := 0; i < len(data); {
		switch b := data[i]; {
		case b-' ' < 0x7f-' ':
			for i++; i+8 <= len(data) && allPrintable(binary.LittleEndian.Uint64(data[i:])); {
				i += 8
			}
			for i < len(data) && data[i]-' ' < 0x7f-' ' {
				i++
			}
			cluster = 1
		case b == '\r' && i+1 < len(data) && data[i+1] == '\n':
			return i + 2
		case b == '\r' && i+1 < len(data) && data[i+1] == '\r': // each terminal on the way adds one
			i++
		case b == '\t' && tabs < MaxCols:
			i, cluster, tabs = i+1, 0, tabs+1
		case b == esc:
			n := sgrLength(data[i:])
			if n == 0 && (cluster > 0 || tabs == 0) && bytes.HasPrefix(data[i:], eraseToEnd) {
				n = len(eraseToEnd)
			}
			if i += n; n == 0 {
				return 0
			}
		default:
			r, size := utf8.DecodeRune(data[i:])
			if r < 0xa0 || r == utf8.RuneError || r == spacer || r >= firstCluster || isFishMark(r) {
				return 0
			}
			if RuneWidth(r) > 0 {
				cluster = 0
			} else if cluster == 0 || cluster+size > maxCluster {
				return 0
			}
			i, cluster = i+size, cluster+size
		}
	}
	return 0
}

// eraseToEnd follows each colour from gcc and grep. On a blank row it erases nothing.
var eraseToEnd = []byte("\x1b[K")

// sgrLength returns the length of the SGR that data starts with, or 0 unless it is short and has only numbers.
func sgrLength(data []byte) int {
	if len(data) < 3 || data[1] != '[' {
		return 0
	}
	for i, b := range data[2:min(len(data), 2*maxParams)] {
		if b == 'm' {
			return i + 3
		}
		if b-'0' > 9 && b != ';' {
			break
		}
	}
	return 0
}

// canSkim reports whether a simple line would start on a blank row, be drawn as it is, and change nothing above it.
func (tr *Transcript) canSkim() bool {
	t := &tr.term
	ordinary := !t.modes.AltScreen && !t.insert && !t.noWrap && !t.graphics[t.shift] && t.newline == NewlineCRLF &&
		t.top == 0 && t.bottom == t.rows-1 && t.cols > 1
	atRest := t.parser.phase == inGround && t.parser.partialLen == 0 && len(t.parser.held) == 0 && !t.noise.nearby()
	if !ordinary || !atRest || t.x > 0 || t.y == 0 || t.main.lines[t.y-1].wrapped {
		return false
	}
	above, below := t.main.lines[:t.y], t.main.lines[t.y:]
	unoffered := tr.watch != nil && slices.ContainsFunc(above, func(r *row) bool { return r.fresh })
	return !unoffered && !slices.ContainsFunc(below, func(r *row) bool { return !r.untouched() })
}

// skim takes up to so many simple lines without drawing them, and returns their length. It leaves the screen blank.
func (tr *Transcript) skim(data []byte, lines int) (n int) {
	t := &tr.term
	for _, r := range t.main.lines[:t.y] {
		tr.take(r)
		r.blank()
	}
	t.y = t.bottom
	base := t.offset
	for range lines {
		length := bytes.IndexByte(data[n:], '\n') + 1
		line, ok := tr.withoutColours(data[n : n+length-len("\r\n")])
		if !ok {
			break
		}
		for len(line) > 0 && (line[len(line)-1] == ' ' || line[len(line)-1] == '\r') {
			line = line[:len(line)-1]
		}
		n += length
		if t.offset = base + int64(n); tr.watch != nil {
			tr.watch(line, true)
		} else if len(tr.text) <= tr.limit {
			tr.text = append(append(tr.text, line...), '\n')
		}
	}
	t.offset = base + int64(n)
	return n
}

// withoutColours runs the sequences of a simple line and returns the rest. It does neither if zsh's sign may be in it.
func (tr *Transcript) withoutColours(line []byte) (text []byte, ok bool) {
	t := &tr.term
	if t.pen != zshMarkStyle && bytes.IndexByte(line, esc) < 0 {
		return line, true
	}
	pen := t.pen
	text = slices.Grow(tr.line[:0], len(line))[:len(line)]
	n := 0
	for i := 0; i < len(line); {
		switch b := line[i]; {
		case b != esc && t.pen == zshMarkStyle && isZshMark(rune(b)):
			t.pen = pen
			return nil, false
		case b != esc:
			text[n] = b
			i, n = i+1, n+1
		case line[i+2] == 'K':
			i += len(eraseToEnd)
		case line[i+2] == '0' && line[i+3] == 'm':
			i, t.pen = i+len("\x1b[0m"), 0
		default:
			length := t.plainCSI(line[i:], t.offset)
			if i += length; length == 0 { // it has too many numbers
				t.pen = pen
				return nil, false
			}
		}
	}
	tr.line = text
	return text[:n], true
}
