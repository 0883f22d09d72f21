package vt

// Positions beyond these are a program's way to say "the last row" or "the last column", as in a probe of the size.
const (
	maxMeantRow = 80
	maxMeantCol = 250
)

// minOverflows is how often text must be put outside the window before that counts.
const minOverflows = 3

// overflow is the evidence that a program draws for a larger window than it has.
type overflow struct {
	// aim is the size that the latest cursor move needed, if that is more than there is, and landed is where it ended.
	aim, landed point
	// needed is the most that text was drawn at, and count how often that has happened.
	needed point
	count  int
	// former is the size before the window shrank, for which a program draws until it has been told.
	former point
}

type point struct{ x, y int }

// address moves the cursor to a column and a row that count from 1.
func (t *Terminal) address(col, row int) {
	t.noteOverflow()
	t.moveTo(col-1, row-1)
	o := &t.overflow
	if (row > t.rows || col > t.cols) && (row > o.former.y || col > o.former.x) && row <= maxMeantRow && col <= maxMeantCol {
		o.aim, o.landed = point{col, row}, point{t.x, t.y}
	}
}

// noteOverflow counts the latest move if something was printed after it. Judging that here keeps it out of printing.
func (t *Terminal) noteOverflow() {
	o := &t.overflow
	if o.aim.y > 0 && t.y == o.landed.y && t.x > o.landed.x {
		o.needed = point{max(o.needed.x, o.aim.x), max(o.needed.y, o.aim.y)}
		o.count++
	}
	o.aim = point{}
}

// Overflow returns the least size that would hold what has been drawn outside the window since it was last resized.
// It returns zeros if that is next to nothing.
func (t *Terminal) Overflow() (rows, cols int) {
	if o := t.overflow; o.count >= minOverflows {
		return max(t.rows, o.needed.y), max(t.cols, o.needed.x)
	}
	return 0, 0
}

// forgetOverflow comes before a resize. Nothing tells the program at the far end of a console.
func (t *Terminal) forgetOverflow() {
	former := t.overflow.former
	t.overflow = overflow{}
	if !t.noisyLine {
		t.overflow.former = point{max(former.x, t.cols), max(former.y, t.rows)}
	}
}
