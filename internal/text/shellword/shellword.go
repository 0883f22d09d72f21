// Package shellword keeps text as text in a POSIX shell command.
package shellword

import (
	"regexp"
	"strings"
)

var plain = regexp.MustCompile(`^[\w@%+:,./-]+$`)

// Quote returns s as one shell word.
func Quote(s string) string {
	if plain.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
