// Most of a flood is simple lines: text, tabs and colours, and then CR LF. On a blank row the text of such a line is
// its bytes without the colours, wherever it wraps. So a Transcript need not draw one that is sure to have scrolled
// away before anything else could change it: one that has a screenful of simple lines after it.
//
// The frames of a progress bar are alike, but end in CR alone. One need not be drawn if the next hides all of it.

package vt

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// maxSkim bounds the bytes that are looked through at a time.
	maxSkim = 256 << 10
	// minFrames is how long a line must be for frames to be looked for in it.
	minFrames = 128
)

// simpleLines is a run of them, or of frames.
type simpleLines struct {
	// text has them without their sequences, each with a newline. A line has no spaces at its end.
	text []byte
	// ends has the offset after each line, in the stream's bytes and in text.
	ends []lineEnd
}

type lineEnd struct{ raw, text int32 }

var spareLines = sync.Pool{New: func() any { return new(simpleLines) }}

// replay consumes data, and skims what it can of it.
func (tr *Transcript) replay(data []byte) {
	t := &tr.term
	if len(data) <= 2*t.rows {
		t.Write(data)
		return
	}
	lines := spareLines.Get().(*simpleLines)
	defer spareLines.Put(lines)
	for len(data) > 0 {
		first := bytes.IndexByte(data, '\n') + 1
		if first == 0 {
			first = len(data)
		}
		tr.replayLine(data[:first], lines)
		data = data[first:]
		data = data[tr.replaySimple(data[:min(len(data), maxSkim)], lines):]
	}
}

// replayLine consumes a line, which may hold frames.
func (tr *Transcript) replayLine(data []byte, frames *simpleLines) {
	t := &tr.term
	for len(data) > minFrames {
		first := bytes.IndexByte(data[:len(data)-1], '\r') + 1
		if first == 0 || data[first] == '\n' {
			break
		}
		t.Write(data[:first])
		if data = data[first:]; data[0] == '\r' {
			continue
		}
		tr.overwriting()
		r := t.main.lines[t.y]
		if !tr.startsLine() || len(r.tabs) > 0 || r.wrapped {
			continue
		}
		frames.read(data[:min(len(data), maxSkim)], t.pen.Has(Inverse), &frame{len(tr.load(r).cells), t.cols})
		if last := len(frames.ends) - 1; last > 1 {
			tr.skim(data, frames.text, frames.ends[:last], false)
			r.cells = r.cells[:0]
			data = data[frames.ends[last-1].raw:]
		}
	}
	t.Write(data)
}

// frame is how wide the next one must be to hide the one before, and how wide it may be.
type frame struct{ least, most int }

// replaySimple consumes the simple lines that data starts with, and returns their length.
func (tr *Transcript) replaySimple(data []byte, lines *simpleLines) int {
	t := &tr.term
	lines.read(data, t.pen.Has(Inverse), nil)
	ends := lines.ends
	// What is on the screen may stand in the way at first, but not once a screenful has pushed it out.
	if len(ends) > 2*t.rows+1 && !tr.canSkim() {
		ends = ends[t.rows:]
		t.Write(data[:ends[0].raw])
	}
	at := ends[0].raw
	if len(ends) > t.rows+1 && tr.canSkim() {
		skimmed := ends[:len(ends)-t.rows]
		for _, r := range t.main.lines[:t.y] {
			tr.take(r)
			r.blank()
		}
		t.y = t.bottom
		tr.skim(data, lines.text, skimmed, true)
		at = skimmed[len(skimmed)-1].raw
	}
	end := ends[len(ends)-1].raw
	t.Write(data[at:end])
	return int(end)
}

