// Package linebreak makes the line breaks of a text alike.
package linebreak

import "strings"

// Unify returns text with one kind of line break in place of CRLF, CR and LF.
func Unify(text, kind string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), "\n", kind)
}
