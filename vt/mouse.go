package vt

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

// Button is a mouse button, with xterm's number for it.
type Button int

// The buttons.
const (
	LeftButton   Button = 0
	MiddleButton Button = 1
	RightButton  Button = 2
	WheelUp      Button = 64
	WheelDown    Button = 65
)

// Mouse is a press, a drag or a release at a cell.
type Mouse struct {
	Button  Button `json:"button"`
	Row     int    `json:"row"`
	Col     int    `json:"col"`
	Drag    bool   `json:"drag,omitempty"`
	Release bool   `json:"release,omitempty"`
}

// Encode returns the report in the encoding that the program asked for, or nothing if it asked for no such event.
func (e Mouse) Encode(m Modes) ([]byte, error) {
	code, col, row := int(e.Button), e.Col+1, e.Row+1
	switch {
	case m.Mouse == 0:
		return nil, errors.New("the program doesn't take the mouse")
	case e.Release && (m.Mouse == 9 || e.Button >= WheelUp), e.Drag && m.Mouse < 1002:
		return nil, nil
	case e.Drag:
		code += 32
	}
	if m.MouseEncoding == 1006 {
		final := 'M'
		if e.Release {
			final = 'm'
		}
		return fmt.Appendf(nil, "\x1b[<%d;%d;%d%c", code, col, row, final), nil
	}
	if e.Release {
		code = 3
	}
	switch {
	case m.MouseEncoding == 1015:
		return appendCSI(nil, 'M', code+32, col, row), nil
	case m.MouseEncoding == 1005:
		return utf8.AppendRune(utf8.AppendRune([]byte{esc, '[', 'M', byte(code + 32)}, rune(col+32)), rune(row+32)), nil
	case max(col, row) > 223:
		return nil, errors.New("the program's mouse encoding stops at row and column 223")
	}
	return []byte{esc, '[', 'M', byte(code + 32), byte(col + 32), byte(row + 32)}, nil
}
