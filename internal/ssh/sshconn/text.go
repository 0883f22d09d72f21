package sshconn

import (
	"strings"
	"unicode"
)

const maxForeignText = 600

// plain makes text from a server or a proxy fit for a message: one bounded line that can't drive a terminal.
func plain(s string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(s, " "), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	s = strings.Join(words, " ")
	if len(s) > maxForeignText {
		s = strings.ToValidUTF8(s[:maxForeignText], "") + "…"
	}
	return s
}
