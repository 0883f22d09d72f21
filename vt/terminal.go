// Package vt is a terminal emulator: bytes go in, screens and replies come out. It has no goroutines,
// files or clock, and nothing in it is safe for concurrent use, except a Screen, which never changes.
//
// It follows xterm. Coordinates count from zero. The cells live in hinshun/vt10x, behind a front end
// that tokenizes the stream and passes on only well-formed, bounded operations; store.go lists why.
// Unlike xterm it recovers from line noise, as noise.go and strings.go describe.
package vt

// Limits on a window's size.
const (
	MaxRows = 500
	MaxCols = 1000
)

// Config sets up a Terminal. The functions may be nil, and must not call back into the Terminal.
type Config struct {
	Rows, Cols int
	// Reply receives answers to the program's queries.
	Reply func([]byte)
	// Mark receives shell integration marks.
	Mark func(Mark)
	// MarkKey identifies our own shell's marks. When one ends a command, modes left behind are reset.
	MarkKey string
	Newline Newline
	// Offset is that of the first byte in the stream.
	Offset int64
	// DoubleByte gives two columns to all that Big5 and its kin encode in two bytes, such as ─ and ●.
	DoubleByte bool
	// Noisy is for a line that may carry garbage, such as a board's console. Sequences are given up sooner there.
	Noisy bool
}

// Newline says what starts a new line. Devices on a serial line have no driver to add the other half.
type Newline uint8

// The conventions.
const (
	NewlineCRLF Newline = iota
	NewlineLF
	NewlineCR
	// NewlineGuess is NewlineLF until the first CR or cursor movement, and then NewlineCRLF.
	NewlineGuess
)

// state is everything but the cells that decides how the next byte is drawn. It is a plain value.
type state struct {
	rows, cols int
	cursor
	top, bottom int       // the scrolling region, inclusive
	saved       [2]cursor // for the main and the alternate screen
	modes       Modes
	insert      bool
	noWrap      bool
	lnm         bool // LNM: a line feed also returns the carriage
	tabStops    [MaxCols/64 + 1]uint64
	protects    bool  // DECSCA has been used
	last        rune  // what REP repeats; zero after a control
	repaidAt    int64 // the offset at which REP has its whole allowance again
	offset      int64 // bytes consumed
	markKey     string
	newline     Newline
	doubleByte  bool
	returnedAt  int64 // the offset after the latest CR that made a new line
	noisyLine   bool
	noise       noise
	// doubtGraphics is set if the line-drawing set has outlived a line on which noise may have chosen it.
	doubtGraphics bool
}

// cursor is what DECSC saves. An x equal to the width means that a wrap is pending.
type cursor struct {
	x, y     int
	pen      Style
	origin   bool
	graphics [2]bool // whether G0 and G1 hold the line-drawing set
	shift    int     // which of them is in use
}

// Terminal is one emulated terminal.
type Terminal struct {
	state
	overflow overflow
	parser   parser
	grid     *grid // the one showing
	main     *grid
	alt      *grid // nil when not in use
	clusters clusters
	history  history
	title    string
	titles   []string
	scrolled int64
	feeds    int64
	screen   *Screen // nil when out of date
	reply    func([]byte)
	mark     func(Mark)
	script   *Transcript // set when this terminal replays for a Transcript
}

// New returns a blank terminal. The size is clamped to the limits.
func New(c Config) *Terminal {
	t := &Terminal{reply: c.Reply, mark: c.Mark}
	t.rows, t.cols, t.markKey = clamp(c.Rows, 1, MaxRows), clamp(c.Cols, 1, MaxCols), c.MarkKey
	t.main, t.newline, t.doubleByte = newGrid(t.rows), c.Newline, c.DoubleByte
	t.offset, t.noisyLine = c.Offset, c.Noisy
	t.reset()
	return t
}

// Size returns the window's size.
func (t *Terminal) Size() (rows, cols int) { return t.rows, t.cols }

// Modes returns the modes that the program has set.
func (t *Terminal) Modes() Modes { return t.modes }

// Feeds counts the line feeds so far, so that a caller can tell whether a line has ended since it looked.
func (t *Terminal) Feeds() int64 { return t.feeds }

// SetDoubleByte changes Config.DoubleByte for what is printed from now on.
func (t *Terminal) SetDoubleByte(on bool) { t.doubleByte = on }

// DoubleByte reports whether two-byte characters take two columns.
func (t *Terminal) DoubleByte() bool { return t.doubleByte }

// reset is RIS. It keeps the size and the history.
func (t *Terminal) reset() {
	t.state = state{
		rows: t.rows, cols: t.cols, bottom: t.rows - 1, offset: t.offset, repaidAt: t.repaidAt,
		markKey: t.markKey, newline: t.newline, doubleByte: t.doubleByte, noisyLine: t.noisyLine,
	}
	for i := range t.tabStops {
		t.tabStops[i] = everyEighthColumn
	}
	t.grid = t.main
	t.eraseScreen()
}

// softReset is DECSTR: it leaves the text and the cursor's position.
func (t *Terminal) softReset() {
	t.cursor = cursor{x: t.x, y: t.y}
	t.saved[t.screenIndex()] = cursor{}
	t.top, t.bottom = 0, t.rows-1
	t.insert, t.noWrap = false, false
	t.modes.CursorHidden, t.modes.AppCursor, t.modes.AppKeypad = false, false, false
}

// recoverModes undoes what a killed program leaves set.
func (t *Terminal) recoverModes(killed bool) {
	// fish turns pasting on before it marks its first prompt.
	pasting := t.modes.BracketedPaste && !killed && !t.modes.AltScreen
	if t.modes.AltScreen {
		t.setPrivateMode(1049, false)
	}
	t.softReset()
	t.modes = Modes{BracketedPaste: pasting}
}

// retire takes a row that is leaving the top of the main screen.
func (t *Terminal) retire(r *row) {
	t.scrolled++
	if t.script != nil {
		t.script.take(r)
		return
	}
	t.pushHistory(r)
}

func (t *Terminal) screenIndex() int {
	if t.modes.AltScreen {
		return 1
	}
	return 0
}

func clamp(v, low, high int) int { return max(low, min(v, high)) }
