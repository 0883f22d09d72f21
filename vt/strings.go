// xterm swallows all that follows the start of a string (OSC, DCS, APC, PM, SOS, or screen's title) until it ends.
// We give up on one that is unlikely ever to end, and show what it has swallowed:
//
//   - A string without a known header is given up at a line break or a stray control, and at once amid noise.
//   - Encoded data may have any number of lines. It is given up when a later line holds a space or anything but ASCII.
//   - Any other string may have maxString bytes after its first line break. Amid noise and with Config.Noisy
//     it may have none, except for a shell's mark, whose directory may hold a line break.
//   - If another sequence starts where the terminator should be, the lines after the first are shown.

package vt

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// maxNoisyMark bounds a mark after its first line break where a reset may have cut it off.
const maxNoisyMark = 256

// stringClass is what a string's header says that it holds.
type stringClass uint8

const (
	undecided stringClass = iota // the header is not complete
	unknownString
	textString
	markString
	base64String
	sixelString
)

func (t *Terminal) startString(kind byte) {
	p := &t.parser
	p.phase, p.kind, p.text, p.class, p.doubted = inString, kind, p.text[:0], undecided, t.amidNoise()
	if p.doubted && (kind == 'X' || kind == '^' || kind == 'k') { // these have no header to tell by
		p.phase = inGround
	}
}

// classify reads the start of a string.
func classify(kind byte, text []byte) stringClass {
	switch {
	case kind == ']':
		return classifyOSC(text)
	case kind == 'P':
		return classifyDCS(text)
	case kind == '_' && text[0] == 'G': // kitty's graphics
		return base64String
	}
	return unknownString
}

// maxHeader bounds how long a string stays undecided.
const maxHeader = 32

func classifyOSC(text []byte) stringClass {
	number, last := text[:len(text)-1], text[len(text)-1]
	switch {
	case last >= '0' && last <= '9' && len(text) < maxHeader:
		return undecided
	case last != ';' || len(number) == 0:
		return unknownString
	}
	switch string(number) {
	case "7", "133", "633":
		return markString
	case "52", "1337", "5113", "5522": // clipboards, images and files
		return base64String
	}
	return textString
}

func classifyDCS(text []byte) stringClass {
	const tmuxHeader = "tmux;"
	params, last := text[:len(text)-1], text[len(text)-1]
	switch {
	case string(text) == tmuxHeader:
		return textString
	case strings.HasPrefix(tmuxHeader, string(text)), last > ' ' && last < '@' && len(text) < maxHeader:
		return undecided
	case last == 'q' && len(bytes.Trim(params, "0123456789;")) == 0:
		return sixelString
	case len(params) > 0 && bytes.IndexByte([]byte("pq{|"), last) >= 0: // queries, ReGIS, fonts and keys
		return textString
	}
	return unknownString
}

func (t *Terminal) stepString(b byte) {
	p := &t.parser
	if b == '\a' && p.kind == ']' {
		t.endString()
		p.phase, p.held = inGround, p.held[:0]
		return
	}
	if b >= ' ' {
		if len(p.text) < maxString {
			p.text = append(p.text, b)
		} else {
			p.malformed = true
		}
		if p.class == undecided {
			p.class = classify(p.kind, p.text)
		}
	}
	lineBreak := b == '\n' || b == '\r' && t.newline == NewlineCR
	switch {
	case p.class <= unknownString:
		if lineBreak || t.isNoString(b) {
			t.showString(b, lineBreak)
		}
	case lineBreak || len(p.held) > 0:
		t.hold(b)
	case p.doubted && p.class >= base64String && !isEncoded(b):
		t.showString(b, false)
	}
}

// isNoString reports whether the latest byte gives away a string that has no known header.
func (t *Terminal) isNoString(b byte) bool {
	p := &t.parser
	switch {
	case isStray(b):
		return true
	case p.class == undecided:
		return false
	case p.doubted:
		return true
	case !t.noisyLine:
		return false
	case p.kind == ']': // Sun's titles and Linux's palette have a letter for a number
		return bytes.IndexByte([]byte("lLIPR"), p.text[0]) < 0
	}
	return p.malformed || len(p.text) <= maxHeader && b < utf8.RuneSelf && !utf8.Valid(p.text)
}

// isEncoded reports whether a byte may be part of base64, sixels, or the arguments before them.
func isEncoded(b byte) bool { return b > ' ' && b < utf8.RuneSelf || b == '\r' || b == '\n' }

// hold keeps a byte that follows a string's first line break, and gives the string up if that is one too many.
func (t *Terminal) hold(b byte) {
	p := &t.parser
	p.held = append(p.held, b)
	wary := p.doubted || t.noisyLine
	var giveUp bool
	switch {
	case p.class >= base64String:
		giveUp = !isEncoded(b) && (wary || p.class == base64String) // old sixel files have spaces
		if len(p.held) > maxString {
			p.held = append(p.held[:0], p.held[maxString/2:]...)
		}
	case !wary:
		giveUp = len(p.held) > maxString
	default:
		giveUp = p.class != markString || len(p.held) > maxNoisyMark
	}
	if giveUp {
		p.phase = inGround
		t.showHeld()
	}
}

// showString gives up a string at byte b, and prints all of it.
func (t *Terminal) showString(b byte, lineBreak bool) {
	t.parser.phase = inGround
	t.replay(t.parser.text)
	if b >= ' ' { // it is in the text
		return
	}
	t.parser.partialLen = 0
	if lineBreak {
		t.x = 0 // the string has swallowed any CR
	}
	t.control(b)
}

// showHeld prints the lines that a string has swallowed after its first.
func (t *Terminal) showHeld() {
	held := t.parser.held
	t.parser.held, t.x = held[:0], 0
	t.replay(held)
}

// settleHeld takes the byte after the ESC that ended a string of several lines.
func (t *Terminal) settleHeld(b byte) {
	p := &t.parser
	if b == '\\' {
		p.held = p.held[:0]
		return
	}
	p.phase = inGround
	t.showHeld()
	p.phase, p.partialLen = inEscape, 0
}

// replay consumes bytes that have been counted already. They hold no ESC, so they start no string.
func (t *Terminal) replay(data []byte) {
	t.offset -= int64(len(data))
	t.Write(data)
}
