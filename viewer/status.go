package viewer

import (
	"cmp"
	"slices"

	"github.com/gdamore/tcell/v2"
)

var (
	barStyle   = plain.Foreground(tcell.ColorWhite).Background(tcell.PaletteColor(237))
	calmStyle  = bold.Foreground(tcell.ColorBlack).Background(tcell.ColorGreen)
	heedStyle  = bold.Foreground(tcell.ColorBlack).Background(tcell.ColorOlive)
	alarmStyle = bold.Foreground(tcell.ColorWhite).Background(tcell.ColorMaroon)
)

// rank orders what a narrow status line keeps, the most needed first.
type rank int

const (
	foremost rank = iota
	vital
	needed
	useful
	extra
)

const (
	fieldGap = 2
	// shortest is what is worth showing of a field that can be cut.
	shortest = 10
)

type field struct {
	text    string
	rank    rank
	elastic bool // it may be cut short
	key     bool // it is a hint, and goes on the right
}

func hint(text string, r rank) field { return field{text: text, rank: r, key: true} }

// status is the bottom line: a badge for the mode, facts, and keys.
type status struct {
	badge  string
	style  tcell.Style
	loud   bool // the whole line takes the badge's colour
	fields []field
}

// noticing returns the line with a notice, if there is one, in place of its fields.
func (s status) noticing(notice string) status {
	if notice != "" {
		s.loud, s.style, s.fields = true, heedStyle, []field{{text: notice, elastic: true}}
	}
	return s
}

func (s status) draw(window canvas) {
	c, style := window.row(max(window.h-1, 0)), barStyle
	if s.loud {
		style = s.style
	}
	c.fill(" ", style)
	x := c.text(0, " "+s.badge+" ", s.style.Reverse(s.loud)) + 1
	widths, keys := s.share(c.w-x-1+fieldGap), 0
	for i, f := range s.fields {
		if f.key && widths[i] > 0 {
			keys += widths[i] + fieldGap
		}
	}
	right := c.w - 1 - keys + fieldGap
	for i, f := range s.fields {
		at := &x
		if f.key {
			at = &right
		}
		if widths[i] > 0 {
			c.part(*at, 0, widths[i], 1).text(0, f.text, style)
			*at += widths[i] + fieldGap
		}
	}
}

// share gives out the room by rank, and then what is left to the fields that were cut.
func (s status) share(room int) []int {
	widths, order := make([]int, len(s.fields)), make([]int, len(s.fields))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.fields[a].rank, s.fields[b].rank) })
	for _, i := range order {
		want := widthOf(s.fields[i].text)
		if s.fields[i].elastic {
			want = min(want, shortest*(1+int(s.fields[i].rank/useful)))
		}
		if want > 0 && want+fieldGap <= room {
			widths[i], room = want, room-want-fieldGap
		}
	}
	for _, i := range order {
		if widths[i] > 0 {
			more := min(widthOf(s.fields[i].text)-widths[i], room)
			widths[i], room = widths[i]+more, room-more
		}
	}
	return widths
}
