// Most of a flood is text, colours and tabs printed from left to right, or short texts put in place. These loops take that
// with few calls, and stop at anything else. The general code does the same more slowly, and property_test.go compares them.

package vt

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// stride is how many bytes are read and copied at once, whether or not all of them are wanted.
const stride = 16

// Sequences as the low bytes of a word.
const (
	wordCSI       = esc | '['<<8
	wordBareReset = wordCSI | 'm'<<16
	wordReset     = wordCSI | '0'<<16 | 'm'<<24
	wordErase     = wordCSI | 'K'<<16
	wordPalette   = wordCSI | '3'<<16 | '8'<<24 | ';'<<32 | '5'<<40 | ';'<<48
	wordColour    = wordCSI | '3'<<16 | '0'<<24 | 'm'<<32
	colourMask    = 0xfff8ffffff // lets the 0 of wordColour be any of the eight colours
)

// printableLength returns how many of the first stride bytes are printable ASCII.
func printableLength(data *[stride]byte) int {
	low := bits.TrailingZeros64(unprintable(binary.LittleEndian.Uint64(data[:8]))) / 8
	high := bits.TrailingZeros64(unprintable(binary.LittleEndian.Uint64(data[8:]))) / 8
	return low + high&-(low/8)
}

// appendToRow takes what it can of data onto the end of the cursor's row, and returns how much that was.
func (t *Terminal) appendToRow(data []byte) int {
	if t.insert || t.noWrap || t.graphics[t.shift] || t.doubleByte {
		return 0
	}
	r := t.grid.lines[t.y]
	p := &r.packed
	if !t.pack(r) || p.width != t.x {
		return 0
	}
	room, n := t.cols-t.x, len(p.text)
	p.text = slices.Grow(p.text, 3*room+stride)
	text, pen, last := p.text[:cap(p.text)], t.pen, t.last
	i := 0
loop:
	for i+stride <= len(data) && room > 0 {
		next := (*[stride]byte)(data[i:])
		word := binary.LittleEndian.Uint64(next[:])
		size, width := 0, 0
		switch b := byte(word); {
		case b-' ' < 0x7f-' ':
			size = min(printableLength(next), room)
			width, last = size, rune(next[(size-1)%stride])
		case b >= utf8.RuneSelf:
			if count, c := commonWideRun(next[:], room/2); count > 0 {
				size, width, last = 3*count, 2*count, c
				break
			}
			var c rune
			if c, size = decodeShort(uint32(word)); size == 0 {
				break loop
			}
			if width = RuneWidth(c); width == 0 || width > room {
				break loop
			}
			last = c
		case uint32(word) == wordReset:
			i, pen, last = i+4, pen&protected, 0
			continue
		case word&colourMask == wordColour:
			i, pen, last = i+5, pen.withFG(colorIndexed|Color(word>>24&7)), 0
			continue
		case word&0xffffff == wordBareReset:
			i, pen, last = i+3, pen&protected, 0
			continue
		case word&0xffffff == wordErase && r.fill == (cell{0, pen.erased()}) && !r.wrapped && room < t.cols && len(r.tabs) == 0:
			i, last = i+3, 0
			continue
		case b == '\t' && pen == 0 && r.fill == (cell{}) && t.script == nil:
			t.x = t.cols - room
			t.tab(1)
			if width = t.x - (t.cols - room); width == 0 || width > stride {
				break loop
			}
			next, size, last = &spaces, width, 0
			i -= size - 1
		default:
			break loop
		}
		if pen != p.style {
			p.style, p.runs = pen, append(p.runs, Run{n, pen})
		}
		*(*[stride]byte)(text[n:]) = *next
		i, n, room = i+size, n+size, room-width
	}
	if n > len(p.text) {
		r.shown, r.fresh = true, true
	}
	p.text, p.width = text[:n], t.cols-room
	t.x, t.pen, t.last = p.width, pen, last
	return i
}

var spaces = [stride]byte([]byte("                "))

