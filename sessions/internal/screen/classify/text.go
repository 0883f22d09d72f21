package classify

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/vt"
)

// pattern is a regular expression that is compiled when it is first needed.
type pattern lazyre.Regexp

func re(expr string) pattern { return pattern(lazyre.New(expr)) }

func (p pattern) matches(text string) bool { return p().MatchString(text) }

// vocabulary is a list of lower-case terms, which is much cheaper to search than an alternation.
type vocabulary func() []string

// terms splits a list at commas. A term matches whole words, unless a * opens that end of it
// or its script has no spaces between words.
func terms(list string) vocabulary {
	return sync.OnceValue(func() []string {
		all := strings.Split(list, ",")
		for i := range all {
			all[i] = strings.TrimSpace(all[i])
		}
		return all
	})
}

// find returns the bounds of the earliest term in lower-case text, or -1.
func (v vocabulary) find(text string) (start, end int) {
	start, end = -1, -1
	for _, term := range v() {
		term, openStart := strings.CutPrefix(term, "*")
		term, openEnd := strings.CutSuffix(term, "*")
		for from := 0; ; {
			i := strings.Index(text[from:], term)
			if i < 0 {
				break
			}
			i += from
			from = i + len(term)
			if (openStart || !joined(text[:i], term)) && (openEnd || !joined(term, text[from:])) {
				if start < 0 || i < start || i == start && from > end {
					start, end = i, from
				}
				break
			}
		}
	}
	return start, end
}

func (v vocabulary) in(text string) bool {
	start, _ := v.find(text)
	return start >= 0
}

func (v vocabulary) starts(text string) bool {
	start, _ := v.find(text)
	return start == 0
}

// joined reports whether two pieces of text meet in the middle of a word.
func joined(left, right string) bool {
	spaced := func(r rune) bool { return unicode.IsLetter(r) && r < 0x0590 }
	return spaced(lastRune(left)) && spaced(firstRune(right))
}

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

func lastWord(text string) string { return text[strings.LastIndexByte(text, ' ')+1:] }

// isShort reports whether a text is short enough to be a prompt of no known form.
func isShort(text string) bool {
	const maxWidth, maxWords = 60, 6
	return vt.Width(text) <= maxWidth && len(strings.Fields(text)) <= maxWords
}

func isSign(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func startsIn(text, runes string) bool { return strings.ContainsRune(runes, firstRune(text)) }
func endsIn(text, runes string) bool   { return strings.ContainsRune(runes, lastRune(text)) }
func hasLetter(text string) bool       { return strings.ContainsFunc(text, unicode.IsLetter) }
