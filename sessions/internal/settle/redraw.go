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
)

// Redraw tells a screen that is still being drawn from one on which a clock or spinner ticks. The zero value is ready.
type Redraw struct {
	screen  *vt.Screen
	changes []int     // how often each row has changed
	first   time.Time // when the first change was seen
	novel   time.Time // when a row last changed that hasn't kept on changing
}

// Quiet returns the time since the last change that mattered, and whether drawing has gone on too long to wait for.
// latest is the time of the latest output or input.
func (d *Redraw) Quiet(screen *vt.Screen, latest, now time.Time) (quiet time.Duration, restless bool) {
	if !screen.SameSize(d.screen) {
		*d = Redraw{screen: screen, changes: make([]int, len(screen.Lines)), first: latest, novel: latest}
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
	d.screen = screen
	return now.Sub(d.novel), ticking > 0 && now.Sub(d.first) > restlessLimit && now.Sub(latest) < LongQuiet
}