// decodeShort reads a character of two or three bytes that needs no special care. For any other the size is zero.
func decodeShort(word uint32) (r rune, size int) {
	if word&0xc0c0f0 == 0x8080e0 {
		r = rune(word&0x0f<<12 | word>>2&0xfc0 | word>>16&0x3f)
		if r >= 0x800 && r < utf8.RuneError && r&0xf800 != 0xd800 {
			return r, 3
		}
	} else if r = rune(word&0x1f<<6 | word>>8&0x3f); word&0xc0e0 == 0x80c0 && r >= 0xa0 {
		return r, 2
	}
	return 0, 0
}

// commonWideRun counts the characters at the start of data of which isCommonWide holds, and returns the last.
// It leaves one that is not followed by a byte.
func commonWideRun(data []byte, most int) (count int, last rune) {
	for ; count < most && len(data) >= 4; count, data = count+1, data[3:] {
		r, _ := decodeShort(binary.LittleEndian.Uint32(data))
		if !isCommonWide(r) {
			break
		}
		last = r
	}
	return count, last
}

// isCalm reports whether CR LF does nothing but start a new line.
func (t *Terminal) isCalm() bool {
	return t.newline == NewlineCRLF && !t.noisyLine && !t.noise.nearby() && len(t.parser.held) == 0
}

// redraw takes what it can of data while that moves the cursor, picks a colour, prints ASCII and erases, and returns how much that was.
func (t *Terminal) redraw(data []byte) int {
	if t.insert || t.graphics[t.shift] || t.newline == NewlineGuess || t.noise.seen() {
		return 0
	}
	i := 0
	for i+stride <= len(data) {
		next := (*[stride]byte)(data[i:])
		word := binary.LittleEndian.Uint64(next[:])
		switch {
		case uint16(word) != wordCSI:
			n, r := printableLength(next), t.grid.lines[t.y]
			if n == 0 || t.x+n > t.cols || !r.staged || len(r.cells) == 0 {
				return i
			}
			setASCII(r.open(t.x, t.x+n), next[:n], t.pen)
			i, t.x, t.last = i+n, t.x+n, rune(next[(n-1)%stride])
			continue
		case word&0xffffff == wordErase:
			t.eraseInLine(0)
			i += 3
		case word<<8 == wordPalette<<8:
			index, end := shortNumber(next, 7)
			if next[end%stride] != 'm' || index > 255 {
				return i
			}
			i, t.pen = i+int(end)+1, t.pen.withFG(colorIndexed|Color(index))
		default:
			row, semicolon := shortNumber(next, 2)
			if next[semicolon%stride] == 'm' && row < len(penChanges) {
				i, t.pen = i+int(semicolon)+1, t.pen&penChanges[row].keeps|penChanges[row].sets
				break
			}
			col, end := shortNumber(next, semicolon+1)
			if next[semicolon%stride] != ';' || next[end%stride] != 'H' {
				return i
			}
			t.address(max(col, 1), max(row, 1))
			i += int(end) + 1
		}
		t.last = 0
	}
	return i
}

// penChanges has what each SGR of one number does.
var penChanges = func() (changes [108]struct{ keeps, sets Style }) {
	t := Terminal{parser: parser{count: 1}}
	after := func(n int, pen Style) Style {
		t.parser.params[0], t.pen = int32(n), pen
		t.selectGraphics()
		return t.pen
	}
	for n := range changes {
		changes[n].keeps, changes[n].sets = after(n, ^Style(0)), after(n, 0)
	}
	return changes
}()

// shortNumber reads up to three digits, and returns where they end.
func shortNumber(data *[stride]byte, at uint) (number int, end uint) {
	a, b, c := int(data[at%stride]-'0'), int(data[(at+1)%stride]-'0'), int(data[(at+2)%stride]-'0')
	switch {
	case a > 9:
		return 0, at
	case b > 9:
		return a, at + 1
	case c > 9:
		return a*10 + b, at + 2
	}
	return a*100 + b*10 + c, at + 3
}

func setASCII(cells []cell, text []byte, style Style) {
	for len(cells) >= 4 && len(text) >= 4 {
		cells[0], cells[1], cells[2], cells[3] = cell{rune(text[0]), style}, cell{rune(text[1]), style}, cell{rune(text[2]), style}, cell{rune(text[3]), style}
		cells, text = cells[4:], text[4:]
	}
	for i, b := range text[:len(cells)] {
		cells[i] = cell{rune(b), style}
	}
}