// read takes the simple lines that data starts with, or the frames if f is not nil. The first of its ends is their start.
// It doesn't follow the colours, but only whether the pen may be inverse, in which case zsh's sign makes a line not simple.
func (l *simpleLines) read(data []byte, inverse bool, f *frame) {
	l.ends = append(l.ends[:0], lineEnd{})
	text := slices.Grow(l.text[:0], len(data)+8)[:len(data)+8] // whole words are copied
	l.text = text
	// cluster counts the bytes in the cell before the cursor. It is zero if nothing was printed there.
	n, lineStart, cluster, tabs, width, erased := 0, 0, 0, 0, 0, false
	for i := 0; i < len(data); {
		switch b := data[i]; {
		case b-' ' < 0x7f-' ':
			length := copyPrintable(text[n:], data[i:])
			if inverse && bytes.ContainsFunc(text[n:n+length], isZshMark) {
				return
			}
			i, n, cluster, width = i+length, n+length, 1, width+length
		case b == esc:
			if i+8 <= len(data) {
				if word := binary.LittleEndian.Uint64(data[i:]); uint32(word) == wordReset {
					i, inverse = i+4, false
					continue
				} else if word&colourMask == wordColour {
					i += 5
					continue
				}
			}
			length, inverts := sgrLength(data[i:])
			if length == 0 && (cluster > 0 || tabs == 0) { // erasing would take back a tab at the edge
				length, erased = eraseLength(data[i:], n == lineStart), true
			}
			if length == 0 {
				return
			}
			inverse = inverts || inverse && !isReset(data[i:i+length])
			i += length
		case b == '\r' && f != nil:
			hides := width > 0 && (erased || width >= f.least)
			if !hides || width > f.most || tabs > 0 || i+1 == len(data) || data[i+1] == '\r' || data[i+1] == '\n' {
				return
			}
			text[n], f.least = '\n', width
			i, n, lineStart, cluster, width, erased = i+1, n+1, n+1, 0, 0, false
			l.ends = append(l.ends, lineEnd{int32(i), int32(n)})
		case b == '\r' && i+1 < len(data) && data[i+1] == '\n':
			if n-lineStart > watchPiece { // a watcher gets it in pieces
				return
			}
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
			if count, _ := commonWideRun(data[i:], len(data)); count > 0 {
				size := copy(text[n:], data[i:i+3*count])
				i, n, cluster, width = i+size, n+size, 3, width+2*count
				continue
			}
			word := binary.LittleEndian.Uint32(data[i:])
			r, size := decodeShort(word)
			if size == 0 {
				r, size = utf8.DecodeRune(data[i:])
			}
			if r < 0xa0 || r == utf8.RuneError || r == spacer || r >= firstCluster || isFishMark(r) {
				return
			}
			if w := RuneWidth(r); w > 0 {
				cluster, width = 0, width+w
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

// eraseLength returns the length of the EL that data starts with, if that spares the text so far, or else 0.
// gcc and grep send one after each colour.
func eraseLength(data []byte, noText bool) int {
	switch start := string(data[:min(len(data), 4)]); {
	case strings.HasPrefix(start, "\x1b[K"):
		return 3
	case start == "\x1b[0K", start == "\x1b[2K" && noText:
		return 4
	}
	return 0
}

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

// startsLine reports whether text would start a line, and be drawn as it is.
func (tr *Transcript) startsLine() bool {
	t := &tr.term
	ordinary := !t.modes.AltScreen && !t.insert && !t.noWrap && !t.graphics[t.shift] && t.newline == NewlineCRLF &&
		t.top == 0 && t.bottom == t.rows-1 && t.cols > 1 && !t.doubleByte
	atRest := t.parser.phase == inGround && t.parser.partialLen == 0 && len(t.parser.held) == 0 && !t.noise.nearby()
	continues := len(tr.text) > 0 && tr.text[len(tr.text)-1] != '\n'
	if t.y > 0 {
		continues = t.main.lines[t.y-1].wrapped
	}
	return ordinary && atRest && t.x == 0 && !continues
}

// canSkim reports whether simple lines would have blank rows to themselves, and a watcher has seen those above.
func (tr *Transcript) canSkim() bool {
	t := &tr.term
	if !tr.startsLine() {
		return false
	}
	above, below := t.main.lines[:t.y], t.main.lines[t.y:]
	unoffered := tr.watch != nil && slices.ContainsFunc(above, func(r *row) bool { return r.fresh })
	return !unoffered && !slices.ContainsFunc(below, func(r *row) bool { return !r.untouched() })
}

// skim takes the lines from the first of some ends to the last without drawing them. Frames are not finished.
func (tr *Transcript) skim(data, text []byte, ends []lineEnd, finished bool) {
	t := &tr.term
	first, last := ends[0], ends[len(ends)-1]
	base := t.offset - int64(first.raw)
	tr.followColours(data[first.raw:last.raw])
	if tr.watch != nil {
		for i, end := range ends[1:] {
			t.offset = base + int64(end.raw)
			tr.watch(text[ends[i].text:end.text-1], finished)
		}
	} else if room := tr.limit - len(tr.text); room >= 0 && finished {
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
