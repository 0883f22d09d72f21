package stream

import (
	"bytes"
	"context"
	"regexp"
	"regexp/syntax"
	"strings"
)

// quickSteps is the most work, as a pattern's size times a text's, that is done without looking at the context.
const quickSteps = 4 << 20

// Pattern is a regular expression whose matching can be cancelled. A short one can take minutes on a long line.
type Pattern struct {
	re *regexp.Regexp
	// size counts the instructions of its program.
	size int
}

// Compile reads a regular expression, and takes one that is not valid as plain text. flags, such as "(?m)", go before it.
func Compile(flags, text string) (p *Pattern, valid bool) {
	re, err := regexp.Compile(flags + text)
	if valid = err == nil; !valid {
		re = regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(text, "\ufffd")))
	}
	// Neither step can fail, since regexp has just taken both.
	parsed, _ := syntax.Parse(re.String(), syntax.Perl)
	program, _ := syntax.Compile(parsed.Simplify())
	return &Pattern{re, len(program.Inst)}, valid
}

// Match reports whether a text holds a match. It is false once ctx has ended.
func (p *Pattern) Match(ctx context.Context, text []byte) bool {
	switch {
	case ctx.Err() != nil:
		return false
	case p.size*len(text) <= quickSteps:
		return p.re.Match(text)
	}
	return p.index(ctx, text) >= 0
}

// index returns where the first match starts, or -1.
func (p *Pattern) index(ctx context.Context, text []byte) int {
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
