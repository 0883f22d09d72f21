package vt

import "unicode/utf8"

const (
	maxParams = 32
	maxParam  = 65535
	maxString = 4096

	esc = 0x1b
)

type phase uint8

const (
	inGround phase = iota
	inEscape
	inCSI
	inString // OSC, DCS, APC, PM, SOS, or screen's title
)

// parser is the tokenizer's state between bytes, after the DEC state machine.
type parser struct {
	phase        phase
	start        int64 // offset of the sequence's ESC
	private      byte  // a CSI's leading ? > < or =
	intermediate byte
	malformed    bool // consume the sequence and do nothing
	params       [maxParams]int32
	count        int
	colons       uint32 // bit i is set if a colon precedes parameter i
	kind         byte   // the byte that began the string
	text         []byte
	class        stringClass
	doubted      bool              // the string began amid noise
	held         []byte            // what it has swallowed from its first line break on
	partial      [utf8.UTFMax]byte // an unfinished character
	partialLen   int
}

// Write consumes output from the program. How the bytes are split never changes the result.
func (t *Terminal) Write(data []byte) {
	if len(data) == 0 {
		return
	}
	t.screen = nil
	p, base := &t.parser, t.offset
	for i := 0; i < len(data); {
		b := data[i]
		switch {
		case p.partialLen > 0:
			i += t.continueRune(b)
		case p.phase == inGround && b >= ' ' && b != 0x7f:
			n := 0
			if r := t.grid.lines[t.y]; len(r.cells) == 0 {
				n = t.appendToRow(data[i:])
			}
			if n == 0 {
				n = t.printText(data[i:])
			}
			i += n
		case p.phase == inCSI && b >= '0' && b <= '9' && p.intermediate == 0:
			n := &p.params[p.count-1]
			*n = min(*n*10+int32(b-'0'), maxParam)
			i++
		case b == '\r' && p.phase == inGround && i+1 < len(data) && data[i+1] == '\n' && t.isCalm():
			i += 2
			t.x, t.last, t.offset = 0, 0, base+int64(i)
			t.lineFeed()
		default:
			if n := t.plainCSI(data[i:], base+int64(i)); n > 0 {
				i += n
				if data[i-1] == 'H' {
					i += t.redraw(data[i:])
				}
				continue
			}
			i++
			t.offset = base + int64(i)
			if b == '\r' && t.script != nil && i < len(data) && data[i] != '\n' && data[i] != '\r' {
				t.script.overwriting()
			}
			t.step(b)
		}
	}
	t.offset = base + int64(len(data))
}

// plainCSI runs a whole sequence of numbers and semicolons at once, as nearly all are, and returns its
// length. It returns 0 for anything else, which then goes through the state machine.
func (t *Terminal) plainCSI(data []byte, offset int64) int {
	p := &t.parser
	if len(data) < 3 || data[0] != esc || data[1] != '[' || p.phase != inGround {
		return 0
	}
	count, number := 0, int32(0)
	for i, b := range data[2:min(len(data), 2*maxParams)] {
		if b-'0' <= 9 {
			number = min(number*10+int32(b-'0'), maxParam)
			continue
		}
		if b != ';' && b-'@' > '~'-'@' || count == maxParams {
			break
		}
		p.params[count], count, number = number, count+1, 0
		if b != ';' {
			p.count, p.colons, p.private, p.intermediate = count, 0, 0, 0
			if t.offset = offset + int64(i) + 3; b == 'm' {
				t.selectGraphics()
			} else {
				t.csi(b)
			}
			t.last = 0
			return i + 3
		}
	}
	return 0
}

// printText prints a run of ASCII or one other character, and returns how many bytes it took.
func (t *Terminal) printText(data []byte) int {
	if data[0] >= utf8.RuneSelf {
		r, size := utf8.DecodeRune(data)
		if size == 1 { // unfinished or invalid: the following bytes decide
			return t.continueRune(data[0])
		}
		t.print(r)
		return size
	}
	i, n := 0, stride
	for ; n == stride && i+stride <= len(data); i += n {
		n = printableLength((*[stride]byte)(data[i:]))
	}
	for n == stride && i < len(data) && data[i]-' ' < 0x7f-' ' {
		i++
	}
	t.printASCII(data[:i])
	return i
}

// unprintable has its lowest bit in the first of eight bytes that doesn't lie between the space and the tilde.
func unprintable(word uint64) uint64 {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	return (word | (word + ones) | (word - ' '*ones)) & highBits
}

// continueRune adds a byte to an unfinished character. It returns 0 if the byte doesn't belong to it.
func (t *Terminal) continueRune(b byte) int {
	p := &t.parser
	p.partial[p.partialLen] = b
	p.partialLen++
	seen := p.partial[:p.partialLen]
	if !utf8.FullRune(seen) {
		return 1
	}
	r, size := utf8.DecodeRune(seen)
	p.partialLen = 0
	t.print(r)
	if size < len(seen) {
		return 0
	}
	return 1
}

func (t *Terminal) step(b byte) {
	p := &t.parser
	switch {
	case b == esc:
		if p.phase == inString {
			t.endString()
		}
		p.phase, p.start, p.intermediate, p.malformed = inEscape, t.offset-1, 0, false
	case b == 0x18 || b == 0x1a: // CAN and SUB
		p.phase, p.held = inGround, p.held[:0]
	case p.phase == inString:
		t.stepString(b)
	case len(p.held) > 0:
		t.settleHeld(b)
		t.step(b)
	case b < ' ':
		t.control(b)
		t.last = 0
	case b == 0x7f:
	case b > 0x7f:
		t.noteNoise(&t.noise.invalid)
		t.noteNoise(&t.noise.stray) // the ESC
		p.phase = inGround
	case p.phase == inEscape:
		t.stepEscape(b)
	default:
		t.stepCSI(b)
	}
}

func (t *Terminal) stepEscape(b byte) {
	p := &t.parser
	switch {
	case b < '0':
		p.malformed = p.intermediate != 0
		p.intermediate = b
	case p.intermediate == 0 && b == '[':
		p.phase, p.private, p.count, p.colons, p.params[0] = inCSI, 0, 1, 0, 0
	case p.intermediate == 0 && (b == ']' || b == 'P' || b == '_' || b == '^' || b == 'X' || b == 'k'):
		t.startString(b)
	default:
		p.phase = inGround
		if !p.malformed && !t.isAccident(p.intermediate, b) {
			t.escape(p.intermediate, b)
		}
	}
}

func (t *Terminal) stepCSI(b byte) {
	p := &t.parser
	switch {
	case b >= '@':
		p.phase = inGround
		if !p.malformed {
			t.csi(b)
		}
		t.last = 0
	case b < '0':
		p.malformed = p.malformed || p.intermediate != 0
		p.intermediate = b
	case p.intermediate != 0:
		p.malformed = true
	case b == ';' || b == ':':
		if p.count == maxParams {
			p.malformed = true
			return
		}
		if b == ':' {
			p.colons |= 1 << p.count
		}
		p.params[p.count] = 0
		p.count++
	case t.offset == p.start+3:
		p.private = b
	default:
		p.malformed = true
	}
}

// arg returns parameter i, or def if it is missing or zero.
func (p *parser) arg(i, def int) int {
	if i >= p.count || p.params[i] == 0 {
		return def
	}
	return int(p.params[i])
}
