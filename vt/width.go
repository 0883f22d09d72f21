package vt

import (
	"unicode"

	"github.com/mattn/go-runewidth"
)

// unicodeWidths has the tables of Unicode 17, where Go's own are of 15. It ignores the locale.
var unicodeWidths = runewidth.Condition{StrictEmojiNeutral: true}

// RuneWidth returns how many cells a code point takes, as wcwidth has it. Programs lay out their
// screens with wcwidth, so measuring grapheme clusters would put the cursor where they don't expect it.
func RuneWidth(r rune) int {
	if r < 0x300 {
		return 1
	}
	return lookUpWidth(r)
}

func lookUpWidth(r rune) int {
	switch {
	case isCommonWide(r):
		return 2
	case r >= 0x2500 && r < 0x25fd: // boxes are common, and the library's first use takes 2 MB
		return 1
	case r >= 0x1160 && r <= 0x11ff, r >= 0xe0020 && r <= 0xe007f: // the rest of a Hangul syllable, or of a flag
		return 0
	}
	width := unicodeWidths.RuneWidth(r)
	if width == 0 && unicode.In(r, unicode.Mc, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point) {
		return 1
	}
	return width
}

// isCommonWide reports whether a character is in the main blocks of Han, Hangul or kana, all of which take two cells.
func isCommonWide(r rune) bool {
	return r >= 0x4e00 && r <= 0x9fff || r >= 0xac00 && r <= 0xd7a3 || r >= 0x3041 && r <= 0x3096 || r >= 0x309b && r <= 0x30ff
}

// hasTwoBytes reports whether Big5 and its kin encode a character in two bytes. Half-width kana have one.
func hasTwoBytes(r rune) bool { return r >= 0xa0 && r < 0xff61 }

// Width returns how many cells a text takes.
func Width(text string) int {
	n := 0
	for _, r := range text {
		n += RuneWidth(r)
	}
	return n
}
