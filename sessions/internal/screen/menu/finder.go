package menu

import (
	"strings"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/vt"
)

var (
	// counter is a fuzzy finder's count of matches, followed by the count of marked items if several may be.
	counter       = lazyre.New(`^(?:[⠀-⣿] )?\d+/\d+(?: \+S)?( \(\d+(?:/\d+)?\))?(?:$| +[─━\-\[+│]|  )`)
	inlineCounter = lazyre.New(`(?:<|  |─) ?\d+/\d+( \(\d+(?:/\d+)?\))?(?:$| )`)
)

// readFinder reads fzf and its like: a query at the cursor, a counter, and a list on one side of them.
func readFinder(v *view) *Menu {
	y := v.CursorRow
	if v.typed == "" {
		return nil
	}
	for _, info := range [...]int{y - 1, y + 1, y} {
		text, pattern := v.line(info), counter
		if info == y {
			pattern = inlineCounter
		}
		if !hasFraction(text) {
			continue
		}
		groups := pattern().FindStringSubmatch(text)
		if groups == nil {
			continue
		}
		x := v.row(y).margin()
		for _, from := range [...][2]int{{max(y, info) + 1, 1}, {min(y, info) - 1, -1}} {
			if m := v.finderList(from[0], from[1], x, groups[1] != ""); m != nil {
				return m
			}
		}
	}
	return nil
}

func hasFraction(text string) bool {
	for {
		i := strings.IndexByte(text, '/')
		if i < 0 {
			return false
		}
		if i > 0 && text[i-1] >= '0' && text[i-1] <= '9' {
			return true
		}
		text = text[i+1:]
	}
}

// finderList reads rows of a pointer at x, a mark and a label.
func (v *view) finderList(from, step, x int, multi bool) *Menu {
	var rows []int
	gutter := false
	for y := from; y >= 0 && y < len(v.Lines); y += step {
		r := v.row(y)
		if r.skip(x+2, v.Cols) >= r.find(x+2, v.Cols, "│") && r.ground(x) == 0 && len(rows) == 0 {
			continue
		}
		if !r.is(x, " "+pointers) || !r.is(x+1, " ┃+"+pointers) || r.skip(x+2, v.Cols) >= r.find(x+2, v.Cols, "│") {
			break
		}
		rows = append(rows, y)
		gutter = gutter || r.ground(x) != 0 || r.glyph(x) == '▌'
	}
	m := newMenu(v.typed)
	m.Filtered = true
	for i := range rows {
		if step < 0 {
			i = len(rows) - 1 - i
		}
		r := v.row(rows[i])
		// Header lines lack the gutter that items have.
		if gutter && r.glyph(x) == ' ' && r.ground(x) == 0 {
			continue
		}
		option := Option{Label: squeeze(r.text(x+2, r.find(x+2, v.Cols, "│╭╰"))), Row: rows[i], Col: x + 2}
		if multi {
			option.Checked = new(r.glyph(x+1) != ' ')
		}
		m.Options = append(m.Options, option)
	}
	at := func(i int) row { return v.row(m.Options[i].Row) }
	m.Selected = only(len(m.Options), func(i int) bool { return at(i).glyph(x) != ' ' })
	if m.Selected < 0 && gutter {
		// The gutter is drawn with the pointer's own glyph.
		m.Selected = only(len(m.Options), func(i int) bool {
			return at(i).glyph(x) != ' ' && (at(i).ground(x+2) != 0 || at(i).style(x+2).Has(vt.Bold))
		})
	}
	if m.Selected < 0 {
		return nil
	}
	return m
}
