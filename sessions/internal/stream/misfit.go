package stream

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	// minUndecoded is how many undecodable bytes a screen must show. Fewer are a stray, or a board's noise at reset.
	minUndecoded = 24
	// undecodedReach bounds the output from which an encoding is guessed.
	undecodedReach = 32 << 10
	// usualCols is the width that consoles are drawn for.
	usualCols = 80
)

// misfits remembers what has been told about settings that don't fit the program.
type misfits struct {
	toldSize, toldEncoding bool
	// console is set if the line has a speed, which may be what is wrong.
	console bool
	// checked is how far the output has been checked for UTF-8, and invalidBefore the end of the latest part that was not.
	checked, invalidBefore int64
}

// SizeAdvice returns a warning if the program draws outside the window, once for each size of the window.
func (s *Stream) SizeAdvice() string {
	rows, cols := s.term.Overflow()
	if rows == 0 || s.misfits.toldSize {
		return ""
	}
	s.misfits.toldSize = true
	hasRows, hasCols := s.Size()
	if cols > hasCols { // text runs on from where it was put
		cols = max(cols, usualCols)
	}
	return fmt.Sprintf("the program draws outside this window of %d rows and %d columns, so the screen is garbled; "+
		"try resize_session with at least rows %d and cols %d, then have it redraw", hasRows, hasCols, rows, cols)
}

// EncodingAdvice returns a warning if the screen is full of bytes that are not UTF-8, once.
func (s *Stream) EncodingAdvice() string {
	if s.misfits.toldEncoding || !s.recentlyInvalid() {
		return ""
	}
	shown := 0
	for _, line := range s.Screen().Lines {
		shown += strings.Count(line.Text, "\ufffd")
	}
	if shown < minUndecoded {
		return ""
	}
	raw, _ := s.tape.Tail(0, undecodedReach)
	advice := adviseOn(raw, s.misfits.console)
	if advice == "" {
		return ""
	}
	s.misfits.toldEncoding = true
	return "the screen is full of bytes that are not UTF-8; try configure_session with " + advice
}

// recentlyInvalid reports whether the output within reach may not be UTF-8. It spares most answers a snapshot of the screen.
func (s *Stream) recentlyInvalid() bool {
	m := &s.misfits
	fresh, _ := s.tape.Tail(m.checked, undecodedReach)
	if m.checked = s.End(); !utf8.Valid(fresh) {
		m.invalidBefore = m.checked
	}
	return m.invalidBefore > max(0, m.checked-undecodedReach)
}

// adviseOn returns the setting that may make output readable, or "" if it is UTF-8 or binary data.
func adviseOn(raw []byte, console bool) string {
	var invalid, alone, controls int
	for i := 0; i < len(raw); {
		r, size := utf8.DecodeRune(raw[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			invalid++
			if i > 0 && i+1 < len(raw) && raw[i-1] < utf8.RuneSelf && raw[i+1] < utf8.RuneSelf {
				alone++
			}
		case r > 0 && r < '\a' || r > 0x0f && r < ' ' && r != 0x1b:
			controls++
		}
		i += size
	}
	rule := func(b byte) bool { return bytes.Contains(raw, bytes.Repeat([]byte{b}, 8)) }
	const redraw = ", then have the program redraw"
	switch noise := controls > invalid/16; {
	case invalid < minUndecoded, noise && !console:
		return ""
	case rule(0xc4) || rule(0xcd): // ─ and ═
		return `encoding "cp437"` + redraw
	case noise:
		return "another baud_rate, such as 115200 or 9600"
	}
	advice := `encoding "gbk", "big5", "shift_jis" or "euc-kr"`
	if alone > invalid/2 { // accents among plain letters
		advice = `encoding "latin1" or "cp437"`
	}
	if console {
		advice += ", or another baud_rate"
	}
	return advice + redraw
}
