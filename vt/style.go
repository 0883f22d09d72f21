package vt

import "strconv"

// Color is the default colour (zero), a palette index or an RGB value.
type Color uint32

const (
	colorIndexed Color = 1 << 24
	colorRGB     Color = 2 << 24
	colorBits          = 26
	colorMask          = 1<<colorBits - 1
)

// The colours that stand for the default ones in pictures and in answers to queries.
const (
	DefaultForeground = colorRGB | 0xd8d8d8
	DefaultBackground = colorRGB | 0x101010
)

var baseColors = [16]Color{
	0x000000, 0xcd3131, 0x0dbc79, 0xe5e510, 0x2455c8, 0xbc3fbc, 0x11a8cd, 0xd8d8d8,
	0x767676, 0xf14c4c, 0x23d18b, 0xf5f543, 0x3b8eea, 0xd670d6, 0x29b8db, 0xffffff,
}

// Index returns the colour's place in the 256-colour palette, if it has one.
func (c Color) Index() (int, bool) { return int(c & 0xff), c&colorIndexed != 0 }

// RGB resolves a colour that is not the default one.
func (c Color) RGB() (r, g, b uint8) {
	n, indexed := c.Index()
	switch {
	case !indexed:
	case n < 16:
		c = baseColors[n]
	case n < 232:
		levels := [6]uint8{0, 95, 135, 175, 215, 255}
		n -= 16
		return levels[n/36], levels[n/6%6], levels[n%6]
	default:
		grey := uint8(8 + 10*(n-232))
		return grey, grey, grey
	}
	return uint8(c >> 16), uint8(c >> 8), uint8(c)
}

// Style packs a cell's colours and attributes. The zero Style is plain.
type Style uint64

// The attributes, in the order of attributeCodes.
const (
	Bold Style = 1 << (2*colorBits + iota)
	Dim
	Italic
	Underline
	Blink
	Inverse
	Hidden
	Strike
)

var attributeCodes = [...]byte{'1', '2', '3', '4', '5', '7', '8', '9'}

// FG returns the foreground colour, before any inversion.
func (s Style) FG() Color { return Color(s & colorMask) }

// BG returns the background colour, before any inversion.
func (s Style) BG() Color { return Color(s >> colorBits & colorMask) }

// Has reports whether any of the attributes is set.
func (s Style) Has(attributes Style) bool { return s&attributes != 0 }

func (s Style) withFG(c Color) Style { return s&^colorMask | Style(c) }
func (s Style) withBG(c Color) Style { return s&^(colorMask<<colorBits) | Style(c)<<colorBits }

// erased is the style that erasing leaves: the background alone.
func (s Style) erased() Style { return s & (colorMask << colorBits) }

// appendSGR appends the sequence that selects s from any other style.
func (s Style) appendSGR(out []byte) []byte {
	out = append(out, "\x1b[0"...)
	for i, code := range attributeCodes {
		if s.Has(Bold << i) {
			out = append(out, ';', code)
		}
	}
	return append(appendColor(appendColor(out, s.FG(), 30), s.BG(), 40), 'm')
}

func appendColor(out []byte, c Color, base int) []byte {
	n, indexed := c.Index()
	switch {
	case c == 0:
		return out
	case !indexed:
		r, g, b := c.RGB()
		return appendNumbers(append(out, ';'), base+8, 2, int(r), int(g), int(b))
	case n < 8:
		return appendNumbers(append(out, ';'), base+n)
	case n < 16:
		return appendNumbers(append(out, ';'), base+60+n-8)
	}
	return appendNumbers(append(out, ';'), base+8, 5, n)
}

func appendNumbers(out []byte, numbers ...int) []byte {
	for i, n := range numbers {
		if i > 0 {
			out = append(out, ';')
		}
		out = strconv.AppendInt(out, int64(n), 10)
	}
	return out
}

func appendCSI(out []byte, final byte, numbers ...int) []byte {
	return append(appendNumbers(append(out, "\x1b["...), numbers...), final)
}
