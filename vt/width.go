package vt

import (
	"unicode"

	"golang.org/x/text/width"
)

// RuneWidth returns how many cells a code point takes, as wcwidth has it. Programs lay out their
// screens with wcwidth, so measuring grapheme clusters would put the cursor where they don't expect it.
func RuneWidth(r rune) int {
	switch {
	case r < 0x300, r >= 0x2500 && r < 0x25fd:
		return 1
	case r >= 0x4e00 && r <= 0x9fff, r >= 0xac00 && r <= 0xd7a3:
		return 2
	case r >= 0x1160 && r <= 0x11ff, unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Width returns how many cells a text takes.
func Width(text string) int {
	n := 0
	for _, r := range text {
		n += RuneWidth(r)
	}
	return n
}
