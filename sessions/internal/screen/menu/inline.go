package menu

import (
	"slices"
	"strings"

	"pty-mcp/vt"
)

// readCompletion reads the grid that a shell draws under its command line, once one candidate is highlighted.
func readCompletion(v *view) *Menu {
	if v.typed == "" || v.AltScreen || v.line(v.CursorRow+1) == "" {
		return nil
	}
	m := newMenu("")
	var lit []int
	for y := v.CursorRow + 1; v.line(y) != ""; y++ {
		r := v.row(y)
		for _, f := range r.fields(0, len(r)) {
			label := r.text(f.start, f.end)
			if strings.HasPrefix(label, "(") || strings.HasPrefix(label, "-- ") || strings.HasPrefix(label, "…") {
				continue // a description
			}
			if r.ground(f.start) != 0 {
				lit = append(lit, len(m.Options))
			}
			label, _, _ = strings.Cut(label, " -- ")
			m.Options = append(m.Options, Option{Label: label, Row: y, Col: f.start})
		}
	}
	// The shell copies the highlighted candidate into the command.
	if len(lit) != 1 || !strings.HasSuffix(strings.TrimRight(v.typed, "/"), strings.TrimRight(m.Options[lit[0]].Label, "/*@")) {
		return nil
	}
	m.Selected, m.Horizontal = lit[0], len(m.Options) > 1 && v.line(v.CursorRow+2) == ""
	return m
}

// readInline reads short choices that stand side by side near a hidden cursor.
func readInline(v *view) *Menu {
	if !v.CursorHidden {
		return nil
	}
	for y := v.CursorRow; y >= max(v.CursorRow-3, 0); y-- {
		if v.line(y) == "" {
			continue
		}
		r := v.row(y)
		x, prompt := r.margin(), v.title(y)
		// The question may share the row.
		for at := len(r) - 1; at > x; at-- {
			if r.is(at, "?:›»…") && r.glyph(at+1) == ' ' && r.skip(at+1, len(r)) < len(r) {
				x, prompt = at+1, squeeze(r.text(x, at+1))
				break
			}
		}
		items := v.inlineItems(y, x)
		if len(items) < 2 || !isQuestion(prompt) && !v.hinted() || !v.waitsAt(y, y) {
			continue
		}
		m := newMenu(prompt).add(items)
		if m.Selected = inlineSelected(items); m.Selected >= 0 {
			m.Horizontal = true
			return m
		}
	}
	return nil
}

func (v *view) inlineItems(y, x int) []item {
	r := v.row(y)
	var items []item
	for _, f := range r.fields(x, len(r)) {
		for at := f.start; at <= f.end; at++ {
			if at < f.end && (!r.is(at, "/|") || r.glyph(at-1) != ' ' || r.glyph(at+1) != ' ') {
				continue
			}
			it := v.item(y, f.start, at)
			if it.Label == "" {
				continue
			}
			if len(it.Label) > maxButton || isHint(it.Label) || !strings.ContainsFunc(it.Label, isWord) {
				return nil
			}
			items, f.start = append(items, it), at+1
		}
	}
	return items
}

func inlineSelected(items []item) int {
	if !slices.ContainsFunc(items, func(it item) bool { return it.Checked == nil }) {
		return only(len(items), func(i int) bool { return *items[i].Checked })
	}
	if i := emphasised(items); i >= 0 {
		return i
	}
	// Where every choice has a background, the idle ones are grey.
	return only(len(items), func(i int) bool { return isVivid(items[i].style.BG()) })
}

func isVivid(c vt.Color) bool {
	r, g, b := c.RGB()
	return c != 0 && max(r, g, b)-min(r, g, b) > 48
}
