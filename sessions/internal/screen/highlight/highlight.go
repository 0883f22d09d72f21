// Package highlight finds the text that stands out on a screen, which plain text can't show.
package highlight

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"pty-mcp/vt"
)

const (
	maxSpans = 12
	maxText  = 120
	// keyWidth is the most columns that a hot key takes up within a label.
	keyWidth = 2
	// maxStyleRuns is more than any layout has. A screen with more is an image, whose patches would take tens of megabytes.
	maxStyleRuns = 50_000
)

// Span is text that stands out. Rows and columns count from 1.
type Span struct {
	Row  int    `json:"row"`
	Col  int    `json:"col"`
	Text string `json:"text"`
	// Style is "inverse", "background" or "dim".
	Style string `json:"style"`
}

// Find returns the few spans that stand out from their surroundings, in screen order.
func Find(s *vt.Screen) []Span {
	styleRuns := 0
	for _, line := range s.Lines {
		styleRuns += len(line.Runs)
	}
	if styleRuns == 0 || styleRuns > maxStyleRuns {
		return nil
	}
	rows := make([][]vt.Cell, len(s.Lines))
	for y, line := range s.Lines {
		rows[y] = line.Cells()
	}
	dimStandsOut := !mostlyDim(rows)
	var spans []Span
	for y, runs := range surfaces(rows, s.Cols) {
		styles := make([]string, len(rows[y]))
		for i, r := range runs {
			bar := isBar(runs, i)
			for x := r.start; x < min(r.end, len(styles)); x++ {
				switch style := rows[y][x].Style; {
				case style.Has(vt.Hidden):
				case bar && style.Has(vt.Inverse):
					styles[x] = "inverse"
				case bar:
					styles[x] = "background"
				case dimStandsOut && style.Has(vt.Dim):
					styles[x] = "dim"
				}
			}
		}
		spans = appendSpans(spans, y, rows[y], styles)
	}
	slices.SortStableFunc(spans, func(a, b Span) int { return a.rank() - b.rank() })
	spans = spans[:min(len(spans), maxSpans)]
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Or(a.Row-b.Row, a.Col-b.Col) })
	return spans
}

// rank orders spans for when there are too many: bars, then key caps such as nano's, then dim text.
func (s Span) rank() int {
	switch {
	case s.Style == "dim":
		return 2
	case len(s.Text) <= len("M-X"):
		return 1
	}
	return 0
}

func mostlyDim(rows [][]vt.Cell) bool {
	balance := 0
	for _, row := range rows {
		// Rows vote rather than cells, so a long hint after a short prompt still stands out.
		if slices.ContainsFunc(row, func(c vt.Cell) bool { return hasText(c) && !c.Style.Has(vt.Dim) }) {
			balance--
		} else if slices.ContainsFunc(row, hasText) {
			balance++
		}
	}
	return balance > 0
}

// appendSpans gathers the cells of a row that share a style.
func appendSpans(spans []Span, y int, cells []vt.Cell, styles []string) []Span {
	for start := 0; start < len(cells); start++ {
		if styles[start] == "" || !hasText(cells[start]) {
			continue
		}
		end := spanEnd(cells, styles, start)
		var text strings.Builder
		for _, c := range cells[start:end] {
			if c.Style.Has(vt.Hidden) {
				c.Text = " "
			}
			if text.Len()+len(c.Text) > maxText {
				break
			}
			text.WriteString(c.Text)
		}
		if trimmed := strings.TrimRightFunc(text.String(), isFiller); trimmed != "" {
			spans = append(spans, Span{y + 1, start + 1, trimmed, styles[start]})
		}
		start = end - 1
	}
	return spans
}

// spanEnd steps over hot keys, and over the single plain spaces that dim words may have between them.
func spanEnd(cells []vt.Cell, styles []string, start int) int {
	end := start + 1
	for x := end; x < len(cells) && x <= end+keyWidth; x++ {
		if styles[x] != styles[start] {
			continue
		}
		if gap := cells[end:x]; len(gap) > 0 && !hasText(gap[len(gap)-1]) && (styles[start] != "dim" || len(gap) > 1) {
			break
		}
		end = x + 1
	}
	return end
}

func hasText(c vt.Cell) bool { return strings.TrimFunc(c.Text, isFiller) != "" }

// isFiller reports whether r is a space or part of a border, shadow or scroll bar.
func isFiller(r rune) bool { return unicode.IsSpace(r) || r >= '─' && r <= '▟' }
