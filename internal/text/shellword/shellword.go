// Package shellword keeps text as text in a POSIX shell command.
package shellword

import (
	"strings"

	"pty-mcp/internal/text/lazyre"
)

var plain = lazyre.New(`^[\w@%+:,./-]+$`)

// Quote returns s as one shell word.
func Quote(s string) string {
	if plain.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
