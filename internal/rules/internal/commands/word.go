package commands

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxBraceWords bounds what one word's braces become. A word that gives more stays as it was written.
const maxBraceWords = 256

// word is an argument without its quotes. Expansions such as $x stay as they were written.
type word struct {
	text string
	// computed says that it holds an expansion, and computedName that it holds one or a glob after its last slash.
	computed, computedName bool
}

func joined(words []word) word {
	var all word
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i], all.computed = w.text, all.computed || w.computed
	}
	all.text = strings.Join(texts, " ")
	return all
}

// wordBuilder makes a word from its parts.
type wordBuilder struct {
	text                   strings.Builder
	computed, computedName bool
	inBrackets, inBraces   bool
}

func (b *wordBuilder) word() word { return word{b.text.String(), b.computed, b.computedName} }

func (b *wordBuilder) quoted(text string) {
	b.text.WriteString(text)
	b.computedName = b.computedName && !strings.Contains(text, "/")
}

func (b *wordBuilder) expansion(source string) {
	b.text.WriteString(source)
	b.computed, b.computedName = true, true
}

// unquoted adds one byte, which may be part of a glob.
func (b *wordBuilder) unquoted(char string) {
	if char == "*" || char == "?" || char == "]" && b.inBrackets {
		b.text.WriteString(char)
		b.computedName = true
		return
	}
	b.inBrackets = b.inBrackets || char == "["
	b.quoted(char)
}

// The characters that a backslash escapes, where it doesn't escape them all.
const (
	notQuoted      = ""
	inDoubleQuotes = "$`\\\""
	inDocument     = "$`\\"
)

func (b *wordBuilder) literal(text, escapable string) {
	for i := 0; i < len(text); i++ {
		escapes := text[i] == '\\' && i+1 < len(text) && (escapable == notQuoted || strings.Contains(escapable, text[i+1:i+2]))
		if escapes {
			i++
		}
		if escapes || escapable != notQuoted {
			b.quoted(text[i : i+1])
		} else {
			b.unquoted(text[i : i+1])
		}
	}
}

// source is the text that a syntax tree was parsed from.
type source string

// of returns a node as it was written. One that is not closed yet runs to the end.
func (src source) of(node syntax.Node) string {
	from, to := min(int(node.Pos().Offset()), len(src)), len(src)
	if end := node.End(); end.IsValid() && int(end.Offset()) >= from {
		to = min(int(end.Offset()), to)
	}
	return strings.TrimSuffix(string(src[from:to]), "\n")
}

func (src source) word(w *syntax.Word, escapable string) word {
	var b wordBuilder
	if w != nil {
		src.addParts(&b, w.Parts, escapable)
	}
	return b.word()
}

func (src source) addParts(b *wordBuilder, parts []syntax.WordPart, escapable string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.literal(part.Value, escapable)
		case *syntax.DblQuoted:
			src.addParts(b, part.Parts, inDoubleQuotes)
		case *syntax.SglQuoted:
			if part.Right.IsRecovered() { // not closed yet, and the parser has dropped its text
				_, text, _ := strings.Cut(string(src[part.Left.Offset():]), "'")
				b.quoted(text)
			} else if text, err := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{part}}); err == nil {
				b.quoted(text)
			} else {
				b.expansion(src.of(part))
			}
		default:
			b.expansion(src.of(part))
		}
	}
}

func isQuoted(part syntax.WordPart) bool {
	_, bare := part.(*syntax.Lit)
	return !bare
}

// braceWords returns what a word's braces make of it.
func (s scope) braceWords(src source, w *syntax.Word) []word {
	written := src.word(w, notQuoted)
	split := &syntax.Word{Parts: slices.Clone(w.Parts)} // syntax.Walk can't visit a word that has been split
	if !strings.Contains(written.text, "{") || !syntax.SplitBraces(split) {
		return []word{written}
	}
	var words []word
	count := 0
	for one, err := range expand.BracesSeq(nil, split) {
		if count++; err != nil || count > maxBraceWords || !s.afford(written.text) {
			return []word{{written.text, true, true}}
		}
		if made := src.word(one, notQuoted); made.text != "" || slices.ContainsFunc(one.Parts, isQuoted) {
			words = append(words, made)
		}
	}
	return words
}
