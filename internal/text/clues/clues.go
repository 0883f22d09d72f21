// Package clues finds the literal texts that a regular expression can't match without.
// Looking for them is far cheaper than running it.
package clues

import (
	"regexp/syntax"
	"slices"
)

// Clue is a text. If Folded is set, it may be in any case, as (?i) has it.
type Clue struct {
	Text   string
	Folded bool
}

// Of returns clues of which every match holds one. An empty one is among them if it has nothing better.
func Of(tree *syntax.Regexp) []Clue {
	found := []Clue{{}}
	switch tree.Op {
	case syntax.OpLiteral:
		return []Clue{{string(tree.Rune), tree.Flags&syntax.FoldCase != 0}}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range tree.Sub {
			if other := Of(part); shortest(other) > shortest(found) {
				found = other
			}
		}
	case syntax.OpAlternate:
		found = nil
		for _, part := range tree.Sub {
			found = append(found, Of(part)...)
		}
	}
	return found
}

func shortest(clues []Clue) int {
	return len(slices.MinFunc(clues, func(a, b Clue) int { return len(a.Text) - len(b.Text) }).Text)
}
