package menu

import (
	"slices"
	"strings"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/vt"
)

const (
	// submenuMarks stand before an item that opens another page. Unlike a pointer, they stay where they are.
	submenuMarks = ">►▶▸»"
	// minValueOffset is how far right of its label's start a value stands, at least.
	minValueOffset = 20
	// maxIndent is how far a group's items may stand from those of another.
	maxIndent = 4
	// minRoom is more blank rows than stand between groups, so that nothing follows them.
	minRoom = 3
)

var (
	// arrowLegend is a set-up page's note on the up and down keys, and enterLegend one on Enter alone, as while text is typed.
	arrowLegend = lazyre.New(`(?i)(?:\^v|\^/v|↑↓|↓↑|↑/↓|▲▼)>?(?: ?[=:] ?|\s+)(?:move|select)`)
	enterLegend = lazyre.New(`(?i)<enter> ?=`)
	// yesNoKeys is how a pop-up that has no buttons names its answers.
	yesNoKeys = lazyre.New(`(?i)['"<(]Y['">)].*['"<(]N['">)]|\bY/N\b`)
)

// page is a set-up page, as firmware draws them: a column of labels with gaps and headings, perhaps values and help to
// their right, and a legend of keys.
type page struct {
	*view
	ground vt.Color
	// legend is the row that names the keys, and arrows is set if up and down are among them.
	legend int
	arrows bool
}

// setUpPage returns nil unless the screen is one.
func (v *view) setUpPage() *page {
	p := page{view: v, legend: -1}
	for y, line := range v.Lines {
		switch text := line.Text; {
		case strings.ContainsAny(text, "^↑▲") && arrowLegend().MatchString(text):
			p.legend, p.arrows = y, true
		case !p.arrows && strings.Contains(text, "=") && enterLegend().MatchString(text):
			p.legend = y
		}
	}
	// Firmware leaves its cursor anywhere, as at the far end of a row that starts like a prompt.
	afterText := v.row(v.CursorRow).skip(v.CursorCol-2, v.CursorCol) < v.CursorCol
	if p.legend < 0 || afterText && v.atCommandPrompt() || v.showsDocument() {
		return nil
	}
	// Without colours, only the firmware's way of writing a legend tells a page from any other list.
	if p.ground = v.commonGround(); p.ground == 0 && (!p.arrows || !strings.Contains(v.line(p.legend), "=")) {
		return nil
	}
	return &p
}

// commonGround returns the background that most cells have, as far as text reaches: the window may be larger than the page.
func (v *view) commonGround() vt.Color {
	var rows, cols int
	for y, line := range v.Lines {
		if text := line.String(); text != "" {
			rows, cols = y+1, max(cols, vt.Width(text))
		}
	}
	var most vt.Color
	counts := map[vt.Color]int{}
	for y := range rows {
		r := v.row(y)[:min(cols, len(v.row(y)))]
		for x, end := 0, 0; x < len(r); x = end {
			end = r.groundEnd(x)
			if counts[r.ground(x)] += end - x; counts[r.ground(x)] > counts[most] {
				most = r.ground(x)
			}
		}
	}
	return most
}

// patch is a rectangle that has another background than the page on its left: a highlight or a pop-up.
type patch struct {
	span
	top, bottom int
}

func (p *page) patches() []patch {
	var found []patch
	for y := range p.Lines {
		r := p.row(y)
		for x := r.groundEnd(0); x < len(r) && y != p.legend && len(found) < maxTries; x = r.groundEnd(x) {
			if r.ground(x-1) != p.ground {
				continue
			}
			if i := slices.IndexFunc(found, func(o patch) bool { return o.start == x && o.bottom == y-1 }); i >= 0 {
				found[i].bottom = y
			} else if r.skip(x, r.groundEnd(x)) < r.groundEnd(x) {
				found = append(found, patch{span{x, r.groundEnd(x)}, y, y})
			}
		}
	}
	return found
}

// read returns what takes the keys: a pop-up if there is one, or else the page.
func (p *page) read() *Menu {
	patches := p.patches()
	for _, box := range patches {
		if box.bottom-box.top >= 2 && !strings.ContainsFunc(p.row(box.top+1).text(box.start, box.start+1), isWord) {
			return p.popUp(box)
		}
	}
	if box, ok := p.innerFrame(); ok {
		return p.popUp(box)
	}
	switch {
	case !p.arrows || len(patches) > 1 || len(patches) == 1 && patches[0].bottom > patches[0].top+2:
		return nil
	case len(patches) == 1:
		return p.list(patches[0].top, patches[0].span)
	}
	// Some firmware has no bar, and writes the current item in white.
	y := only(len(p.Lines), func(y int) bool {
		r := p.row(y)
		x := r.labelStart()
		n, indexed := r.style(x).FG().Index()
		return x < len(r) && y != p.legend && r.ground(x) == p.ground && indexed && (n == 15 || n == 7 && r.style(x).Has(vt.Bold))
	})
	if y < 0 {
		return nil
	}
	return p.list(y, span{})
}

