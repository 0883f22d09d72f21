package viewer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/sessions"
	"pty-mcp/vt"
)

// history is a still copy of a screen and the rows above it, so that nothing moves while a person reads.
type history struct {
	viewport
	screen *vt.Screen
	lines  []vt.Line

	query   string
	matches []match
	current int
}

// match includes both its ends.
type match struct{ from, to position }

func compare(a, b position) int { return cmp.Or(a.row-b.row, a.col-b.col) }

// newHistory starts where the live view stands.
func newHistory(past sessions.Past, live viewport) *history {
	h := &history{viewport: live, screen: past.Screen, lines: slices.Concat(past.History, past.Screen.Lines)}
	h.row += len(past.History)
	h.limit.row += len(past.History)
	return h
}

func (h *history) draw(c canvas) {
	h.fit(c, h.screen, len(h.lines))
	h.viewport.draw(c, h.lines, func(at position, style tcell.Style) tcell.Style {
		i, _ := slices.BinarySearchFunc(h.matches, at, func(m match, at position) int { return compare(m.to, at) })
		switch {
		case i == len(h.matches) || compare(at, h.matches[i].from) < 0:
			return style
		case i == h.current:
			return alarmStyle
		}
		return heedStyle
	})
}

// search goes to the last match that isn't below the view. Case counts only if the query has a capital.
func (h *history) search(query string) {
	expression := regexp.QuoteMeta(strings.ToValidUTF8(query, ""))
	if query == strings.ToLower(query) {
		expression = "(?i)" + expression
	}
	h.query, h.matches = query, findMatches(h.lines, regexp.MustCompile(expression))
	h.current, _ = slices.BinarySearchFunc(h.matches, h.row+h.h, func(m match, row int) int { return m.from.row - row })
	h.step(-1)
}

// findMatches looks at wrapped rows as the one line that they are.
func findMatches(lines []vt.Line, pattern *regexp.Regexp) []match {
	var matches []match
	var text []byte
	var places []position // of each byte
	for row, line := range lines {
		for col, cell := range line.Cells() {
			text = append(text, cell.Text...)
			for len(places) < len(text) {
				places = append(places, position{row, col})
			}
		}
		if line.Wrapped && row < len(lines)-1 {
			continue
		}
		for _, span := range pattern.FindAllIndex(text, -1) {
			if span[1] > span[0] {
				matches = append(matches, match{places[span[0]], places[span[1]-1]})
			}
		}
		text, places = text[:0], places[:0]
	}
	return matches
}

// step goes to a neighbouring match, round the ends.
func (h *history) step(by int) {
	if len(h.matches) == 0 {
		return
	}
	h.current = (h.current + by + len(h.matches)) % len(h.matches)
	m := h.matches[h.current]
	if m.from.row < h.row || m.to.row >= h.row+h.h {
		h.row = m.from.row - h.h/2
	}
	if m.from.col < h.col || max(m.from.col, m.to.col) >= h.col+h.w {
		h.col = m.from.col - h.w/4
	}
	h.move(0, 0)
}

func (h *history) fields(live *vt.Screen) []field {
	found, newer := "", ""
	switch {
	case len(h.matches) > 0:
		found = fmt.Sprintf("match %d/%d: %s", h.current+1, len(h.matches), h.query)
	case h.query != "":
		found = "no match: " + h.query
	}
	if n := live.Scrolled - h.screen.Scrolled; n > 0 && live.SameSize(h.screen) { // a resize renumbers the rows
		newer = fmt.Sprintf("%d new rows", n)
	}
	return []field{
		{text: found, rank: vital, elastic: true},
		{text: fmt.Sprintf("%d/%d", h.limit.row-h.row, h.limit.row), rank: needed},
		{text: newer, rank: useful},
	}
}
