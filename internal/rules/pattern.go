package rules

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// pattern is a rule's command.
type pattern struct {
	*regexp.Regexp
	// Every match holds one of the clues, once folded. Looking for them is far cheaper than running the regexp.
	clues []string
}

func newPattern(text string) (*pattern, error) {
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err
	}
	compiled, err := regexp.Compile(text)
	return &pattern{compiled, clues(tree)}, err
}

func (p *pattern) mayMatch(folded string) bool {
	return slices.ContainsFunc(p.clues, func(clue string) bool { return strings.Contains(folded, clue) })
}

func clues(tree *syntax.Regexp) []string {
	found := []string{""}
	switch tree.Op {
	case syntax.OpLiteral:
		return []string{foldCase(string(tree.Rune))}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range tree.Sub {
			if other := clues(part); shortest(other) > shortest(found) {
				found = other
			}
		}
	case syntax.OpAlternate:
		found = nil
		for _, part := range tree.Sub {
			found = append(found, clues(part)...)
		}
	}
	return found
}

func shortest(texts []string) int {
	return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
}

// foldCase gives one spelling to all the letters that (?i) takes for the same.
func foldCase(text string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII {
			return unicode.ToUpper(r)
		}
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, text)
}