// innerFrame finds a pop-up that has the page's own background.
func (p *page) innerFrame() (patch, bool) {
	for y := range p.Lines {
		r := p.row(y)
		for x := r.find(2, len(r), topLefts+"/"); x < len(r); x = r.find(x+1, len(r), topLefts+"/") {
			if !r.is(x+1, horizontals) || r.is(x-1, horizontals) || !p.row(y+1).is(x, verticals) {
				continue
			}
			box := patch{span{x, r.find(x+1, len(r), `┐╮╗┓+\`) + 1}, y, y + 1}
			for p.row(box.bottom).is(x, verticals+leftTees) && !p.row(box.bottom).is(x, "+") {
				box.bottom++
			}
			return box, true
		}
	}
	return patch{}, false
}

// popUp reads a list of values, or a question that Y or N answers.
func (p *page) popUp(box patch) *Menu {
	var items []item
	var text []string
	for y := box.top + 1; y < box.bottom; y++ {
		if it := p.item(y, box.start+1, box.end-1); strings.ContainsFunc(it.Label, isWord) {
			items, text = append(items, it), append(text, it.Label)
		}
	}
	ground := p.row(box.top).ground(box.start)
	lit := only(len(items), func(i int) bool { return p.row(items[i].Row).ground(items[i].Col) != ground })
	switch question := strings.Join(text, " "); {
	case lit >= 0 && p.arrows:
		m := newMenu(strings.TrimFunc(p.row(box.top).text(box.start+1, box.end-1), func(r rune) bool { return !isWord(r) })).add(items)
		m.Selected = lit
		p.noteScrollMarks(m, box, true) // a pop-up is as tall as its list, if that fits
		return m
	case lit < 0 && yesNoKeys().MatchString(question):
		m, last := newMenu(question), items[len(items)-1]
		m.Options = []Option{{Key: "Y", Label: "Yes", Row: last.Row, Col: last.Col}, {Key: "N", Label: "No", Row: last.Row, Col: last.Col}}
		m.Typed, m.Promptless, m.YesNo = true, true, true
		return m
	}
	return nil
}

// labelStart returns the column of a row's first word, after any border and submenu mark, or the row's end if it has none.
func (r row) labelStart() int {
	x := r.skip(0, len(r))
	if x <= 2 && r.is(x, verticals) {
		x = r.skip(x+1, len(r))
	}
	if r.is(x, submenuMarks) {
		x = r.skip(x+1, len(r))
	}
	if r.is(x, verticals) || isDrawing(r.glyph(x)) {
		return len(r)
	}
	return x
}

// list reads the items that line up with the current one, which is on row y. Its bar may be on the label or on the value.
func (p *page) list(y int, bar span) *Menu {
	r := p.row(y)
	x := r.labelStart()
	if x >= len(r) || bar.end > 0 && bar.end <= x {
		return nil
	}
	// A label that is wrapped has the bar on each of its rows.
	lit := func(at int) bool { return at >= y && at <= y+2 && p.row(at).ground(x) == r.ground(x) }
	onPage := func(at int) bool {
		text := p.line(at)
		isRule := len(text) > minValueOffset && !strings.ContainsFunc(text, isWord) && strings.ContainsAny(p.row(at).text(x, x+1), horizontals)
		return at >= 0 && at < len(p.Lines) && !isRule && (p.row(at).ground(x) == p.ground || lit(at))
	}
	top := y
	for onPage(top - 1) {
		top--
	}
	var items []item
	at, room := top, 0
	for ; onPage(at); at++ {
		o := p.row(at)
		start := o.labelStart()
		if room++; start <= x+maxIndent && start < len(o) {
			room = 0
		}
		if start >= len(o) || start < x-maxIndent || start > x+maxIndent || o.ground(start) != p.ground && !lit(at) {
			continue
		}
		if it := o.setting(at, start); at == y || strings.ContainsFunc(it.Label, isWord) && !arrowLegend().MatchString(it.Label) {
			items = append(items, it)
		}
	}
	// Headings, notes and disabled items have colours of their own. What the bar leaves of its row shows that of an item.
	if bar.end > 0 {
		plain := r.style(min(x, bar.start-1))
		adjoins := func(it item) bool { return it.Row == y-1 || it.Row == y+1 }
		if slices.ContainsFunc(items, func(it item) bool { return it.style == plain }) || !slices.ContainsFunc(items, adjoins) {
			items = slices.DeleteFunc(items, func(it item) bool { return it.style != plain && it.style != r.style(x) })
		}
	}
	m := newMenu(p.heading(top)).add(items)
	if m.Selected = only(len(items), func(i int) bool { return items[i].Row == y }); m.Selected < 0 || items[m.Selected].Label == "" {
		return nil
	}
	m.EnterToggles = true
	p.noteScrollMarks(m, patch{span{0, p.Cols}, top - 1, at}, room >= minRoom)
	return m
}

// heading returns the title above a page's first row.
func (p *page) heading(top int) string {
	for y := top - 1; y >= 0; y-- {
		if text := strings.Trim(p.line(y), "\ufffd "); strings.ContainsFunc(text, isWord) && !strings.Contains(text, "\ufffd") {
			return squeeze(text)
		}
	}
	return ""
}

// setting reads a label, and its value if that is a check box. It reads the same whether or not the row is highlighted.
func (r row) setting(y, x int) item {
	it := item{Option: Option{Row: y, Col: x}, labelCol: x, style: r.style(x)}
	end, limit := x, r.find(x, len(r), "│┃║")
	for end < limit {
		next := r.skip(end, limit)
		apart, far := next > end+1, next >= x+minValueOffset
		if end > x && (next == limit || apart && (far || r.is(next, "<[|")) || far && (r.is(next, "<[") || r.style(next) != it.style)) {
			if checked, width := r.checkBox(next); width > 0 && r.is(next, "[") {
				it.Checked = &checked
			}
			break
		}
		end = r.find(next, limit, " ")
	}
	it.Label = squeeze(r.text(x, end))
	return it
}
