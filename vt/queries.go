package vt

import "fmt"

// deviceAttributes claims a VT100 with advanced video: no sixel, no rectangles, no downloadable fonts.
const deviceAttributes = "\x1b[?1;2c"

const maxTitles = 10

func (t *Terminal) answer(format string, args ...any) {
	garbled := t.noisyLine && t.noise.garbled()
	if t.reply != nil && !garbled {
		t.reply(fmt.Appendf(nil, format, args...))
	}
}

// query answers a control sequence that asks something.
func (t *Terminal) query(final byte) {
	p := &t.parser
	n := p.arg(0, 0)
	row, col := t.y-t.originRow()+1, t.column()+1
	switch form := [3]byte{p.private, p.intermediate, final}; {
	case form == [3]byte{0, 0, 'n'} && n == 5:
		t.answer("\x1b[0n")
	case form == [3]byte{0, 0, 'n'} && n == 6:
		t.answer("\x1b[%d;%dR", row, col)
	case form == [3]byte{'?', 0, 'n'} && n == 6:
		t.answer("\x1b[?%d;%dR", row, col)
	case form == [3]byte{0, 0, 'c'} && n == 0:
		t.answer(deviceAttributes)
	case form == [3]byte{'>', 0, 'c'} && n == 0 && p.count == 1: // with more, it is our own answer echoed
		t.answer("\x1b[>0;10;0c")
	case form == [3]byte{'>', 0, 'q'} && n == 0:
		t.answer("\x1bP>|pty-mcp\x1b\\")
	case form == [3]byte{0, '$', 'p'}:
		flag := t.ansiMode(n)
		t.answer("\x1b[%d;%d$y", n, modeReport(flag != nil, flag != nil && *flag))
	case form == [3]byte{'?', '$', 'p'}:
		flag, inverted := t.privateFlag(n)
		choice := t.privateChoice(n)
		set := flag != nil && *flag != inverted || choice != nil && *choice == n
		t.answer("\x1b[?%d;%d$y", n, modeReport(flag != nil || choice != nil, set))
	}
}

func modeReport(known, set bool) int {
	switch {
	case !known:
		return 0
	case set:
		return 1
	}
	return 2
}

// windowOperation never reports the title: a file that sets one could then type it into the shell.
func (t *Terminal) windowOperation(op int) {
	switch {
	case op == 18 || op == 19:
		t.answer("\x1b[%d;%d;%dt", op-10, t.rows, t.cols)
	case op == 22 && len(t.titles) < maxTitles:
		t.titles = append(t.titles, t.title)
	case op == 23 && len(t.titles) > 0:
		t.title, t.titles = t.titles[len(t.titles)-1], t.titles[:len(t.titles)-1]
	}
}

func (t *Terminal) answerColor(prefix string, c Color) {
	r, g, b := c.RGB()
	t.answer("\x1b]%s;rgb:%02x%02x/%02x%02x/%02x%02x\x1b\\", prefix, r, r, g, g, b, b)
}
