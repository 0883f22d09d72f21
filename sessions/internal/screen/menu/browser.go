package menu

import (
	"slices"
	"strings"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/vt"
)

var (
	// recordHead is what stands before a record's name: a size and a gauge, or a date, an author, a graph's node and its tags.
	recordHead = lazyre.New(`^(?:\S )?[\d.,]+ ?[KMGTP]?i?B (?:\[[^\]]*\] )?|^\d{4}-\d\d-\d\d .*? [oMI∙●◎◯][^\pL\d\[{<]* (?:[\[{<]\S+[\]}>] )*`)
	// dialogTop starts a box over the list, which then takes the keys.
	dialogTop = lazyre.New(`[┌╭╔┏][─═━]{3}|\+---`)
	// figure is a cell of a table of measurements.
	figure = lazyre.New(`^[\d.,]+[kKMGTmg%]?$`)
)

// ReadBrowser returns the rows of a full-screen list of files or records that has a bar as wide as the screen, or nil.
// Read leaves these out: they would only say again what the screen says, and most visits are not for choosing.
func ReadBrowser(s *vt.Screen) *Menu {
	if !hasCursor(s) || !s.CursorHidden { // an editor shows its cursor
		return nil
	}
	v := newView(s)
	var bars []int
	ground := v.row(len(v.Lines) / 2).ground(1)
	if v.row(len(v.Lines)/2+1).ground(1) != ground { // one of the two has the bar
		ground = v.row(len(v.Lines)/2 + 2).ground(1)
	}
	isBar := func(y int) bool { return v.row(y).ground(1) != ground && v.row(y).groundEnd(1) >= v.Cols-2 }
	for y := range v.Lines {
		if isBar(y) {
			bars = append(bars, y)
		}
	}
	// Status and title bars are at the screen's edges. If several others are left, nothing says which takes the keys.
	if n := len(bars); n > 1 && bars[n-1] >= len(v.Lines)-2 {
		bars = bars[:n-1]
	}
	for y := 0; len(bars) > 1 && bars[0] == y; y++ {
		bars = bars[1:]
	}
	covered := slices.ContainsFunc(v.Lines, func(l vt.Line) bool { return dialogTop().MatchString(l.Text) })
	if len(bars) != 1 || covered || v.showsDocument() {
		return nil
	}
	y := bars[0]
	member := func(at int) bool {
		text := v.line(at)
		return at == y || !isBar(at) && text != "" && !strings.HasPrefix(text, "---") && strings.TrimFunc(text, isDecoration) != ""
	}
	top := y
	for member(top - 1) {
		top--
	}
	m, measured := newMenu(v.title(top)), 0
	for at := top; member(at); at++ {
		whole := squeeze(v.line(at))
		if at == y {
			m.Selected = len(m.Options)
		}
		if len(slices.DeleteFunc(strings.Fields(whole), func(word string) bool { return !figure().MatchString(word) })) > 3 {
			measured++
		}
		m.Options = append(m.Options, Option{Label: whole[len(recordHead().FindString(whole)):], Record: whole, Row: at})
	}
	// The rows of a monitor change and swap places under the bar.
	if 2*measured >= len(m.Options) || len(m.Options) == 1 && (y == 0 || y >= len(v.Lines)-2) {
		return nil
	}
	return m
}

// readSidePanel reads a narrow list at the left edge, under a heading as wide as its bar, that stands beside other things.
func readSidePanel(v *view) *Menu {
	if !v.CursorHidden || !v.AltScreen {
		return nil
	}
	lit := func(y int) bool { return len(v.Lines[y].Runs) > 0 && v.row(y).ground(0) != 0 }
	top := 0
	for top < len(v.Lines) && (!lit(top) || v.row(top).groundEnd(0) > v.Cols/3) {
		top++
	}
	width := v.row(top).groundEnd(0)
	if width < 2*maxIndent {
		return nil
	}
	var items []item
	for y := top + 1; y < len(v.Lines)-1 && v.row(y).skip(0, width) < width; y++ {
		if v.row(y).glyph(width) != ' ' {
			return nil
		}
		items = append(items, v.item(y, 0, width))
	}
	m := newMenu(squeeze(v.row(top).text(0, width))).add(items)
	m.Selected = only(len(items), func(i int) bool { return lit(items[i].Row) })
	if len(items) < 2 || m.Selected < 0 || v.row(items[m.Selected].Row).groundEnd(0) != width {
		return nil
	}
	// Of two panels that each have a bar, the one without the focus has it in grey.
	focused := isVivid(v.row(items[m.Selected].Row).ground(0))
	for y := top + 1; y < len(v.Lines)-1; y++ {
		r := v.row(y)
		for x := width; x < len(r); x = r.groundEnd(x) {
			if r.ground(x) != 0 && (!focused || isVivid(r.ground(x))) {
				return nil
			}
		}
	}
	return m
}
