package menu

import (
	"slices"
	"strings"
	"unicode"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/vt"
)

var (
	// record matches a row of a file browser, a process list or a log.
	record = lazyre.New(`^[\d.,]+ ?[KMGT]?i?B\b|^[-dl][-rwxs]{9}|\d{4}-\d\d-\d\d \d|\d\d:\d\d|^/?\.\.$|^\d+ .* \d+[. ]`)
	// fileStatus is the line on which a browser describes the file under its bar.
	fileStatus = lazyre.New(`[-dl][-r][-w][-xs][-r][-w][-xs][-r][-w][-xt]`)
)

// readBar reads a list whose current item has another background than its neighbours, or a colour of its own.
func readBar(v *view) *Menu {
	if v.atCommandPrompt() && v.atEnd && v.row(v.CursorRow).ground(v.CursorCol-2) == 0 {
		return nil
	}
	var found *Menu
	tries := 0
	for y, line := range v.Lines {
		if !slices.ContainsFunc(line.Runs, func(r vt.Run) bool { return r.Style.BG() != 0 || r.Style.Has(vt.Inverse) }) {
			continue
		}
		r := v.row(y)
		for x := 0; x < len(r) && tries < 8*maxTries; x = r.groundEnd(x) {
			bar := span{x, r.groundEnd(x)}
			start := r.skip(x, bar.end)
			if ground := r.ground(x); start == bar.end || ground == 0 || ground == v.row(y-1).ground(start) || ground == v.row(y+1).ground(start) {
				continue
			}
			tries++
			if m := v.barList(y, bar); m != nil {
				// Nothing says which of two lists has the focus.
				if found != nil {
					return nil
				}
				found = m
			}
		}
	}
	if found == nil && v.CursorHidden {
		return v.colourList()
	}
	return found
}

func (v *view) barList(y int, bar span) *Menu {
	r := v.row(y)
	x := r.skip(bar.start, bar.end)
	if r.is(x, pointers) {
		x = r.skip(x+1, bar.end)
	}
	// A bar that crosses a border lies on a table's columns.
	if r.find(bar.start, bar.end, "│║") < bar.end || !strings.ContainsFunc(r.text(x, bar.end), isWord) {
		return nil
	}
	left := bar.start - 1
	for left >= 0 && r.is(left, " "+pointers) {
		left--
	}
	right := r.find(bar.end, v.Cols, verticals)
	framed := r.is(left, verticals) && right < v.Cols
	// A search match or a badge has more of its line beside it. A description stands apart, in a list that explains its keys.
	rest := r.skip(bar.end, right)
	beside := rest < right && !r.is(rest, scrollBars) && (rest < bar.end+2 || !framed && !v.hinted())
	if left >= 0 && !r.is(left, verticals) || beside {
		return nil
	}
	start := func(at int) int {
		if at == y {
			return x
		}
		return v.row(at).skip(left+1, right)
	}
	inFrame := func(at int) bool { return !framed || v.row(at).is(left, verticals) }
	member := func(at int) bool {
		o, s := v.row(at), start(at)
		// Centred items and right-aligned numbers start a little apart.
		return at == y || inFrame(at) && s < right && o.ground(s) != r.ground(x) &&
			(s == x || framed && bar.holds(s) || (s == x-1 || s == x+1) && o.is(s, "0123456789") && r.is(x, "0123456789"))
	}
	top, bottom := v.extent(y, member, func(at int) bool {
		return framed && (v.row(at).is(left, "├╟╠") || inFrame(at) && start(at) == right)
	})
	var items []item
	records := 0
	for at := top; at <= bottom; at++ {
		if !member(at) {
			continue
		}
		it := v.item(at, start(at), right)
		if at != y && (isFiller(it.Label) || at == top && isQuestion(it.Label)) {
			continue
		}
		if len(v.row(at).fields(it.labelCol, right)) > 3 || !framed && record().MatchString(it.Label) {
			records++
		}
		items = append(items, it)
	}
	// Text beside a lone item is the rest of a row of choices.
	lone := len(items) == 1 && (!framed || !v.hinted() || rest < right && !r.is(rest, scrollBars))
	if 2*records > len(items) || lone || !v.barIsLive(y, top, bottom, framed) {
		return nil
	}
	m := newMenu(v.title(items[0].Row)).add(items)
	m.Selected = only(len(items), func(i int) bool { return items[i].Row == y })
	v.noteEnds(m)
	return m
}

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (v *view) barIsLive(y, top, bottom int, framed bool) bool {
	if framed {
		return !v.showsDocument() && (v.CursorHidden || v.AltScreen || v.CursorRow >= top && v.CursorRow <= bottom || v.waitsAt(top, bottom) && v.hinted())
	}
	last := len(v.Lines) - 1
	// The screen's first and last rows hold title and status bars.
	if wide := len(v.row(y)) >= v.Cols; wide && (y == 0 && !v.CursorHidden || y >= last-1 && !v.hinted()) || !v.waitsAt(top, bottom) {
		return false
	}
	if fileStatus().MatchString(v.line(last)) {
		return false
	}
	if v.hinted() {
		return true
	}
	title := v.title(top)
	introduced := isQuestion(title) || isQuestion(v.line(top)) || mentions(title, choosing) && !commandPrompt().MatchString(title)
	// An editor shows its cursor, and a viewer fills the screen.
	return introduced || v.CursorHidden && bottom-top < last-4 && (v.AltScreen || v.CursorRow <= bottom+1)
}

// colourList reads aligned lines of which one has a colour, under a question, on a screen that says arrows move.
func (v *view) colourList() *Menu {
	for y := len(v.Lines) - 2; y >= 0; y-- {
		if !isQuestion(v.line(y)) && (len(v.Lines[y].Runs) == 0 && v.line(y+1) != "" || !mentions(v.line(y), choosing)) {
			continue
		}
		top := y + 1
		if v.line(top) == "" {
			top++
		}
		var items []item
		x := v.row(top).margin()
		for at := top; v.line(at) != "" && v.row(at).margin() == x && !isHint(v.line(at)); at++ {
			items = append(items, v.item(at, x, v.Cols))
		}
		if len(items) < 2 {
			continue
		}
		m := newMenu(v.title(top)).add(items)
		if m.Selected = emphasised(items); m.Selected < 0 || !v.hinted() || !v.waitsAt(top, top+len(items)-1) {
			return nil
		}
		return m
	}
	return nil
}
