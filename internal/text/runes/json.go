package runes

import "unicode/utf8"

// SizeInJSON returns the most bytes that a text takes between the quotes of a JSON string that leaves <, > and & alone.
func SizeInJSON(text string) (size int) {
	for _, r := range text {
		size += runeSizeInJSON(r)
	}
	return size
}

// FirstInJSON is First for a text that must take at most n bytes in JSON, with the mark at its end.
func FirstInJSON(text string, n int) string {
	size, end := 0, 0
	for i, r := range text {
		if size+len("…") <= n {
			end = i
		}
		if size += runeSizeInJSON(r); size > n {
			return text[:end] + "…"
		}
	}
	return text
}

func runeSizeInJSON(r rune) int {
	switch {
	case r == '"', r == '\\', r == '\n':
		return 2
	case r < ' ', r == '\u2028', r == '\u2029', r == utf8.RuneError:
		return len(`\u0000`)
	}
	return utf8.RuneLen(r)
}
