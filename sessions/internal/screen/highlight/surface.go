package highlight

import "pty-mcp/vt"

// A patch this tall may still be a framed button, or a status bar resting on key caps, if it is no larger than this.
const (
	buttonHeight = 3
	buttonArea   = 72
)

// run is a stretch of a row with one background. Runs of one background that touch form a patch.
type run struct {
	start, end int
	background vt.Color
	// above and below total the widths of the runs that this one joins in the next rows.
	above, below int
	// parent leads to the run that holds the patch's measures.
	parent            *run
	top, bottom, area int
}

// surfaces splits each row by background and joins the runs into patches.
func surfaces(rows [][]vt.Cell, cols int) [][]*run {
	all := make([][]*run, len(rows))
	var above []*run
	for y, cells := range rows {
		at := func(x int) vt.Color {
			if x < len(cells) {
				return Background(cells[x].Style)
			}
			return 0
		}
		for x := 0; x < cols; {
			r := &run{start: x, background: at(x), top: y, bottom: y}
			for x < cols && at(x) == r.background {
				x++
			}
			r.end, r.area = x, x-r.start
			for above != nil && above[0].end <= r.start {
				above = above[1:]
			}
			for i := 0; i < len(above) && above[i].start < r.end; i++ {
				if above[i].background == r.background {
					r.above += above[i].end - above[i].start
					above[i].below += r.end - r.start
					above[i].patch().absorb(r.patch())
				}
			}
			all[y] = append(all[y], r)
		}
		above = all[y]
	}
	return all
}

// Background returns the colour that shows behind a cell with a style.
func Background(s vt.Style) vt.Color {
	switch {
	case !s.Has(vt.Inverse):
		return s.BG()
	case s.FG() == 0:
		return vt.DefaultForeground
	}
	return s.FG()
}

func (r *run) patch() *run {
	for r.parent != nil {
		r = r.parent
	}
	return r
}

func (r *run) absorb(other *run) {
	if r == other {
		return
	}
	// Keeping the larger as the root keeps the chains short.
	if r.area < other.area {
		r, other = other, r
	}
	other.parent = r
	r.top, r.bottom, r.area = min(r.top, other.top), max(r.bottom, other.bottom), r.area+other.area
}

// isPanel reports whether the run is part of something that text sits on: a desktop, a window or a shadow.
func (r *run) isPanel() bool {
	// A bar may hang on a gutter one column wide, as in fzf.
	if r.end-r.start > keyWidth && max(r.above, r.below) <= 1 {
		return false
	}
	p := r.patch()
	height := p.bottom - p.top + 1
	return height > buttonHeight || height == buttonHeight && p.area > buttonArea
}

// isBar reports whether a row's ith run stands out. The terminal's own background does so only inside a panel.
func isBar(runs []*run, i int) bool {
	if runs[i].isPanel() {
		return false
	}
	return runs[i].background != 0 || i > 0 && i+1 < len(runs) && runs[i-1].isPanel() && runs[i+1].isPanel()
}
