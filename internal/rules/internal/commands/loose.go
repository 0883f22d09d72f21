package commands

import (
	"slices"
	"strconv"
	"strings"

	"pty-mcp/internal/text/lazyre"
)

var (
	// Keywords that a command may follow, and those that start a list of mere words.
	leadingKeywords = strings.Fields("and or not ! begin end if else while { } then elif fi do done until esac")
	headerKeywords  = strings.Fields("for switch case function select")

	assignment     = lazyre.New(`^[A-Za-z_]\w*\+?=`)
	redirectPrefix = lazyre.New(`^(?:\d?(?:<<<|<<-?|>>?[&?]?|<[&?]?)|&>>?)`)
	numericEscape  = lazyre.New(`^\\(?:[xX][[:xdigit:]]{2}|u[[:xdigit:]]{4}|[0-3][0-7]{2}|[nt])`)
)

// looseReader knows the quotes, separators, brackets and redirections that all shells share, and never fails.
// It reads fish, which the parser doesn't know, and lines that the parser refuses.
type looseReader struct {
	scope
	rest string

	call     call
	input    *word // of the call
	word     *wordBuilder
	operator string // of the redirection that the next word ends
}

func (s scope) readLoosely(text string) {
	for text != "" { // past each stray closing bracket
		text = s.readToBracket(text)
	}
}

// readToBracket reads commands up to the bracket that closes them, and returns what follows it.
func (s scope) readToBracket(text string) string {
	r := looseReader{scope: s, rest: text, input: s.stdin}
	for r.rest != "" && !r.skip(")") {
		r.step()
	}
	r.endCall()
	return r.rest
}

func (r *looseReader) skip(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *looseReader) take(n int) (taken string) {
	n = min(n, len(r.rest))
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *looseReader) step() {
	switch char := r.rest[0]; {
	case r.skip("\\\n"):
	case r.skip(" "), r.skip("\t"):
		r.endWord()
	case char == '#' && r.word == nil:
		comment, _, _ := strings.Cut(r.rest, "\n")
		r.take(len(comment))
	case r.skip("\n"):
		if r.endWord(); len(r.call.words)+len(r.call.redirections) > 0 { // else a pipe goes on
			r.endCall()
		}
	case r.skip(";"), r.skip("&&"), r.skip("||"), !r.fish && r.skip("`"):
		r.endCall()
	case r.skip("|"), r.skip("&|"), r.skip("2>|"):
		r.input = r.endCall()
	case !r.fish && r.skip("()"): // the word before it names a function
		r.word, r.call = nil, call{}
	case !r.fish && r.word == nil && r.skip("("):
		r.endCall()
	case r.redirect():
	case r.skip("&"):
		r.endCall()
	default:
		if r.word == nil {
			r.word = &wordBuilder{}
		}
		r.wordPart()
	}
}

func (r *looseReader) redirect() bool {
	starts := "<>&"
	if r.word == nil {
		starts += "0123456789"
	}
	if !strings.Contains(starts, r.rest[:1]) {
		return false
	}
	operator := redirectPrefix().FindString(r.rest[:min(len(r.rest), 4)])
	if operator != "" {
		r.endWord()
		r.operator = r.take(len(operator))
	}
	return operator != ""
}

func (r *looseReader) wordPart() {
	switch char := r.rest[0]; {
	case !r.fish && r.skip("$(("):
		r.word.expansion("$((")
	case char == '(' || strings.HasPrefix(r.rest, "$("):
		r.substitution()
	case char == '\'' || char == '"':
		r.quotation(r.take(1))
	case char == '\\':
		r.escape()
	case char == '$' || char == ',' && r.word.inBraces:
		r.word.expansion(r.take(1))
	default:
		r.word.inBraces = r.word.inBraces || char == '{'
		r.word.unquoted(r.take(1))
	}
}

func (r *looseReader) escape() {
	if code := numericEscape().FindString(r.rest[:min(len(r.rest), 6)]); r.fish && code != "" {
		text, _ := strconv.Unquote(`"` + strings.ToLower(r.take(len(code))) + `"`) // half a surrogate pair is nothing
		r.word.quoted(text)
		return
	}
	r.word.quoted(r.take(2)[1:])
}

func (r *looseReader) quotation(quote string) {
	double := quote == `"`
	for r.rest != "" && !r.skip(quote) {
		switch {
		case double && r.skip("\\\n"):
		case double && r.skip(`\$`):
			r.word.quoted("$")
		case (double || r.fish) && (strings.HasPrefix(r.rest, `\\`) || strings.HasPrefix(r.rest, `\`+quote)):
			r.word.quoted(r.take(2)[1:])
		case double && strings.HasPrefix(r.rest, "$("):
			r.substitution()
		case double && r.skip("$"):
			r.word.expansion("$")
		default:
			r.word.quoted(r.take(1))
		}
	}
}

func (r *looseReader) substitution() {
	whole, inner := r.rest, r.scope
	r.skip("$")
	r.skip("(")
	if inner.depth++; inner.afford("(") {
		r.rest = inner.readToBracket(r.rest)
	}
	r.word.expansion(whole[:len(whole)-len(r.rest)])
}

func (r *looseReader) endWord() {
	if r.word == nil {
		return
	}
	w := r.word.word()
	switch {
	case r.operator != "":
		r.call.redirections = append(r.call.redirections, redirection(r.operator, w.text))
		if strings.HasPrefix(r.operator, "<") {
			r.input = fileInput(w.text)
		}
	case len(r.call.words) == 0 && (slices.Contains(leadingKeywords, w.text) || assignment.MatchString(w.text)):
	default:
		r.call.words = append(r.call.words, w)
	}
	r.word, r.operator = nil, ""
}

// endCall adds the command that has been read, and returns what it prints.
func (r *looseReader) endCall() *word {
	r.endWord()
	c, s := r.call, r.scope
	s.stdin = r.input
	r.call, r.input, r.operator = call{}, r.stdin, ""
	if len(c.words) > 0 && slices.Contains(headerKeywords, c.words[0].text) {
		c.words = nil
	}
	s.run(c)
	return s.output(c.words)
}
