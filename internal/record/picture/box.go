package picture

import "image"

// Lines meet at this pixel of a cell.
const midX, midY = cellWidth/2 - 1, cellHeight/2 - 1

// The weights of a line.
const (
	none = iota
	light
	heavy
	double
)

// arms gives the weights of the left, right, upper and lower arms of each character from U+2500 on.
const arms = "" +
	"1100 2200 0011 0022 1100 2200 0011 0022 1100 2200 0011 0022 0101 0201 0102 0202 " +
	"1001 2001 1002 2002 0110 0210 0120 0220 1010 2010 1020 2020 0111 0211 0121 0112 " +
	"0122 0221 0212 0222 1011 2011 1021 1012 1022 2021 2012 2022 1101 2101 1201 2201 " +
	"1102 2102 1202 2202 1110 2110 1210 2210 1120 2120 1220 2220 1111 2111 1211 2211 " +
	"1121 1112 1122 2121 1221 2112 1212 2221 2212 2122 1222 2222 1100 2200 0011 0022 " +
	"3300 0033 0301 0103 0303 3001 1003 3003 0310 0130 0330 3010 1030 3030 0311 0133 " +
	"0333 3011 1033 3033 3301 1103 3303 3310 1130 3330 3311 1133 3333 0101 1001 1010 " +
	"0110 0000 0000 0000 1000 0010 0100 0001 2000 0020 0200 0002 1200 0012 2100 0021 "

// drawBox draws a box-drawing character to the edges of its cell, which fonts don't, and reports whether r is one.
func drawBox(m *image.Alpha, r rune) bool {
	if r < '─' || r > '╿' || r >= '╭' && r <= '╳' {
		return false
	}
	var weights [4]int
	for i := range weights {
		weights[i] = int(arms[5*int(r-'─')+i] - '0')
	}
	// arm fills from an edge to `past` pixels beyond the middle, spreading from `before` to `after` across it.
	arm := func(i, past, before, after int, ink uint8) {
		switch i {
		case 0:
			fill(m, 0, midY-before, midX+past+1, midY+after+1, ink)
		case 1:
			fill(m, midX-past, midY-before, cellWidth, midY+after+1, ink)
		case 2:
			fill(m, midX-before, 0, midX+after+1, midY+past+1, ink)
		default:
			fill(m, midX-before, midY-past, midX+after+1, cellHeight, ink)
		}
	}
	crossing := func(i int) (int, int) { return weights[i&2^2], weights[i&2^3] }
	// A double line is a thick one with its middle taken out, which makes every junction come out right.
	for _, pass := range []struct {
		spread int
		ink    uint8
	}{{2, 255}, {1, 0}} {
		for i, weight := range weights {
			if weight != double {
				continue
			}
			past := 0
			if max(crossing(i)) == double {
				past = pass.spread
			}
			arm(i, past, pass.spread, pass.spread, pass.ink)
		}
	}
	for i, weight := range weights {
		if weight == none || weight == double {
			continue
		}
		a, b := crossing(i)
		past := max(0, max(a, b)-light)
		if a == double && b == double && weights[i^1] == none {
			past = -past
		}
		arm(i, past, weight-light, weight-light, 255)
	}
	cutDashes(m, r, weights[0] != none)
	return true
}

func cutDashes(m *image.Alpha, r rune, horizontal bool) {
	dashes := 0
	switch {
	case r >= '╌' && r <= '╏':
		dashes = 2
	case r >= '┄' && r <= '┋':
		dashes = 3 + int(r-'┄')/4
	}
	for i := 1; i <= dashes; i++ {
		if x, y := i*cellWidth/dashes, i*cellHeight/dashes; horizontal {
			fill(m, x-1, 0, x, cellHeight, 0)
		} else {
			fill(m, 0, y-2, cellWidth, y, 0)
		}
	}
}
