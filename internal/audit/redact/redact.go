// Package redact takes what looks like a credential out of a command or its output.
//
// The forms are in four tables: patterns, the names of settings, programs' flags and devices' lines. Each marks spans of
// the original text, so their order doesn't matter. None reads a byte more than a fixed number of times.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

const mark = "[REDACTED]"

// span is a part of the text, by byte offsets.
type span struct{ start, end int }

// scan is a text and the secrets found in it so far.
type scan struct {
	text    string
	secrets []span
}

func (s *scan) hide(start, end int) {
	if start < end && !isReference(s.text[start:end]) {
		s.secrets = append(s.secrets, span{start, end})
	}
}

// isReference reports whether a value only names a variable, as "$DB_PASSWORD" does.
func isReference(value string) bool {
	name, ok := strings.CutPrefix(strings.Trim(value, `"`), "$")
	return ok && len(name) > 1 && strings.Trim(name, "{}_ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

// Text returns text with each credential replaced by [REDACTED].
func Text(text string) string {
	s := &scan{text: text}
	s.patterns()
	s.settings()
	s.lines(span{0, len(text)}, 0)
	if len(s.secrets) == 0 {
		return text
	}
	slices.SortFunc(s.secrets, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i, secret := range s.secrets {
		if i == 0 || secret.start > done {
			out.WriteString(text[done:secret.start])
			out.WriteString(mark)
		}
		done = max(done, secret.end)
	}
	out.WriteString(text[done:])
	return out.String()
}

// Variable returns the value of an environment variable, or [REDACTED] if it is named like a credential.
func Variable(name, value string) string {
	redacted := Text(value)
	if isSecret(classify(name), value) || Text(name+"="+value) != name+"="+redacted {
		return mark
	}
	return redacted
}

// set holds words for look-up.
type set map[string]bool

func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}
