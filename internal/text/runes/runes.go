// Package runes shortens UTF-8 text without splitting a character.
package runes

import "unicode/utf8"

// Unfinished returns how many bytes at the end are the start of an incomplete character.
func Unfinished(data []byte) int {
	for n := 1; n < utf8.UTFMax && n <= len(data); n++ {
		if rest := data[len(data)-n:]; utf8.RuneStart(rest[0]) {
			if utf8.FullRune(rest) {
				break
			}
			return n
		}
	}
	return 0
}

// Last keeps the last n bytes of a text, in whole characters.
func Last(text string, n int) string {
	if len(text) <= n {
		return text
	}
	start := len(text) - n
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return "…" + text[start:]
}

// First keeps the first n bytes of a text, in whole characters.
func First(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n] + "…"
}
