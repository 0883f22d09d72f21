package rules

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"pty-mcp/internal/text/clues"
)

// pattern is a rule's command.
type pattern struct {
	*regexp.Regexp
	// Every match holds one of the clues, once folded.
	clues []string
}

func newPattern(text string) (*pattern, error) {
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err
	}
	compiled, err := regexp.Compile(text)
	p := &pattern{Regexp: compiled}
	for _, clue := range clues.Of(tree) {
		p.clues = append(p.clues, foldCase(clue.Text))
	}
	return p, err
}

func (p *pattern) mayMatch(folded string) bool {
	return slices.ContainsFunc(p.clues, func(clue string) bool { return strings.Contains(folded, clue) })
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
