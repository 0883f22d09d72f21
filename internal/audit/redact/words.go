package redact

import "strings"

// maxNesting is how many quotes deep a command is still looked for, as in ssh host "sh -c '…'".
const maxNesting = 2

// word is a shell's word with its quotes, or an operator.
type word struct {
	span
	text string
}

// bare returns the word without the quotes around it.
func (w word) bare() string { return strings.Trim(w.text, `"'`) }

func isOperator(c byte) bool { return strings.IndexByte("|;&()`", c) >= 0 }

// nextLine splits off one line's words. It is no shell parser, because it must also take output, devices' lines and
// half a command: a quote that is never closed ends with its line.
func (s *scan) nextLine(part span) (words []word, end int) {
	text := s.text[:part.end]
	for i := part.start; i < len(text); {
		start := i
		switch c := text[i]; {
		case c == '\n' || c == '\r':
			return words, i + 1
		case c == ' ' || c == '\t':
			i++
			continue
		case strings.HasPrefix(text[i:], "\\\n"), strings.HasPrefix(text[i:], "\\\r"):
			if i += 2; strings.HasPrefix(text[i-1:], "\r\n") {
				i++
			}
			continue
		case isOperator(c):
			i++
		case strings.HasPrefix(text[i:], "<<<"):
			i += len("<<<")
		default:
			i = wordEnd(text, i)
		}
		words = append(words, word{span{start, i}, text[start:i]})
	}
	return words, len(text)
}

func wordEnd(text string, i int) int {
	var quote byte
	for ; i < len(text) && text[i] != '\n' && text[i] != '\r'; i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(text) && text[i+1] >= ' ':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == ' ' || c == '\t' || isOperator(c):
			return i
		}
	}
	return i
}

// lines reads each line as a device's and as a shell's, and then does the same inside its quotes.
func (s *scan) lines(part span, nesting int) {
	for part.start < part.end {
		words, end := s.nextLine(part)
		if len(words) > 0 {
			s.deviceLine(span{words[0].start, words[len(words)-1].end}, nesting > 0)
		}
		if delimiter := s.commands(words); delimiter != "" {
			end = s.hereDocument(span{end, part.end}, delimiter)
		}
		for _, w := range words {
			if i := strings.IndexAny(w.text, `"'`); i >= 0 && nesting < maxNesting && strings.Contains(w.text, " ") {
				inner := strings.TrimSuffix(w.text[i+1:], w.text[i:i+1])
				s.lines(span{w.start + i + 1, w.start + i + 1 + len(inner)}, nesting+1)
			}
		}
		part.start = end
	}
}

// hereDocument hides each line up to the delimiter, and returns where the last one ends.
func (s *scan) hereDocument(part span, delimiter string) (end int) {
	end = part.start
	for line := range strings.Lines(s.text[part.start:part.end]) {
		if strings.TrimSpace(line) == delimiter {
			break
		}
		s.hide(end, end+len(strings.TrimRight(line, "\r\n")))
		end += len(line)
	}
	return end
}
