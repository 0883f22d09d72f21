package sshconfig

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"os"
	"os/user"
	"regexp"
	"strconv"
	"strings"

	"pty-mcp/internal/text/shellword"
)

// tokens are the values of %h and its kin.
type tokens map[byte]string

var (
	percent           = regexp.MustCompile(`%.?`)
	percentOrVariable = regexp.MustCompile(`%.?|\$\{[^}]*\}`)
	plainWord         = regexp.MustCompile(`^[\w.@:%+/=,-]*$`)
)

func localTokens() tokens {
	name, _ := os.Hostname() // A nameless machine has an empty %l.
	short, _, _ := strings.Cut(name, ".")
	me := account()
	return tokens{'d': home(), 'i': me.Uid, 'u': me.Username, 'l': name, 'L': short}
}

func (s selection) tokens(t Target) tokens {
	k := localTokens()
	k['h'], k['n'], k['p'], k['r'] = s.hostName, t.Host, strconv.Itoa(s.port), s.user
	k['k'] = cmp.Or(strings.ToLower(s.value("hostkeyalias")), t.Host)
	k['j'] = cmp.Or(t.Jump, s.value("proxyjump"))
	k['C'] = fmt.Sprintf("%x", sha1.Sum([]byte(k['l']+k['h']+k['p']+k['r'])))
	return k
}

func (k tokens) replace(pattern *regexp.Regexp, s string) (out string, err error) {
	out = pattern.ReplaceAllStringFunc(s, func(ref string) string {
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

// command quotes only the values that need it, because configs often put "%h" in quotes of their own.
func (k tokens) command(s string) (string, error) {
	safe := tokens{}
	for name, value := range k {
		if !plainWord.MatchString(value) {
			value = shellword.Quote(value)
		}
		safe[name] = value
	}
	return safe.text(s)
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
