package menu

import "pty-mcp/internal/text/lazyre"

// morePages is how a list that has no arrows says that it goes on.
var morePages = lazyre.New(`(?i)\bmore\b|\bpage\b|\bpg ?(up|dn|down)|\b\d+ ?(/|of) ?\d+\b|\d%`)

// noteEnds says which ends of a framed list are in sight. A list that marks one end as going on would mark the other,
// and one that has no marks and leaves room in its frame has nothing to scroll.
func (v *view) noteEnds(m *Menu) {
	first, last := m.Options[0].Row, m.Options[len(m.Options)-1].Row
	left, right := m.Options[0].Col, len(v.row(first))-1
	for left >= 0 && !v.row(first).is(left, verticals) {
		left--
	}
	for right > left && !v.row(first).is(right, verticals) {
		right--
	}
	if left < 0 || right == left {
		return
	}
	top, bottom := first-1, last+1
	for v.row(top).is(left, verticals) {
		top--
	}
	for ; v.row(bottom).is(left, verticals); bottom++ {
		if v.row(bottom).skip(left+1, right) < right {
			return
		}
	}
	if !v.row(top).is(left, topLefts) || !v.row(bottom).is(left, bottomLefts) {
		return
	}
	var marks scrollMarks
	for y := range v.Lines {
		r := v.row(y)
		if (y < first || y > last) && morePages().MatchString(v.line(y)) {
			return
		}
		if y < top || y > bottom {
			continue
		}
		from, to := right, right+2
		if y < first || y > last {
			from = left
		}
		marks.find(r, from-1, to)
		if y > top && y < bottom && (!r.is(right, verticals) || r.glyph(right) != r.glyph(left) || r.is(right-1, scrollBars)) {
			return // a scroll bar
		}
	}
	marks.apply(m, bottom-last > 2 && top == first-1)
}

// noteScrollMarks is noteEnds for a page or a pop-up, whose arrows may be anywhere in its area.
func (p *page) noteScrollMarks(m *Menu, area patch, room bool) {
	var marks scrollMarks
	for y := area.top; y <= area.bottom; y++ {
		if y != p.legend {
			marks.find(p.row(y), area.start, area.end)
		}
	}
	marks.apply(m, room)
}

// scrollMarks are the arrows that say that a list goes on above and below.
type scrollMarks struct{ above, below bool }

func (s *scrollMarks) find(r row, from, to int) {
	for x := from; x < min(to, len(r)); x++ {
		// In a word, or in brackets as a key's name, it is text.
		if r.is(x, "^↑▲v↓▼") && !isWord(r.glyph(x-1)) && !isWord(r.glyph(x+1)) && !r.is(x-1, "<") {
			s.above, s.below = s.above || r.is(x, "^↑▲"), s.below || r.is(x, "v↓▼")
		}
	}
}

func (s scrollMarks) apply(m *Menu, room bool) {
	m.ShowsFirst, m.ShowsLast = !s.above && (s.below || room), !s.below && (s.above || room)
}
