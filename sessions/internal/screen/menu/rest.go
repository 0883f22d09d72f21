package menu

import (
	"slices"
	"strings"
	"unicode"
)

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}

// Without takes the menu and its question off the end of a text, looking at no more than the given number of lines.
// A line goes only if the menu accounts for all of its words, and each word of the menu accounts for one.
// If the text lacks some of the menu, only a question on its last line goes: the rest may be output that names an option.
func (m *Menu) Without(text, question string, rows int) string {
	words := wordsOf(question + " " + strings.Join(m.Buttons, " "))
	for _, o := range m.Options {
		words = append(words, wordsOf(o.Key+" "+o.Label)...)
	}
	lines := strings.Split(text, "\n")
	for i, top := len(lines)-1, max(0, len(lines)-rows); i >= top && len(words) > 0; i-- {
		line := strings.TrimSpace(lines[i])
		if left, ok := accountFor(wordsOf(tickedBox.Replace(line)), words); ok && (len(left) < len(words) || line == "" || line == question) {
			words = left
			if !saysMoreThan(question, line) {
				lines = slices.Delete(lines, i, i+1)
			}
		}
	}
	if len(words) > 0 {
		lines = strings.Split(text, "\n")
		if last := len(lines) - 1; strings.TrimSpace(lines[last]) == question {
			lines = lines[:last]
		}
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// saysMoreThan reports whether a line of a question has signs that the question has lost, as the dashes of --force.
func saysMoreThan(question, line string) bool {
	words := wordsOf(line)
	_, inQuestion := accountFor(words, wordsOf(question))
	return len(words) > 0 && inQuestion && !strings.Contains(squeeze(question), squeeze(line))
}

// tickedBox drops the ticks that would count as words.
var tickedBox = strings.NewReplacer("[x]", "", "[X]", "", "(x)", "", "(X)", "")

// accountFor returns the stock that is left once each of some words has been taken from it.
func accountFor(words, stock []string) (left []string, ok bool) {
	left = slices.Clone(stock)
	for _, word := range words {
		i := slices.Index(left, word)
		if i < 0 {
			return nil, false
		}
		left = slices.Delete(left, i, i+1)
	}
	return left, true
}

// Unframed returns the rows of a drawn screen that have words or signs, without frames and padding.
func Unframed(screen string) string {
	var rows []string
	for row := range strings.Lines(screen) {
		if len(wordsOf(row)) > 0 || strings.ContainsAny(row, "/*~.$") {
			rows = append(rows, squeeze(strings.Join(strings.FieldsFunc(row, isDrawing), " ")))
		}
	}
	return strings.Join(rows, "\n")
}
