// Package picture draws a screen as a PNG image.
package picture

import (
	"cmp"
	"image"
	"image/color"

	"pty-mcp/vt"
)

const (
	maxSide = 2000
	// A cell's size in pixels, unless the window is too large for it.
	cellWidth, cellHeight = 10, 20
	// inkLevels limits the shades between a cell's background and foreground ("ink" is how much of a pixel a glyph
	// covers). Few shades keep most screens within a palette, which makes for small files.
	inkLevels = 7
)

// drawScreen makes each cell w pixels wide.
func drawScreen(s *vt.Screen, w int) *image.RGBA {
	h := w * cellHeight / cellWidth
	glyphs := newGlyphs(w, h)
	defer glyphs.fonts.close()
	img := image.NewRGBA(image.Rect(0, 0, s.Cols*w, len(s.Lines)*h))
	for y, line := range s.Lines {
		cells := line.Cells()
		for len(cells) < s.Cols {
			cells = append(cells, vt.Cell{Text: " "})
		}
		for x := 0; x < s.Cols; {
			c, columns := cells[x], 1
			if x+1 < s.Cols && cells[x+1].Text == "" {
				columns = 2
			}
			if !s.CursorHidden && y == s.CursorRow && x <= s.CursorCol && s.CursorCol < x+columns {
				c.Style ^= vt.Inverse
			}
			paint(img, image.Pt(x*w, y*h), glyphs.mask(c, columns), c.Style)
			x += columns
		}
	}
	return img
}

func paint(img *image.RGBA, at image.Point, mask *image.Alpha, style vt.Style) {
	ink := cmp.Or(style.FG(), vt.DefaultForeground)
	// Programs count on bold to brighten black and white: dialog draws its borders in bold white on white.
	if n, indexed := ink.Index(); indexed && style.Has(vt.Bold) && (n == 7 || n == 0 && ink == style.BG()) {
		ink += 8
	}
	fg, bg := rgba(ink), rgba(cmp.Or(style.BG(), vt.DefaultBackground))
	if style.Has(vt.Inverse) {
		fg, bg = bg, fg
	}
	if style.Has(vt.Dim) {
		fg = mix(bg, fg, 4)
	}
	var shades [inkLevels + 1]color.RGBA
	for level := range shades {
		shades[level] = mix(bg, fg, level)
	}
	for y := range mask.Rect.Dy() {
		for x := range mask.Rect.Dx() {
			img.SetRGBA(at.X+x, at.Y+y, shades[(int(mask.AlphaAt(x, y).A)*inkLevels+127)/255])
		}
	}
}

func rgba(c vt.Color) color.RGBA {
	r, g, b := c.RGB()
	return color.RGBA{r, g, b, 255}
}

func mix(bg, fg color.RGBA, ink int) color.RGBA {
	channel := func(b, f uint8) uint8 { return uint8((int(b)*(inkLevels-ink) + int(f)*ink) / inkLevels) }
	return color.RGBA{channel(bg.R, fg.R), channel(bg.G, fg.G), channel(bg.B, fg.B), 255}
}

// paletted returns the image with a palette, or nil if it has too many colours for one.
func paletted(img *image.RGBA) *image.Paletted {
	out := image.NewPaletted(img.Rect, nil)
	indexes := map[color.RGBA]uint8{}
	var last color.RGBA
	var index uint8
	for i := range out.Pix {
		if c := (color.RGBA{img.Pix[4*i], img.Pix[4*i+1], img.Pix[4*i+2], 255}); c != last {
			var known bool
			if index, known = indexes[c]; !known {
				if len(indexes) == 256 {
					return nil
				}
				index = uint8(len(indexes))
				indexes[c], out.Palette = index, append(out.Palette, c)
			}
			last = c
		}
		out.Pix[i] = index
	}
	return out
}
