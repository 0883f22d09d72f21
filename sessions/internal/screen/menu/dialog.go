package menu

import (
	"slices"
	"strings"
	"unicode"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/vt"
)

const maxButton = 26

// readDialog reads the lowest row of buttons, and the list that shares its frame.
func readDialog(v *view) *Menu {
	for y := len(v.Lines) - 1; y >= 0; y-- {
		if m := v.boxedButtons(y); m != nil {
			return m
		}
		if !mayHoldButtons(v.Lines[y].Text, len(v.Lines[y].Runs) > 0) {
			continue
		}
		r := v.row(y)
		for left := -1; left < len(r); {
			right := r.find(left+1, len(r), verticals)
			if buttons := r.buttons(left+1, right); buttons != nil {
				return v.dialog(y, left, right, buttons, false)
			}
			left = right
		}
	}
	return nil
}

// boxedButtons reads a dialog whose buttons on row y each have a frame of their own.
func (v *view) boxedButtons(y int) *Menu {
	if text := v.Lines[y].Text; len(v.Lines[y].Runs) == 0 || strings.Count(text, "│")+strings.Count(text, "|") < 4 {
		return nil
	}
	r, above, below := v.row(y), v.row(y-1), v.row(y+1)
	left := r.find(0, len(r), verticals)
	var buttons []span
	x := r.skip(left+1, len(r))
	for x < len(r) && r.is(x, verticals) && above.is(x, topLefts) && below.is(x, bottomLefts) {
		end := r.find(x+1, len(r), verticals)
		if end-x > maxButton || !strings.ContainsFunc(r.text(x, end), unicode.IsLetter) {
			return nil
		}
		buttons, x = append(buttons, span{x, end + 1}), r.skip(end+1, len(r))
	}
	// One box in the dialog's own colour is more likely a field.
	if len(buttons) == 0 || !r.is(x, verticals) || len(buttons) == 1 && r.ground(buttons[0].start) == r.ground(left) {
		return nil
	}
	return v.dialog(y, left, x, buttons, true)
}

func mayHoldButtons(text string, styled bool) bool {
	if strings.IndexByte(text, '<') < 0 && strings.IndexByte(text, '[') < 0 {
		return false
	}
	text = strings.TrimSpace(text)
	return styled && (text[0] == '<' || text[0] == '[') && strings.ContainsAny(text[len(text)-1:], ">]") ||
		strings.Contains(text, "│") || strings.Contains(text, "║") || strings.Count(text, "|") > 1
}

// buttons returns nil unless the columns hold buttons and nothing else.
func (r row) buttons(x, end int) []span {
	var out []span
	for x = r.skip(x, end); x < end; x = r.skip(x, end) {
		if !r.is(x, "<[") {
			return nil
		}
		closer, limit := ">", min(end, x+maxButton)
		if r.glyph(x) == '[' {
			closer = "]"
		}
		last := r.find(x, limit, closer)
		if _, box := r.checkBox(x); last == limit || box > 0 || !strings.ContainsFunc(r.text(x, last), unicode.IsLetter) {
			return nil
		}
		out, x = append(out, span{x, last + 1}), last+1
	}
	return out
}

func (v *view) dialog(y, left, right int, buttons []span, boxed bool) *Menu {
	r, m := v.row(y), newMenu("")
	for _, b := range buttons {
		m.Buttons = append(m.Buttons, squeeze(strings.Trim(r.text(b.start, b.end), "<>[] "+verticals)))
	}
	ground := r.ground(buttons[0].start - 1)
	if len(buttons) > 1 && buttons[0].end < buttons[1].start {
		ground = r.ground(buttons[0].end)
	}
	listEnd := y
	if boxed {
		ground, listEnd = r.ground(buttons[0].start), y-1
	}
	m.Focused = only(len(buttons), func(i int) bool { return r.ground((buttons[i].start+buttons[i].end)/2) != ground })
	lit := m.Focused >= 0
	if !lit && v.CursorRow == y {
		m.Focused = only(len(buttons), func(i int) bool { return buttons[i].holds(v.CursorCol) })
	}
	if v.showsDocument() {
		return nil
	}
	if left < 0 || right == len(r) {
		if !lit || len(buttons) < 2 || !v.waitsAt(y, y) {
			return nil
		}
		if list := readBar(v); list != nil {
			m.Options, m.Selected = list.Options, list.Selected
		}
		m.Prompt = v.title(y)
		return m
	}
	top := y
	for v.row(top-1).is(left, verticals) || v.row(top-1).is(left, leftTees) && v.row(top-2).is(left, verticals) {
		top--
	}
	// A program that has left has put the cursor outside its drawing, or written over the frame.
	inside := v.CursorRow >= top && v.CursorRow <= y && v.CursorCol > left && v.CursorCol < right
	if !inside && (v.atCommandPrompt() || !v.CursorHidden && !v.AltScreen) {
		return nil
	}
	first := v.dialogList(m, top, listEnd, left, right)
	if m.Focused < 0 && m.Options == nil && !m.Editing {
		return nil
	}
	var prompt []string
	for above := top; above < first; above++ {
		prompt = append(prompt, strings.TrimFunc(v.row(above).text(left+1, right), isDecoration))
	}
	if m.Prompt = squeeze(strings.Join(prompt, " ")); m.Prompt == "" {
		m.Prompt = strings.TrimFunc(v.row(top-1).text(left, right), isDecoration)
	}
	return m
}

