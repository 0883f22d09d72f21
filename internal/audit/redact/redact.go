// Package redact takes what looks like a credential out of a command or its output.
package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	mark = "[REDACTED]"
	// name is a setting that holds a credential, with any prefix: DB_PASSWORD, x-api-key, clientSecret.
	name = `[\w.-]*(?:pass(?:word|wd|phrase)?|[_-]pwd|secret|token|(?:api|access|private|secret|auth|license)[_-]?key|credentials?|psk)(?:[_-]?(?:id|key|value|hash|\d+))?`
	// quoted includes a value whose closing quote was cut off, and JSON inside a shell's double quotes.
	quoted = `\\"(?:[^\\\n]|\\[^"\n])*(?:\\")?|"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?`
	// value is quoted, or runs to white space or the quote that encloses the whole setting.
	value = `(?:` + quoted + `|(?:\\.|["']\w|[^\s"'\\])+)`
	// jsonValue stops where JSON does, so that the fields after it stay readable.
	jsonValue = quoted + `|[^\s,}\]]+`
	// keyHint is the hint of the rules for private keys, the only ones that span lines.
	keyHint  = "private key"
	keyLabel = `[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`
)

// rule keeps its pattern's groups 1 and 2, and redacts what lies between. It is tried only if a hint occurs.
type rule struct {
	hints   []string
	pattern *regexp.Regexp
}

var rules = sync.OnceValue(func() []rule {
	names := []string{"pass", "pwd", "secret", "token", "key", "credential", "psk"}
	r := func(pattern string, hints ...string) rule { return rule{hints, regexp.MustCompile(pattern)} }
	return []rule{
		// A key whose end was cut off runs to the end of the text.
		r(`(?s)()-----BEGIN `+keyLabel+`.*?(?:-----END `+keyLabel+`|\z)()`, keyHint),
		// One whose start was cut off is the base64 before its end.
		r(`(?m)()(?:^[A-Za-z0-9+/=]+[ \r]*\n|[A-Za-z0-9+/=]+\\n)*[A-Za-z0-9+/=]*-----END `+keyLabel+`()`, keyHint),
		r(`(?i)(authorization\\?["']?[ \t]*[:=][ \t]*\\?["']?(?:bearer|basic|token|digest|negotiate|apikey)[ \t]+)[^\s"'\\]+()`, "authorization"),
		r(`(://[^\s/:@"']*:)[^\s/"']+(@)`, "://"),
		r(`(?i)(`+name+`\\?["'][ \t]*(?::|=>?)[ \t]*)(?:`+jsonValue+`)()`, names...),
		r(`(?i)(`+name+`(?:=|[ \t]+=[ \t]*))`+value+`()`, names...),
		// In -p 'Password: ' the quote closes a prompt, and what follows it is not a value.
		r(`(?i)(`+name+`:[ \t]+)(?:"[^\s;)"](?:[^"\\\n]|\\.)*"?|'[^\s;)'][^'\n]*'?|[^\s"'\\]+)()`, names...),
		r(`(?i)((?:^|\s)--?`+name+`[ \t]+)(?:`+quoted+`|[^\s-]\S*)()`, names...),
		// Programs whose short flag is a password, and devices' configuration lines.
		r(`((?:\bsshpass +-p *|\b(?:mysql\w*|mariadb\S*) (?:[^\n|;&]* )?-p|\bcurl (?:[^\n|;&]* )?(?:-u|--user) +["']?[^\s:]+:))`+value+`()`, "sshpass", "mysql", "mariadb", "curl"),
		r(`(?im)((?:\busername \S+(?: privilege \d+)? |\benable |^ *)(?:password|secret)(?: \d)? |\bsnmp-server community |\b(?:pre-shared-key|key-string) )\S+( *$| [Rr][OoWw]\b)`, "pass", "secret", "snmp", "key"),
	}
})

// Text returns text with each credential replaced by [REDACTED].
func Text(text string) string {
	lower := strings.ToLower(text)
	for _, r := range rules() {
		if slices.ContainsFunc(r.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			text = r.pattern.ReplaceAllString(text, "${1}"+mark+"${2}")
		}
	}
	return text
}

// Variable returns the value of an environment variable, or [REDACTED] if its name is that of a credential.
func Variable(name, value string) string {
	if setting := name + "=x"; Text(setting) != setting {
		return mark
	}
	return Text(value)
}
