package menu

// morePages is how a list that has no arrows says that it goes on.
var morePages = lazy(`(?i)\bmore\b|\bpage\b|\bpg ?(up|dn|down)|\b\d+ ?(/|of) ?\d+\b|\d%`)

// noteEnds says which ends of a framed list are in sight. A list that marks one end as going on would mark the other,
// and one that has no marks and leaves room in its frame has nothing to scroll.
func (v *view) noteEnds(m *Menu, left, right int) {
	first, last := m.Options[0].Row, m.Options[len(m.Options)-1].Row
	top, bottom := first-1, last+1
	for v.row(top).is(left, verticals) {
		top--
	}
	for ; v.row(bottom).is(left, verticals); bottom++ {
		if v.row(bottom).skip(left+1, right) < right {
			return
		}
	}
	var above, below bool
	for y := range v.Lines {
		r := v.row(y)
		if y < first || y > last {
			if morePages().MatchString(v.line(y)) {
				return
			}
		}
		if y < top || y > bottom {
			continue
		}
		from, to := right, right+2
		if y < first || y > last {
			from = left
		}
		for x := from - 1; x < to; x++ {
			alone := !isWord(r.glyph(x-1)) && !isWord(r.glyph(x+1))
			above, below = above || alone && r.is(x, "^↑▲"), below || alone && r.is(x, "v↓▼")
		}
		if y > top && y < bottom && (!r.is(right, verticals) || r.glyph(right) != r.glyph(left) || r.is(right-1, scrollBars)) {
			return // a scroll bar
		}
	}
	room := bottom-last > 2 && top == first-1
	m.ShowsFirst, m.ShowsLast = !above && (below || room), !below && (above || room)
}
