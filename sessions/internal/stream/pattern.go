package stream

import (
	"bytes"
	"context"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// quickSteps is the most work, as a pattern's size times a text's, that is done without looking at the context.
const quickSteps = 4 << 20

// Pattern is a regular expression whose matching can be cancelled. A short one can take minutes on a long line.
type Pattern struct {
	re *regexp.Regexp
	// size counts the instructions of its program.
	size int
	// parts takes the place of both in a pattern from AnyOf.
	parts []*Pattern
}

// AnyOf returns a pattern that matches where one of several does.
func AnyOf(parts []*Pattern) *Pattern { return &Pattern{parts: parts} }

// Compile reads a regular expression, and takes one that is not valid as plain text. flags, such as "(?m)", go before it.
func Compile(flags, text string) (p *Pattern, valid bool) {
	re, err := regexp.Compile(flags + text)
	if valid = err == nil; !valid {
		re = regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(text, "\ufffd")))
	}
	p = &Pattern{re: re}
	p.size = len(p.program().Inst)
	return p, valid
}

// program compiles the pattern again, since regexp keeps its own to itself.
func (p *Pattern) program() *syntax.Prog {
	program, _ := syntax.Compile(p.tree()) // it never fails
	return program
}

func (p *Pattern) tree() *syntax.Regexp {
	if p.re != nil {
		parsed, _ := syntax.Parse(p.re.String(), syntax.Perl) // regexp has taken it
		return parsed.Simplify()
	}
	anyOf := &syntax.Regexp{Op: syntax.OpAlternate}
	for _, part := range p.parts {
		anyOf.Sub = append(anyOf.Sub, part.tree())
	}
	return anyOf
}

// Match reports whether a text holds a match. It is false once ctx has ended.
func (p *Pattern) Match(ctx context.Context, text []byte) bool {
	switch {
	case ctx.Err() != nil:
		return false
	case p.re == nil:
		return slices.ContainsFunc(p.parts, func(part *Pattern) bool { return part.Match(ctx, text) })
	case p.size*len(text) <= quickSteps:
		return p.re.Match(text)
	}
	return p.index(ctx, text) >= 0
}

// matchLine also tries a line without the spaces at its end.
func (p *Pattern) matchLine(ctx context.Context, line []byte) bool {
	trimmed := bytes.TrimRight(line, " ")
	return p.Match(ctx, trimmed) || len(trimmed) < len(line) && p.Match(ctx, line)
}

// index returns where a match starts, or -1.
func (p *Pattern) index(ctx context.Context, text []byte) int {
	if p.re == nil {
		at := -1
		for _, part := range p.parts {
			at = max(at, part.index(ctx, text))
		}
		return at
	}
	at := p.re.FindReaderIndex(cancellableText{ctx, bytes.NewReader(text)})
	if at == nil || ctx.Err() != nil { // the text seemed to end early, where $ may have matched
		return -1
	}
	return at[0]
}

type cancellableText struct {
	ctx  context.Context
	text *bytes.Reader
}

func (t cancellableText) ReadRune() (r rune, size int, err error) {
	if err := t.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return t.text.ReadRune()
}
