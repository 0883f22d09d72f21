package settle

import (
	"time"

	"pty-mcp/vt"
)

const (
	// tickAfter is the number of changes after which a row is taken for an animation, and maxTicking how many rows may be.
	tickAfter  = 3
	maxTicking = 3
	// restlessLimit ends the wait for a full-screen program that never stops drawing.
	restlessLimit = 700 * time.Millisecond
	// paintingLimit does so for one whose cursor keeps reaching new places, as it does when firmware paints a page.
	paintingLimit = 4 * time.Second
)

// Redraw tells a screen that is still being drawn from one on which a clock or spinner ticks. The zero value is ready.
type Redraw struct {
	screen  *vt.Screen
	changes []int     // how often each row has changed
	first   time.Time // when the first change was seen
	novel   time.Time // when a row last changed that hasn't kept on changing
	// visited holds the cells on which the cursor has been seen, and advanced is when it last reached a new one.
	visited  map[[2]int]bool
	advanced time.Time
}

// Quiet returns the time since the last change that mattered, and whether drawing has gone on too long to wait for.
// latest is the time of the latest output or input.
func (d *Redraw) Quiet(screen *vt.Screen, latest, now time.Time) (quiet time.Duration, restless bool) {
	if !screen.SameSize(d.screen) {
		*d = Redraw{screen: screen, changes: make([]int, len(screen.Lines)), first: latest, novel: latest, visited: map[[2]int]bool{}}
	}
	ticking, changed := 0, false
	for y, line := range screen.Lines {
		if !line.Equal(d.screen.Lines[y]) {
			changed = true
			d.changes[y]++
			if d.changes[y] < tickAfter {
				d.novel = latest
			}
		}
		if d.changes[y] >= tickAfter {
			ticking++
		}
	}
	if ticking == 0 && screen != d.screen || changed && ticking > maxTicking {
		d.novel = latest
	}
	// A row that is painted slowly changes as often as a clock does, but a clock leaves the cursor where it has been before.
	if at := [2]int{screen.CursorRow, screen.CursorCol}; !screen.AltScreen && !screen.CursorHidden && !d.visited[at] {
		d.visited[at], d.novel, d.advanced = true, latest, latest
	}
	d.screen = screen
	painting := now.Sub(d.advanced) < LongQuiet && now.Sub(d.first) < paintingLimit
	return now.Sub(d.novel), ticking > 0 && !painting && now.Sub(d.first) > restlessLimit && now.Sub(latest) < LongQuiet
}
