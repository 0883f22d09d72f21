package sshconfig

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/internal/text/shellword"
)

// tokens are the values of %h, %p and so on, by letter.
type tokens map[byte]string

var (
	percent            = lazyre.New(`%.?`)
	percentOrVariable  = lazyre.New(`%.?|\$\{[^}]*\}`)
	percentOrCharacter = lazyre.New(`(?s)%.?|.`)
	plainWord          = lazyre.New(`^[\w.@:%+/=,-]*$`)
)

func (s selection) tokens(t Target) tokens {
	name, _ := os.Hostname() // A nameless machine has an empty %l.
	short, _, _ := strings.Cut(name, ".")
	me := account()
	k := tokens{'d': home(), 'i': me.Uid, 'u': me.Username, 'l': name, 'L': short}
	k['h'], k['n'], k['p'], k['r'] = s.hostName, t.Host, strconv.Itoa(s.port), s.user
	k['k'] = cmp.Or(strings.ToLower(s.value("hostkeyalias")), t.Host)
	k['j'] = s.lastJumpHost(t)
	k['C'] = fmt.Sprintf("%x", sha1.Sum([]byte(k['l']+k['h']+k['p']+k['r'])))
	return k
}

func (k tokens) replace(pattern lazyre.Regexp, s string) (out string, err error) {
	out = pattern().ReplaceAllStringFunc(s, func(ref string) string {
		var value string
		var ok bool
		switch {
		case ref == "%%":
			return "%"
		case ref[0] == '$':
			value, ok = os.LookupEnv(ref[2 : len(ref)-1])
		case len(ref) == 2:
			value, ok = k[ref[1]]
		}
		if !ok {
			err = fmt.Errorf("%s has no value here", ref)
		}
		return value
	})
	return out, err
}

func (k tokens) text(s string) (string, error) { return k.replace(percent, s) }

// command expands a shell command, keeping each value as text. Configs often put "%h" in quotes of their own,
// so a value that needs quoting closes those first and reopens them afterwards. Quotes nested in "$(...)" are
// not followed, which is why Target.normalized also refuses shell characters in what a caller passes.
func (k tokens) command(s string) (string, error) {
	var out strings.Builder
	openQuote, escaped := "", false
	for _, piece := range percentOrCharacter().FindAllString(s, -1) {
		switch {
		case piece[0] == '%':
			value, err := k.text(piece)
			if err != nil {
				return "", err
			}
			if !plainWord.MatchString(value) {
				if escaped {
					return "", fmt.Errorf("the value of %s can't be quoted after a backslash", piece)
				}
				value = openQuote + shellword.Quote(value) + openQuote
			}
			piece = value
		case escaped:
		case piece == `\` && openQuote != "'":
			out.WriteString(piece)
			escaped = true
			continue
		case piece == openQuote:
			openQuote = ""
		case openQuote == "" && (piece == "'" || piece == `"`):
			openQuote = piece
		}
		out.WriteString(piece)
		escaped = escaped && piece == ""
	}
	return out.String(), nil
}

func (k tokens) path(s string) (string, error) {
	dir := ""
	if strings.HasPrefix(s, "~") {
		name, rest, _ := strings.Cut(s[1:], "/")
		dir, s = home(), "/"+rest
		if name != "" {
			u, err := user.Lookup(name)
			if err != nil {
				return "", err
			}
			dir = u.HomeDir
		}
	}
	s, err := k.replace(percentOrVariable, s)
	return strings.TrimSuffix(dir, "/") + s, err
}
