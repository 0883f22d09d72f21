package picture

import (
	"image"
	"math"
)

// drawShape draws the blocks, braille, curves and separators that must meet their neighbours, and reports whether r is one.
func drawShape(m *image.Alpha, r rune) bool {
	const w, h = cellWidth, cellHeight
	switch {
	case r == '▀':
		fill(m, 0, 0, w, h/2, 255)
	case r >= '▁' && r <= '█':
		fill(m, 0, h-h*int(r-'▀')/8, w, h, 255)
	case r >= '▉' && r <= '▏':
		fill(m, 0, 0, w*int('▐'-r)/8, h, 255)
	case r == '▐':
		fill(m, w/2, 0, w, h, 255)
	case r >= '░' && r <= '▓':
		fill(m, 0, 0, w, h, uint8(64*(r-'▐')))
	case r == '▔':
		fill(m, 0, 0, w, h/8, 255)
	case r == '▕':
		fill(m, w-w/8, 0, w, h, 255)
	case r >= '▖' && r <= '▟':
		// One bit a quadrant, in reading order.
		quadrants := [...]int{4, 8, 1, 13, 9, 7, 11, 2, 6, 14}[r-'▖']
		for i := range 4 {
			x, y := i%2*w/2, i/2*h/2
			fill(m, x, y, x+w/2, y+h/2, uint8(quadrants>>i&1*255))
		}
	case r >= 0x2800 && r <= 0x28ff:
		for i, dot := range [...]image.Point{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {1, 2}, {0, 3}, {1, 3}} {
			x, y := 1+dot.X*w/2, 1+dot.Y*h/4
			fill(m, x, y, x+3, y+3, uint8(r>>i&1*255))
		}
	case r >= '╭' && r <= '╰':
		const radius = 4
		toward := [...]image.Point{{1, 1}, {-1, 1}, {-1, -1}, {1, -1}}[r-'╭']
		trace(m, func(x, y float64) float64 {
			x, y = (x-midX-0.5)*float64(toward.X), (y-midY-0.5)*float64(toward.Y)
			return stroke(math.Hypot(max(0, radius-x), max(0, radius-y)) - radius)
		})
	case r >= '╱' && r <= '╳':
		trace(m, func(x, y float64) float64 {
			rising, falling := stroke(x+y*w/h-w), stroke(x-y*w/h)
			return [...]float64{rising, falling, max(rising, falling)}[r-'╱']
		})
	case r >= 0xe0b0 && r <= 0xe0bf:
		trace(m, func(x, y float64) float64 { return powerline(int(r-0xe0b0), x, y) })
	default:
		return false
	}
	return true
}

// powerline gives the ink of the nth separator. Each shape comes solid and thin, then the same mirrored.
func powerline(n int, x, y float64) float64 {
	if n&2 != 0 {
		x = cellWidth - x
	}
	down := y / cellHeight
	off := math.Abs(2*down - 1)
	inside := cellWidth*[...]float64{1 - off, math.Sqrt(1 - off*off), down, 1 - down}[n/4] - x
	if n&1 != 0 {
		return stroke(inside)
	}
	return inside + 0.5
}

// stroke is the ink at some distance from a line one pixel thick.
func stroke(distance float64) float64 { return 1 - math.Abs(distance) }

// trace sets each pixel's coverage to what ink returns for its centre, from 0 to 1.
func trace(m *image.Alpha, ink func(x, y float64) float64) {
	for y := range cellHeight {
		for x := range cellWidth {
			m.Pix[m.PixOffset(x, y)] = uint8(255 * min(1, max(0, ink(float64(x)+0.5, float64(y)+0.5))))
		}
	}
}
