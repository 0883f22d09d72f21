package menu

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// maxTries bounds how many rows are tried as the current one, which keeps reading linear.
const maxTries = 8

// readPointer reads a list that marks its current item with a glyph, or whose items all have check boxes.
func readPointer(v *view) *Menu {
	tries := 0
	for y := len(v.Lines) - 1; y >= 0 && tries < maxTries; y-- {
		text := strings.TrimLeft(v.line(y), "↑↓ ")
		first, _ := utf8.DecodeRuneInString(text)
		if text == "" || !strings.ContainsRune(pointers+ticked+unticked+"[(", first) && !strings.HasPrefix(text, "->") && !strings.HasPrefix(text, "=>") {
			continue
		}
		if (first == '[' || first == '(') && (len(text) < 4 || !strings.ContainsAny(text[2:min(5, len(text))], "])")) {
			continue
		}
		tries++
		r := v.row(y)
		_, x := r.pointer()
		if _, box := r.checkBox(x); x < len(r) && (box > 0 || x > r.margin()) {
			if m := v.pointerList(y, x); m != nil {
				return m
			}
		}
	}
	return nil
}

// pointer returns a row's pointer, or zero, and the column at which its item starts.
func (r row) pointer() (glyph rune, start int) {
	x := r.margin()
	if r.is(x, "-=") && r.glyph(x+1) == '>' {
		x++
	}
	// A filled circle is read as a radio button, unless no other row has one. A row of stars is ornament.
	if !r.is(x, pointers) || r.glyph(x) == '●' || r.glyph(x) == '*' && r.glyph(x+1) == '*' {
		return 0, x
	}
	next := x + 1
	if next < len(r) && r[next].Text == "" {
		next++
	}
	return r.glyph(x), r.skip(next, len(r))
}

func (v *view) pointerList(y, x int) *Menu {
	seed := v.row(y)
	// A lone filled circle points at labels that line up with its own.
	dot := seed.glyph(x) == '●' && !v.row(y-1).is(x, ticked+unticked) && !v.row(y+1).is(x, ticked+unticked)
	if dot {
		x = seed.skip(x+1, len(seed))
	}
	_, seedBox := seed.checkBox(x)
	member := func(at int) bool {
		r := v.row(at)
		_, start := r.pointer()
		if _, box := r.checkBox(x); seedBox > 0 && box == 0 {
			return false
		}
		// Numbers are aligned on the right.
		aligned := start == x || (start == x-1 || start == x+1) && r.is(start, "0123456789") && seed.is(x, "0123456789")
		return at == y || aligned && start < len(r)
	}
	top, bottom := v.extent(y, member, func(at int) bool {
		// A description or a separator is indented under the items.
		r := v.row(at)
		return r.margin() < len(r) && r.margin() >= min(x, seed.margin()+1) && (r.margin() > x || r.is(r.margin(), horizontals))
	})
	var items []item
	var glyphs []rune
	for at := top; at <= bottom; at++ {
		if !member(at) {
			continue
		}
		r := v.row(at)
		glyph, start := r.pointer()
		if dot && at == y {
			glyph, start = '●', x
		}
		it := v.item(at, start, r.find(start, len(r), "│║"))
		if glyph == 0 && it.Checked == nil && (isFiller(it.Label) || at == top && isQuestion(it.Label)) || it.Label == "" {
			continue
		}
		items, glyphs = append(items, it), append(glyphs, glyph)
	}
	// Several radio buttons on one row are an inline choice.
	if len(items) == 0 || len(items) == 1 && strings.ContainsAny(items[0].Label, ticked+unticked) {
		return nil
	}
	m := newMenu(v.title(items[0].Row)).add(items)
	m.Selected = only(len(items), func(i int) bool { return glyphs[i] != 0 })
	pointed := m.Selected >= 0
	if !pointed {
		// Several pointers are bullets or quotation marks.
		if slices.Max(glyphs) != 0 {
			return nil
		}
		if m.Selected = v.underCursor(items); m.Selected < 0 {
			m.Selected = emphasised(items)
		}
	}
	if !v.waitsAt(top, bottom) || !v.pointerIsLive(m, pointed, glyphs) {
		return nil
	}
	for i, it := range items {
		// Some lists describe only the current item, in another style after its label.
		if i == m.Selected {
			m.Options[i].Label = v.withoutAside(it)
		}
	}
	v.noteEnds(m)
	return m
}

// extent grows a list from a row over its members, and over up to two fillers between them.
func (v *view) extent(y int, member, filler func(int) bool) (top, bottom int) {
	grow := func(step int) int {
		last := y
		for at := y + step; at >= 0 && at < len(v.Lines) && (at-last)*step <= 3; at += step {
			if member(at) {
				last = at
			} else if !filler(at) {
				break
			}
		}
		return last
	}
	return grow(-1), grow(1)
}

func isFiller(label string) bool {
	return strings.TrimFunc(label, isDecoration) == "" || strings.HasPrefix(label, "──") || strings.HasPrefix(label, "---") || isHint(label)
}

// pointerIsLive looks for a sign that the list takes keys, as plain output has arrows and bullets too.
func (v *view) pointerIsLive(m *Menu, pointed bool, glyphs []rune) bool {
	first := m.Options[0]
	question := isQuestion(m.Prompt)
	asked := question && !strings.HasSuffix(m.Prompt, ":") || mentions(m.Prompt, choosing) && !commandPrompt().MatchString(m.Prompt)
	if m.Selected < 0 {
		return len(m.Options) > 1 && v.hinted() && (v.CursorHidden || question)
	}
	current := m.Options[m.Selected]
	onRow := v.CursorRow == current.Row
	switch {
	case onRow && !v.CursorHidden && v.atEnd && len(m.Options) == 1:
		return false // a prompt that is drawn with an arrow
	case len(m.Options) == 1 && !pointed:
		return v.CursorHidden && asked
	case len(m.Options) == 1:
		return (v.CursorHidden || v.CursorRow == first.Row-1) && (asked || v.hinted())
	case !pointed:
		return v.hinted() || asked && v.CursorHidden || onRow && v.CursorCol == current.Col+1
	case onRow && !v.CursorHidden && v.atEnd:
		return asked || v.hinted()
	case glyphs[m.Selected] == '*' || glyphs[m.Selected] == '●':
		return v.hinted() || asked && v.CursorHidden || onRow && v.CursorCol <= current.Col
	}
	return v.CursorHidden || asked || v.hinted() || onRow && v.CursorCol <= current.Col || question && v.CursorRow == first.Row-1
}

// withoutAside drops a description that follows the label in another style.
func (v *view) withoutAside(it item) string {
	r := v.row(it.Row)
	for x := it.labelCol + 1; x < len(r); x++ {
		if r.glyph(x-1) == ' ' && r.is(x, "(-") && r.style(x) != it.style && isFaint(r.style(x)) && !v.faintTail(it.Row-1) && !v.faintTail(it.Row+1) {
			return v.item(it.Row, it.Col, x).Label
		}
	}
	return it.Label
}

// faintTail reports whether a neighbour has a description too, in which case they belong to the labels.
func (v *view) faintTail(y int) bool {
	text := v.line(y)
	return !isQuestion(text) && !isHint(text) && (strings.HasSuffix(text, ")") || strings.Contains(text, " - "))
}
