package menu

import (
	"strings"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/vt"
)

const (
	pointers = ">❯›▸▶►→➜➤»▌*●☞👉"
	ticked   = "◉●◼■☑☒✓✔⬢🔘"
	unticked = "◯○◻□☐•⬡✗"
)

// keyPattern is a key with its punctuation. Exactly one group matches.
const keyPattern = `\[ ?(\d{1,3}|[A-Za-z?])\][:.]? *|\( ?(\d{1,3}|[A-Za-z?])\)[:.]? *|<(\d{1,3}|[A-Za-z?])>[-:.]? *|` +
	`(\d{1,3}|[A-Za-z?])(?:\) *|[.:>\]-] +| +(?:-+|=>?|->|[:/.)–]) +|\.\.+ *)|(\d{1,3})[、．]`

var leadingKey = lazyre.New(`^(?:` + keyPattern + `)`)

// splitKey separates a punctuated key from its label.
func splitKey(text string) (key, label string) {
	groups := leadingKey().FindStringSubmatch(text)
	if groups == nil || len(groups[0]) == len(text) {
		return "", text
	}
	key, label = strings.Join(groups[1:], ""), text[len(groups[0]):]
	// In "(Q)uit" the key is also the word's first letter.
	if key[0] >= 'A' && !strings.HasSuffix(groups[0], " ") && label[0] >= 'a' && label[0] <= 'z' {
		label = key + label
	}
	return key, label
}

// checkBox reads a check box or radio button at x, and returns its width, or zero.
func (r row) checkBox(x int) (checked bool, width int) {
	switch string([]rune{r.glyph(x), r.glyph(x + 2)}) {
	case "[]", "()", "<>", "{}":
		if r.is(x+1, " *xX+M•"+ticked) && r.glyph(x+3) == ' ' {
			return r.glyph(x+1) != ' ', 3
		}
	}
	if r.is(x, ticked+unticked) && r.glyph(x+1) == ' ' {
		return r.is(x, ticked), 1
	}
	return false, 0
}

// item is an option with the evidence for its being the selected one.
type item struct {
	Option
	// labelCol is the column after the check box, and style is the style there.
	labelCol int
	style    vt.Style
}

// item reads the option between two columns of a row.
func (v *view) item(y, x, end int) item {
	r := v.row(y)
	x = r.skip(x, end)
	it := item{Option: Option{Row: y, Col: x}}
	if checked, width := r.checkBox(x); width > 0 {
		it.Checked, x = &checked, r.skip(x+width, end)
	}
	it.labelCol, it.style = x, r.style(x)
	text := strings.TrimRight(r.text(x, end), " "+verticals+scrollBars)
	if strings.HasSuffix(text, "|v") || strings.HasSuffix(text, "|^") { // a plain border, and the sign that the list goes on
		text = text[:len(text)-2]
	}
	it.Key, it.Label = splitKey(squeeze(strings.TrimSuffix(text, "--->")))
	return it
}

func (m *Menu) add(items []item) *Menu {
	for _, it := range items {
		m.Options = append(m.Options, it.Option)
	}
	return m
}

// emphasised returns the one item that is styled as the current one, or -1.
func emphasised(items []item) int {
	for _, test := range []func(vt.Style) bool{
		func(s vt.Style) bool { return s.Has(vt.Inverse) },
		func(s vt.Style) bool { return s.BG() != 0 },
		func(s vt.Style) bool { return s.Has(vt.Underline) },
		func(s vt.Style) bool { return !s.Has(vt.Dim) },
	} {
		if i := only(len(items), func(i int) bool { return test(items[i].style) }); i >= 0 {
			return i
		}
	}
	// A colour on a ticked item may only say that it is ticked.
	i := only(len(items), func(i int) bool { return items[i].style != 0 })
	if i >= 0 && items[i].Checked != nil && *items[i].Checked {
		return -1
	}
	return i
}

// underCursor returns the item that has the cursor on its check box or just after it, or -1.
func (v *view) underCursor(items []item) int {
	return only(len(items), func(i int) bool {
		return items[i].Checked != nil && items[i].Row == v.CursorRow && v.CursorCol > items[i].Col && v.CursorCol <= items[i].labelCol
	})
}

func isFaint(s vt.Style) bool {
	n, indexed := s.FG().Index()
	return s.Has(vt.Dim) || indexed && n == 8
}
