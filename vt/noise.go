// Noise is what a board prints at reset, or cat of a binary file. xterm obeys whatever sequences it happens to form.
// We depart from that on a line that holds bytes which are no text, so that what follows stays readable:
//
//   - Its line break ends an unfinished sequence, and undoes the modes that were set after the first such byte.
//     A program that goes on to address the cursor or clear the screen is believed, and keeps them.
//   - Invalid UTF-8 alone may be text in another encoding. With stray controls as well the line is garbled, and its
//     line break also drops the line-drawing set and takes the cursor back down.
//   - A line-drawing set that is in doubt is dropped as soon as it would spell a word.
//   - ESC Z and DECALN are ignored. On a garbled line so are RI and DECRC, and with Config.Noisy every query.
//
// With Config.Noisy a line break always ends an unfinished sequence. strings.go has the rules for strings.
// Nothing here may depend on the cells, since a Transcript starts without them.

package vt

import (
	"slices"
	"unicode/utf8"
)

// noise is the evidence since the last line break.
type noise struct {
	invalid bool // bytes that are no character
	stray   bool // controls that no program sends
	// lingering is set after a garbled line: noise holds line breaks too.
	lingering bool
	before    drawingModes // as they were at the first evidence
	lowest    int          // the lowest row that the noise has reached
}

// drawingModes are the modes that can hide or mangle plain lines.
type drawingModes struct {
	top, bottom             int
	pen                     Style
	graphics                [2]bool
	shift                   int
	insert, noWrap, origin  bool
	altScreen, synchronized bool
	cursorHidden            bool
}

func (n *noise) seen() bool { return n.invalid || n.stray }

func (n *noise) nearby() bool { return n.seen() || n.lingering }

func (n *noise) garbled() bool { return n.invalid && n.stray || n.lingering && n.seen() }

// strayControls has a bit for each C0 control that means nothing to a terminal. It leaves out NUL, which is padding,
// SOH and STX, which leak from readline's prompts, and ENQ, XON and XOFF.
const strayControls uint32 = 1<<0x03 | 1<<0x04 | 1<<0x06 | 1<<0x10 | 1<<0x12 | 0xf<<0x14 | 1<<0x19 | 0xf<<0x1c

func isStray(b byte) bool { return b < ' ' && strayControls&(1<<b) != 0 }

// noteUnusedControl takes a C0 control that does nothing.
func (t *Terminal) noteUnusedControl(b byte) {
	misplaced := b <= 0x02 && (t.last == utf8.RuneError || t.parser.phase == inEscape)
	if isStray(b) || misplaced {
		t.noteNoise(&t.noise.stray)
	}
}

// noteNoise sets one kind of evidence.
func (t *Terminal) noteNoise(evidence *bool) {
	if !t.noise.seen() {
		t.noise.before = drawingModes{
			top: t.top, bottom: t.bottom, pen: t.pen, graphics: t.graphics, shift: t.shift,
			insert: t.insert, noWrap: t.noWrap, origin: t.origin,
			altScreen: t.modes.AltScreen, synchronized: t.modes.Synchronized, cursorHidden: t.modes.CursorHidden,
		}
	}
	*evidence = true
	t.noise.lowest = max(t.noise.lowest, t.y)
}

// believeProgram forgets the evidence, after a sequence that noise hardly ever forms.
func (t *Terminal) believeProgram() { t.noise = noise{} }

// amidNoise reports whether a sequence that starts here is more likely noise than meant.
func (t *Terminal) amidNoise() bool {
	return t.noise.garbled() || t.noisyLine && t.noise.seen()
}

// isAccident reports whether to ignore an ESC sequence, which is short enough for noise to form it often.
func (t *Terminal) isAccident(intermediate, final byte) bool {
	switch [2]byte{intermediate, final} {
	case [2]byte{0, 'Z'}, [2]byte{'#', '8'}:
		return t.noise.nearby()
	case [2]byte{0, 'M'}, [2]byte{0, '8'}:
		return t.noise.garbled()
	}
	return false
}

// endNoise comes before the line feed of a C0 control. It is small enough to be inlined.
func (t *Terminal) endNoise(b byte) {
	if t.noise.invalid || t.noise.stray || t.noise.lingering || t.noisyLine {
		t.recoverFromNoise(b)
	}
}

func (t *Terminal) recoverFromNoise(b byte) {
	n := t.noise
	if b != '\v' && (n.nearby() || t.noisyLine) { // vttest puts VT inside sequences
		t.parser.phase = inGround
	}
	t.noise = noise{lingering: n.garbled()}
	if n.seen() {
		t.undoModes(n.before)
	}
	if n.garbled() {
		t.graphics = [2]bool{t.graphics[0] && n.before.graphics[0], t.graphics[1] && n.before.graphics[1]}
		t.shift = min(t.shift, n.before.shift)
		t.pen = n.before.pen
		t.y = clamp(n.lowest, t.y, t.rows-1)
	}
	t.doubtGraphics = t.graphics[t.shift] && (t.doubtGraphics || n.nearby() || t.noisyLine)
}

// undoModes switches off what was off before. It switches nothing on.
func (t *Terminal) undoModes(before drawingModes) {
	if t.modes.AltScreen && !before.altScreen {
		x := t.x
		t.setPrivateMode(1049, false)
		t.x = x
	}
	if t.top != before.top || t.bottom != before.bottom {
		t.top, t.bottom = 0, t.rows-1
	}
	if !before.pen.Has(Hidden) {
		t.pen &^= Hidden
	}
	t.insert = t.insert && before.insert
	t.noWrap = t.noWrap && before.noWrap
	t.origin = t.origin && before.origin
	t.modes.Synchronized = t.modes.Synchronized && before.synchronized
	t.modes.CursorHidden = t.modes.CursorHidden && before.cursorHidden
}

// graphic returns what the line-drawing set shows for a character. For b to e it has pictures of controls,
// which no box is made of. If the set is in doubt they prove that this is text, and the row is spelled out again.
func (t *Terminal) graphic(r rune) rune {
	if r < 'b' || r > 'e' || !t.doubtGraphics && !t.noise.lingering && !t.amidNoise() {
		return lineDrawing[r-'_']
	}
	t.graphics[0], t.shift, t.doubtGraphics = false, 0, false
	row := t.load(t.grid, t.y)
	for x, c := range row.cells[:min(t.x, len(row.cells))] {
		if i := slices.Index(lineDrawing, c.r); i > 0 {
			row.cells[x].r = '_' + rune(i)
			row.fresh = true
		}
	}
	return r
}