// dialogList fills in the list between the frame's top and its buttons, and returns where the question ends.
func (v *view) dialogList(m *Menu, top, bottom, left, right int) int {
	textEnd, boxed := bottom, false
	for y := top; y < bottom && !boxed; y++ {
		r := v.row(y)
		if x := r.skip(left+1, right); x < right && r.is(x, topLefts) && v.row(y+1).is(x, verticals) {
			end := y + 1
			for end < bottom && v.row(end).is(x, verticals) {
				end++
			}
			textEnd, boxed = y, true
			top, bottom, left, right = y+1, end, x, r.find(x+1, right, "┐╮╗+")
		}
	}
	var items []item
	var lit []int
	for y := top; y < bottom; y++ {
		r := v.row(y)
		it := v.item(y, left+1, right)
		if strings.TrimFunc(it.Label, isDecoration) == "" && !strings.HasPrefix(it.Label, "_") {
			continue
		}
		if r.ground(it.Col) != r.ground(left) {
			lit = append(lit, len(items))
		}
		items = append(items, it)
	}
	// Without colours every item's first letter stands out, and only the current one's is bold.
	if boxed && len(lit) != 1 {
		if i := only(len(items), func(i int) bool {
			r := v.row(items[i].Row)
			return items[i].style.Has(vt.Bold) && r.ground(items[i].labelCol) != r.ground(left)
		}); i >= 0 {
			lit = []int{i}
		}
	}
	editing := !v.CursorHidden && v.CursorRow >= top && v.CursorRow < bottom
	boxes := slices.DeleteFunc(slices.Clone(items), func(it item) bool { return it.Checked == nil })
	if len(boxes) > 0 && len(lit) != 1 {
		// Where every row has the same colours, only the cursor shows the current one.
		m.add(boxes).Selected = v.underCursor(boxes)
		return min(textEnd, boxes[0].Row)
	}
	if len(lit) != 1 {
		m.Editing = editing
		return textEnd
	}
	current := items[lit[0]]
	r := v.row(current.Row)
	end := r.groundEnd(current.Col)
	// A text field is padded with underscores, or is full and has the cursor at its end.
	if !boxed && (strings.HasSuffix(current.Label, "_") || editing && v.CursorCol >= end-2 && v.CursorCol > current.Col+1) {
		m.Editing = editing
		return current.Row
	}
	if !boxed {
		items = around(items, lit[0], r)
	}
	v.splitTags(items, current, right)
	m.add(items).Selected = only(len(items), func(i int) bool { return items[i].Row == current.Row })
	return min(textEnd, items[0].Row)
}

// around keeps the rows that adjoin the current one and are not left of its bar, which the question's text is.
func around(items []item, current int, bar row) []item {
	start := items[current].Col
	for start > 0 && bar.ground(start-1) == bar.ground(start) {
		start--
	}
	first, last := current, current
	for first > 0 && items[first-1].Row == items[first].Row-1 && items[first-1].Col >= start {
		first--
	}
	for last+1 < len(items) && items[last+1].Row == items[last].Row+1 {
		last++
	}
	return items[first : last+1]
}

var shortTag = lazyre.New(`^([A-Za-z]?\d{1,3}|[A-Za-z]) (.+)`)

// splitTags moves a column of tags into the keys.
func (v *view) splitTags(items []item, current item, right int) {
	// A highlight that breaks between the tag and the label shows the columns exactly.
	r := v.row(current.Row)
	gap := r.groundEnd(current.labelCol)
	if x := r.groundEnd(gap); gap > current.labelCol && x < right && r.ground(x) == r.ground(current.labelCol) && r.glyph(x-1) == ' ' {
		for i, it := range items {
			if label := squeeze(strings.TrimRight(v.row(it.Row).text(x, right), " "+scrollBars)); label != "" {
				items[i].Key, items[i].Label = squeeze(v.row(it.Row).text(it.labelCol, x)), label
			}
		}
		return
	}
	// Otherwise only a short tag that differs on every row is safe to tell from a first word.
	seen := map[string]bool{}
	for _, it := range items {
		groups := shortTag().FindStringSubmatch(it.Label)
		if groups == nil || it.Key != "" || seen[groups[1]] || seen[groups[2]] {
			return
		}
		seen[groups[1]], seen[groups[2]] = true, true
	}
	for i, it := range items {
		items[i].Key, items[i].Label, _ = strings.Cut(it.Label, " ")
	}
}
