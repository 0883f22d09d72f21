package vt

// control runs a C0 control.
func (t *Terminal) control(b byte) {
	switch b {
	case '\b':
		t.x = max(0, t.column()-1)
	case '\t':
		from := t.x
		t.tab(1)
		if t.script != nil {
			t.script.tabbed(from)
		}
	case '\n', '\v', '\f':
		if t.newline == NewlineCR && t.returnedAt > 0 && t.returnedAt == t.offset-1 {
			return
		}
		t.endNoise(b)
		t.lineFeed()
		if t.lnm || t.newline == NewlineLF || t.newline == NewlineGuess {
			t.x = 0
		}
	case '\r':
		if t.newline == NewlineCR {
			t.endNoise(b)
			t.lineFeed()
			t.returnedAt = t.offset
		}
		t.x = 0
		t.stopGuessing()
	case 0x0e:
		t.shift, t.doubtGraphics = 1, false
	case 0x0f:
		t.shift = 0
	default:
		t.noteUnusedControl(b)
	}
}

func (t *Terminal) stopGuessing() {
	if t.newline == NewlineGuess {
		t.newline = NewlineCRLF
	}
}

// escape runs an ESC sequence that is not a CSI or a string.
func (t *Terminal) escape(intermediate, final byte) {
	switch intermediate {
	case '(', ')':
		t.graphics[intermediate-'('], t.doubtGraphics = final == '0', false
		return
	case '#':
		if final == '8' {
			t.alignmentPattern()
		}
		return
	case 0:
	default:
		return
	}
	switch final {
	case '7':
		t.saveCursor()
	case '8':
		t.restoreCursor()
	case 'D':
		t.lineFeed()
	case 'E':
		t.lineFeed()
		t.x = 0
	case 'H':
		t.setTabStop(t.column(), true)
	case 'M':
		t.reverseIndex()
	case 'Z':
		t.answer(deviceAttributes)
	case 'c':
		lingering := t.noise.garbled() // noise forms this one too, and goes on
		t.reset()
		t.noise.lingering = lingering
	case '=', '>':
		t.modes.AppKeypad = final == '='
	}
}

// csi runs a control sequence. What it doesn't know, it drops.
func (t *Terminal) csi(final byte) {
	p := &t.parser
	if p.private != 0 || p.intermediate != 0 {
		t.extendedCSI(final)
		return
	}
	if final >= 'A' && final <= 'H' || final == 'd' || final == 'f' {
		t.stopGuessing()
		if t.noise.seen() && (p.params[0] > 0 || t.modes.AltScreen) {
			t.believeProgram()
		}
	}
	n := p.arg(0, 1)
	switch final {
	case 'm':
		t.selectGraphics()
	case 'H', 'f':
		t.address(p.arg(1, 1), n)
	case 'A':
		t.moveRows(-n)
	case 'B':
		t.moveRows(n)
	case 'e':
		t.moveTo(t.column(), t.y-t.originRow()+n)
	case 'C', 'a':
		t.x = min(t.x+n, t.cols-1)
	case 'D':
		t.x = max(t.column()-n, 0)
	case 'E':
		t.moveRows(n)
		t.x = 0
	case 'F':
		t.moveRows(-n)
		t.x = 0
	case 'G', '`':
		t.x = min(n, t.cols) - 1
	case 'd':
		t.address(t.column()+1, n)
	case 'I':
		t.tab(n)
	case 'Z':
		t.backTab(n)
	case 'g':
		t.clearTabStops(p.arg(0, 0))
	case 'J':
		t.eraseInDisplay(p.arg(0, 0))
	case 'K':
		t.eraseInLine(p.arg(0, 0))
	case 'X':
		t.x = t.column()
		t.load(t.grid, t.y).erase(t.x, min(t.x+n, t.cols), t.cols, t.pen.erased())
	case '@':
		t.x = t.column()
		t.load(t.grid, t.y).insert(t.x, n, t.cols, t.pen.erased())
	case 'P':
		t.x = t.column()
		t.load(t.grid, t.y).remove(t.x, n, t.cols, t.pen.erased())
	case 'L':
		t.shiftLines(-n)
	case 'M':
		t.shiftLines(n)
	case 'S':
		t.scrollUp(n)
	case 'T':
		if p.count == 1 { // with more, it is mouse highlighting
			t.grid.scroll(t.top, t.bottom, -n, t.erased())
		}
	case 'b':
		t.repeat(n)
	case 'r':
		t.setRegion(n-1, min(p.arg(1, t.rows), t.rows)-1)
	case 's':
		t.saveCursor()
	case 'u':
		t.restoreCursor()
	case 'h', 'l':
		for _, mode := range p.params[:p.count] {
			if flag := t.ansiMode(int(mode)); flag != nil {
				*flag = final == 'h'
			}
		}
	case 't':
		t.windowOperation(p.arg(0, 0))
	default:
		t.query(final)
	}
}

// extendedCSI runs a sequence with a private marker or an intermediate byte.
func (t *Terminal) extendedCSI(final byte) {
	p := &t.parser
	n := p.arg(0, 1)
	switch [3]byte{p.private, p.intermediate, final} {
	case [3]byte{'?', 0, 'h'}, [3]byte{'?', 0, 'l'}:
		for _, mode := range p.params[:p.count] {
			t.setPrivateMode(int(mode), final == 'h')
		}
	case [3]byte{'?', 0, 'J'}, [3]byte{'?', 0, 'K'}:
		t.eraseSelectively(p.arg(0, 0), final == 'J')
	case [3]byte{0, '"', 'q'}:
		t.protect(p.arg(0, 0) == 1)
	case [3]byte{0, '!', 'p'}:
		t.softReset()
	case [3]byte{0, ' ', '@'}: // SL
		t.shiftColumns(0, n, (*row).remove)
	case [3]byte{0, ' ', 'A'}: // SR
		t.shiftColumns(0, n, (*row).insert)
	case [3]byte{0, '\'', '}'}: // DECIC
		t.shiftColumns(t.column(), n, (*row).insert)
	case [3]byte{0, '\'', '~'}: // DECDC
		t.shiftColumns(t.column(), n, (*row).remove)
	default:
		t.query(final)
	}
}
