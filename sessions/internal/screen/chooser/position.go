package chooser

import (
	"fmt"
	"slices"
	"strings"

	"pty-mcp/sessions/internal/screen/menu"
)

// Position describes where the highlight and the focus are. It changes whenever a key has moved either.
func Position(m *menu.Menu) string {
	if m == nil {
		return ""
	}
	var out strings.Builder
	fmt.Fprint(&out, m.Selected, m.Focused, m.Editing)
	for _, o := range m.Options {
		fmt.Fprint(&out, "\x00", o.Key, "\x00", o.Label, o.Record, o.Checked != nil && *o.Checked)
	}
	return out.String()
}

// IsStep reports whether two menus differ by just what a key does: it moves the focus between buttons,
// or the highlight in a list that scrolls by a row at most. Any other change may be a drawing that has
// only partly arrived, whose rest would pass for the answer to the next key.
func IsStep(before, now *menu.Menu, key string) bool {
	was, is := options(before), options(now)
	if now.Focused != before.Focused {
		return key != "up" && key != "down" && min(before.Focused, now.Focused) >= 0 && now.Selected == before.Selected && slices.Equal(was, is)
	}
	if key == "tab" || now.Selected < 0 || len(was) != len(is) {
		return false
	}
	last := len(is) - 1
	return slices.Equal(was, is) || slices.Equal(was[1:], is[:last]) || slices.Equal(was[:last], is[1:])
}
