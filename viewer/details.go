package viewer

import (
	"fmt"
	"strings"
	"unicode"

	"pty-mcp/internal/sys/cli"
	"pty-mcp/vt"
)

// detail is one labelled part of a question.
type detail struct {
	label, text string
	// exact marks what is to be approved, of which every character counts.
	exact bool
}

// layOut wraps details into rows. Labels have a column of their own, so no text can pose as another detail.
// Several lines of exact text are numbered there, which tells a new line from a wrapped one.
func layOut(details []detail, width int) (rows []detail) {
	for _, d := range details {
		if d.text == "" && !d.exact {
			continue
		}
		lines := strings.Split(d.text, "\n")
		for i, line := range lines {
			if d.exact && len(lines) > 1 {
				d.label = fmt.Sprint("Line ", i+1)
			}
			if line = cli.Visible(line); d.exact {
				line = spellInvisible(line)
			}
			for _, part := range wrap(line, width, !d.exact) {
				rows, d.label = append(rows, detail{d.label, part, d.exact}), ""
			}
		}
	}
	return rows
}

// spellInvisible spells out the characters that show as nothing, or pass for a space.
func spellInvisible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != ' ' && unicode.In(r, unicode.Cf, unicode.Zs, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			fmt.Fprintf(&out, "<U+%04X>", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// wrap cuts a line into rows, at least one, and drops nothing.
func wrap(line string, width int, atSpaces bool) (rows []string) {
	width = max(width, 2) // room for a wide character
	for cells := (vt.Line{Text: line}).Cells(); len(cells) > 0 || rows == nil; {
		n := min(len(cells), width)
		if n < len(cells) && cells[n].Text == "" { // the right half of a wide character
			n--
		}
		for end := n; atSpaces && n < len(cells) && end > width/2; end-- {
			if cells[end-1].Text == " " {
				n = end
				break
			}
		}
		var row strings.Builder
		for _, cell := range cells[:n] {
			row.WriteString(cell.Text)
		}
		rows, cells = append(rows, row.String()), cells[n:]
	}
	return rows
}
