// Most of a flood is simple lines: text, tabs and colours, and then CR LF. On a blank row the text of such a line is
// its bytes without the colours, wherever it wraps. So a Transcript need not draw one that is sure to have scrolled
// away before anything else could change it: one that has a screenful of simple lines after it.

package vt

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
	"unicode/utf8"
)

// maxSkim bounds the bytes that are looked through at a time. It also keeps out a line that a watcher gets in pieces.
const maxSkim = watchPiece

// simpleLines is a run of them.
type simpleLines struct {
	// text has them without their sequences, and without the spaces and CRs at their ends. A word of slack follows.
	text [maxSkim + 8]byte
	// ends has the offset after each line, in the stream's bytes and in text.
	ends []lineEnd
}

type lineEnd struct{ raw, text int32 }

var spareLines = sync.Pool{New: func() any { return new(simpleLines) }}

// replay consumes data, and skims what it can of it.
func (tr *Transcript) replay(data []byte) {
	t := &tr.term
	for len(data) > 2*t.rows {
		first := bytes.IndexByte(data, '\n') + 1
		if first == 0 {
			break
		}
		t.Write(data[:first])
		data = data[first:]
		data = data[tr.replaySimple(data[:min(len(data), maxSkim)]):]
	}
	t.Write(data)
}

// replaySimple consumes the simple lines that data starts with, and returns their length.
func (tr *Transcript) replaySimple(data []byte) int {
	t := &tr.term
	lines := spareLines.Get().(*simpleLines)
	defer spareLines.Put(lines)
	lines.read(data, t.pen.Has(Inverse))
	ends := lines.ends
	// What is on the screen may stand in the way at first, but not once a screenful has pushed it out.
	if len(ends) > 2*t.rows+1 && !tr.canSkim() {
		ends = ends[t.rows:]
		t.Write(data[:ends[0].raw])
	}
	at := ends[0].raw
	if len(ends) > t.rows+1 && tr.canSkim() {
		skimmed := ends[:len(ends)-t.rows]
		tr.skim(data, lines.text[:], skimmed)
		at = skimmed[len(skimmed)-1].raw
	}
	end := ends[len(ends)-1].raw
	t.Write(data[at:end])
	return int(end)
}

// read takes the simple lines that data starts with. The first of its ends is their start. It doesn't follow
// the colours, but only whether the pen may be inverse, in which case zsh's sign makes a line not simple.
func (l *simpleLines) read(data []byte, inverse bool) {
	l.ends = append(l.ends[:0], lineEnd{})
	text := l.text[:]
	// cluster counts the bytes in the cell before the cursor. It is zero if nothing was printed there.
	n, lineStart, cluster, tabs := 0, 0, 0, 0
	for i := 0; i < len(data); {
		switch b := data[i]; {
		case b-' ' < 0x7f-' ':
			length := copyPrintable(text[n:], data[i:])
			if inverse && bytes.ContainsFunc(text[n:n+length], isZshMark) {
				return
			}
			i, n, cluster = i+length, n+length, 1
		case b == esc:
			length, inverts := sgrLength(data[i:])
			if length == 0 && (cluster > 0 || tabs == 0) && bytes.HasPrefix(data[i:], eraseToEnd) {
				i += len(eraseToEnd)
				continue
			}
			if length == 0 {
				return
			}
			inverse = inverts || inverse && !isReset(data[i:i+length])
			i += length
		case b == '\r' && i+1 < len(data) && data[i+1] == '\n':
			for n > lineStart && text[n-1] == ' ' {
				n--
			}
			text[n] = '\n'
			i, n, lineStart, cluster, tabs = i+2, n+1, n+1, 0, 0
			l.ends = append(l.ends, lineEnd{int32(i), int32(n)})
		case b == '\r' && i+1 < len(data) && data[i+1] == '\r': // each terminal on the way adds one
			i++
		case b == '\t' && tabs < MaxCols:
			text[n] = b
			i, n, cluster, tabs = i+1, n+1, 0, tabs+1
		default:
			if i+utf8.UTFMax > len(data) { // no line can end after it
				return
			}
			word := binary.LittleEndian.Uint32(data[i:])
			r, size := decodeShort(word)
			if size == 0 {
				r, size = utf8.DecodeRune(data[i:])
			}
			if r < 0xa0 || r == utf8.RuneError || r == spacer || r >= firstCluster || isFishMark(r) {
				return
			}
			if RuneWidth(r) > 0 {
				cluster = 0
			} else if cluster == 0 || cluster+size > maxCluster {
				return
			}
			binary.LittleEndian.PutUint32(text[n:], word)
			i, n, cluster = i+size, n+size, cluster+size
		}
	}
}

// copyPrintable copies the printable ASCII that data starts with, a word at a time, and returns its length.
func copyPrintable(to, data []byte) (n int) {
	for ; n+8 <= len(data); n += 8 {
		word := binary.LittleEndian.Uint64(data[n:])
		binary.LittleEndian.PutUint64(to[n:], word)
		if others := unprintable(word); others != 0 {
			return n + bits.TrailingZeros64(others)/8
		}
	}
	for ; n < len(data) && data[n]-' ' < 0x7f-' '; n++ {
		to[n] = data[n]
	}
	return n
}

// eraseToEnd follows each colour from gcc and grep. On a blank row it erases nothing.
var eraseToEnd = []byte("\x1b[K")

// sgrLength returns the length of the SGR that data starts with, or 0 unless it is short and has only numbers.
// inverts is false if none of them is 7.
func sgrLength(data []byte) (length int, inverts bool) {
	if len(data) < 3 || data[1] != '[' {
		return 0, false
	}
	number := 0
	for i, b := range data[2:min(len(data), 2*maxParams)] {
		if b-'0' <= 9 {
			number = number*10 + int(b-'0')
			continue
		}
		if inverts, number = inverts || number == 7, 0; b == 'm' {
			return i + 3, inverts
		}
		if b != ';' {
			break
		}
	}
	return 0, false
}

func isReset(sgr []byte) bool { return string(sgr) == "\x1b[0m" || string(sgr) == "\x1b[m" }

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

// skim takes the lines from the first of some ends to the last without drawing them. It leaves the screen blank.
func (tr *Transcript) skim(data, text []byte, ends []lineEnd) {
	t := &tr.term
	for _, r := range t.main.lines[:t.y] {
		tr.take(r)
		r.blank()
	}
	t.y = t.bottom
	first, last := ends[0], ends[len(ends)-1]
	base := t.offset - int64(first.raw)
	tr.followColours(data[first.raw:last.raw])
	if tr.watch != nil {
		for i, end := range ends[1:] {
			t.offset = base + int64(end.raw)
			tr.watch(text[ends[i].text:end.text-1], true)
		}
	} else if room := tr.limit - len(tr.text); room >= 0 {
		text = text[first.text:last.text]
		if room < len(text) {
			text = text[:room+bytes.IndexByte(text[room:], '\n')+1]
		}
		tr.text = append(tr.text, text...)
	}
	t.offset = base + int64(last.raw)
}

// followColours gives the pen the style that it has after simple lines. Those before a reset don't count.
func (tr *Transcript) followColours(data []byte) {
	const resetReach = 1 << 10
	near := max(0, len(data)-resetReach)
	if i := bytes.LastIndex(data[near:], []byte("\x1b[0m")); i >= 0 {
		data = data[near+i:]
	}
	for start := bytes.IndexByte(data, esc); start >= 0; start = bytes.IndexByte(data, esc) {
		length, _ := sgrLength(data[start:])
		tr.term.Write(data[start : start+length])
		data = data[start+1:]
	}
}
