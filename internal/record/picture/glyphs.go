package picture

import (
	"image"
	"unicode"

	"golang.org/x/image/draw"
	"golang.org/x/text/unicode/norm"

	"pty-mcp/vt"
)

const (
	// maxGlyphs bounds the time and memory for a screen of all different characters. Further ones show as boxes.
	maxGlyphs = 8192
	baseline  = 15
	// shaping holds the attributes that change a glyph's shape.
	shaping = vt.Bold | vt.Italic | vt.Underline | vt.Strike
)

// substitutes stand in for symbols that no font has. The last of each group is in Go Mono.
var substitutes = [...]string{
	"❯❭⟩>", "❮❬⟨<", "✓✔✅☑√", "✗✘✕✖❌☒×", "◉⬤⏺●", "◯◌○", "▸▶▹▷⏵►", "◂◀◃◁◄", "▴△▲", "▾▽▼",
	"◆❖♦", "◇◊", "☐◻□", "◼■", "➜➔➤⇒→", "★☆✦✱✳✻*", "⚠!", "ℹi", "⋯…",
}

type glyphKey struct {
	vt.Cell
	columns int
}

// glyphs makes and remembers the shapes of one picture's cells.
type glyphs struct {
	w, h  int
	fonts fonts
	masks map[glyphKey]*image.Alpha
}

func newGlyphs(w, h int) *glyphs { return &glyphs{w: w, h: h, masks: map[glyphKey]*image.Alpha{}} }

// mask returns where a cell has ink.
func (g *glyphs) mask(c vt.Cell, columns int) *image.Alpha {
	if c.Style.Has(vt.Hidden) {
		c = vt.Cell{Text: " "}
	}
	c.Style &= shaping
	if len(g.masks) >= maxGlyphs && len(c.Text) > 1 && g.masks[glyphKey{c, columns}] == nil {
		c.Text = "□"
	}
	key := glyphKey{c, columns}
	if m := g.masks[key]; m != nil {
		return m
	}
	m := image.NewAlpha(image.Rect(0, 0, columns*cellWidth, cellHeight))
	g.drawText(m, c)
	if c.Style.Has(vt.Underline) {
		fill(m, 0, baseline+2, m.Rect.Dx(), baseline+3, 255)
	}
	if c.Style.Has(vt.Strike) {
		fill(m, 0, cellHeight/2, m.Rect.Dx(), cellHeight/2+1, 255)
	}
	if g.w != cellWidth {
		small := image.NewAlpha(image.Rect(0, 0, columns*g.w, g.h))
		draw.CatmullRom.Scale(small, small.Rect, m, m.Rect, draw.Src, nil)
		m = small
	}
	g.masks[key] = m
	return m
}

func (g *glyphs) drawText(m *image.Alpha, c vt.Cell) {
	// Fonts place a composed letter's accent better than overprinting does.
	for i, r := range norm.NFC.String(c.Text) {
		switch {
		case i > 0:
			if unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r) {
				g.fonts.draw(m, r, c.Style)
			}
		case unicode.IsSpace(r), drawBox(m, r), drawShape(m, r), g.fonts.draw(m, r, c.Style):
		case !g.fonts.draw(m, substitute(r), c.Style):
			fill(m, 1, 3, m.Rect.Dx()-1, baseline+1, 255)
			fill(m, 2, 4, m.Rect.Dx()-2, baseline, 0)
		}
	}
}

func substitute(r rune) rune {
	for _, group := range substitutes {
		runes := []rune(group)
		for _, like := range runes {
			if like == r {
				return runes[len(runes)-1]
			}
		}
	}
	return r
}

func fill(m *image.Alpha, x0, y0, x1, y1 int, ink uint8) {
	for y := y0; y < y1; y++ {
		for x := x0; x < x1; x++ {
			m.Pix[m.PixOffset(x, y)] = ink
		}
	}
}
