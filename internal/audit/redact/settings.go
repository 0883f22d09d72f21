package redact

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// nameKind says how sure a setting's name makes it that the value is a credential.
type nameKind int

const (
	ordinary  nameKind = iota
	doubtful           // key, auth: only a value that mixes letters and digits
	keyName            // STRIPE_KEY: any value but a file's name
	sensitive          // DB_PASSWORD: any value
)

// maxName bounds how much of a name, or of a doubtful value, is looked at.
const maxName = 128

var (
	// secretEndings count even when joined to another word, as in PGPASSWORD.
	secretEndings = strings.Fields(`password passwd passphrase secret token credential credentials apikey authkey accesskey secretkey
		privatekey presharedkey requirepass masterauth storepass keypass sshpass dbpass rootpw bindpw`)
	// secretWords need another word beside them, since PWD is a directory and PASS a test's result.
	secretWords = setOf("pass pwd pw psk pat salt pepper")
	// harmlessKeys are the words before "key" that make it an index, a public key or a key on the keyboard.
	harmlessKeys = setOf(`primary foreign unique sort partition hash range cache index row object s3 routing idempotency lookup group
		topology label tag project public pub publishable host recv trusted bind hot prefix escape meta map search order dedup`)
	// sameSecret words may follow without changing what the value is: SECRET_KEY_BASE, API_TOKEN_PROD.
	sameSecret = setOf("id value hash base data string base64 b64 hex prod production staging dev test live old new confirmation")
	// aboutSecret words make the setting describe a credential instead: PASSWORD_FILE, token_type.
	aboutSecret = setOf(`file path dir url uri endpoint name names type ttl length len size count limit expiry expires age policy
		ref stdin env fd helper command cmd provider method mode sock format algorithm exchange fingerprint version arn header prompt`)
	// switches begin the name of a flag that takes no value: --no-password, --ask-become-pass.
	switches = setOf("no ask with prompt show list")
	// notValues turn a setting on or off, or are the syntax around it.
	notValues = setOf("true false yes no null none nil on off = { [ | > |- >-")
)

func isAlphanumeric(c byte) bool { return isDigit(c) || isLower(c) || isUpper(c) }
func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isLower(c byte) bool        { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool        { return 'A' <= c && c <= 'Z' }
func isNameByte(c byte) bool     { return isAlphanumeric(c) || c == '_' || c == '-' || c == '.' }
func isNumber(word string) bool  { return word != "" && strings.Trim(word, "0123456789") == "" }

// nameBefore returns the name at the end of text.
func nameBefore(text string) string {
	start := len(text)
	for start > 0 && len(text)-start < maxName && isNameByte(text[start-1]) {
		start--
	}
	return text[start:]
}

// nameParts splits DB_PASSWORD, x-api-key or clientSecret2 into words in lower case, without their numbers.
func nameParts(name string) (parts []string) {
	start := 0
	for i := 0; i <= len(name); i++ {
		separator := i == len(name) || !isAlphanumeric(name[i])
		if !separator && (i == 0 || !isLower(name[i-1]) || !isUpper(name[i])) {
			continue
		}
		part := strings.ToLower(name[start:i])
		if !harmlessKeys[part] && !sameSecret[part] {
			part = strings.TrimRight(part, "0123456789")
		}
		if part != "" {
			parts = append(parts, part)
		}
		if start = i; separator {
			start++
		}
	}
	return parts
}

// classify goes by the name's last word that speaks of a credential, and by the words after that.
func classify(name string) nameKind {
	parts := nameParts(name)
	if len(parts) == 0 || strings.HasPrefix(name, "-") && switches[parts[0]] {
		return ordinary
	}
	most := sensitive
	for i, part := range slices.Backward(parts) {
		switch {
		case slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(part, ending) }):
			return most
		case secretWords[part] && (i > 0 || name != "PWD" && part != "pat" && part != "salt"):
			return most
		case part == "key" && i > 0 && (harmlessKeys[parts[i-1]] || parts[len(parts)-1] == "id" && parts[i-1] != "access"):
			return ordinary
		case part == "key" && (i > 0 || name == "KEY"):
			return min(most, keyName)
		case part == "auth" && i > 0 && i == len(parts)-1 && name == strings.ToUpper(name):
			return keyName
		case (part == "key" || part == "auth") && most == sensitive:
			return doubtful
		case aboutSecret[part]:
			return ordinary
		case !sameSecret[part]:
			most = doubtful
		}
	}
	return ordinary
}

var keyFileExtensions = setOf(".pem .key .crt .pub .gpg .asc .p12 .jks .json .yml .yaml .txt")

// isFileName doesn't take every leading slash for a path, since base64 may begin with one.
func isFileName(value string) bool {
	first, _, hasSlash := strings.Cut(strings.TrimPrefix(value, "/"), "/")
	isRooted := strings.HasPrefix(value, "/") && first == strings.ToLower(first)
	return hasSlash && (isRooted || first == "~" || first == "." || first == ".." || isReference(first)) || keyFileExtensions[path.Ext(value)]
}

// firstWord returns enough of a value to judge it by, so that a long one is read only if it is then skipped.
func firstWord(text string) string {
	text = text[:min(len(text), maxName)]
	if unquoted := strings.TrimLeft(text, `"'\`); len(unquoted) < len(text) {
		if strings.HasPrefix(text, `""`) || strings.HasPrefix(text, "''") {
			return ""
		}
		end := strings.IndexAny(unquoted, "\"'\r\n")
		if end < 0 {
			return unquoted
		}
		return unquoted[:end]
	}
	if end := strings.IndexAny(text, " \t\r\n"); end >= 0 {
		return text[:end]
	}
	return text
}

// isSecret judges a value, which may be in quotes, by its setting's kind.
func isSecret(kind nameKind, value string) bool {
	value = strings.Trim(value[:min(len(value), maxName)], `"'\`)
	switch {
	case kind == ordinary || value == "" || notValues[strings.ToLower(strings.TrimRight(value, ",;)}"))]:
		return false
	case kind == sensitive:
		return true
	case isFileName(value):
		return false
	}
	return kind == keyName || len(value) >= 8 && strings.ContainsAny(value, "0123456789") && !strings.ContainsAny(value, " .:") &&
		strings.ContainsFunc(value, unicode.IsLetter)
}

// valueForms match a setting's value at the start of a text.
type valueForms struct{ shell, query, json, yaml, yamlLine, nextField *regexp.Regexp }

var values = sync.OnceValue(func() valueForms {
	return valueForms{
		// It runs to white space, or to the quote that encloses the whole setting.
		shell: regexp.MustCompile(`^(?:` + quoted + `|(?:\\.|["']\w|[^\s"'\\])+)`),
		query: regexp.MustCompile(`^(?:` + quoted + `|[^\s"'\\&]+)`),
		// It stops where JSON does, so that the fields after it stay readable.
		json: regexp.MustCompile(`^(?:` + quoted + `|[^\s,}\]]+)`),
		// In -p 'Password: ' the quote closes a prompt, and what follows it is not a value.
		yaml: regexp.MustCompile(`^(?:"[^\s;)"](?:[^"\\\n]|\\.)*"?|'[^\s;)'][^'\n]*'?|[^\s"'\\]+)`),
		// On a line of its own it may have spaces, and runs to a comment.
		yamlLine: regexp.MustCompile(`^(?:` + quoted + `|\S+(?: +[^\s#]\S*)*)`),
		// This is where a connection string goes on.
		nextField: regexp.MustCompile(`^;(?:[A-Za-z][A-Za-z ]{2,30}=|$)`),
	}
})

// settings hides the values in NAME=value, "name": value, name: value and their like.
func (s *scan) settings() {
	for i := 0; i < len(s.text); i++ {
		if c := s.text[i]; c == '=' || c == ':' {
			i = max(i, s.setting(i)-1)
		}
	}
}

// setting looks at the = or : at an offset. It returns where the value ends, if it hid one.
func (s *scan) setting(at int) (end int) {
	before := strings.TrimRight(s.text[:at], " \t")
	unquoted := strings.TrimRight(before, `"'\]`)
	name := nameBefore(unquoted)
	kind := classify(name)
	if kind == ordinary {
		return 0
	}
	lead := unquoted[:len(unquoted)-len(name)]
	rest := s.text[at+1:]
	spaced, inQuotes := len(before) < at, len(unquoted) < len(before)
	if spaced || inQuotes {
		rest = strings.TrimPrefix(rest, ">")
	}
	if spaced || inQuotes || s.text[at] == ':' {
		rest = strings.TrimLeft(rest, " \t")
	}
	form := values().shell
	switch {
	case inQuotes && !strings.HasSuffix(lead, `"`) && !strings.HasSuffix(lead, "'"): // the quote closes more than the name
		return 0
	case spaced && strings.HasPrefix(rest, "="): // a comparison
		return 0
	case strings.HasPrefix(strings.ToUpper(rest[:min(len(rest), 10)]), "PASSWORD('"): // SQL's function, whose argument a pattern hides
		return 0
	case inQuotes:
		form = values().json
	case s.text[at] == ':':
		joined := len(rest) == len(s.text)-at-1
		isHeader := strings.Contains(name, "-") && (strings.HasSuffix(lead, `"`) || strings.HasSuffix(lead, "'"))
		isReport := name == "PASS" || name == "passwd" // a test's result, or that program's message
		if joined && !isHeader || isReport {
			return 0
		}
		form = values().yaml
		if indent := strings.TrimRight(lead, " -"); kind == sensitive && isLower(name[0]) && (indent == "" || strings.HasSuffix(indent, "\n")) {
			form = values().yamlLine
		}
	case strings.HasSuffix(lead, "?") || strings.HasSuffix(lead, "&"):
		form = values().query
	}
	if !isSecret(kind, firstWord(rest)) {
		return 0
	}
	value, start := form.FindString(rest), len(s.text)-len(rest)
	end = start + len(value)
	if value == "" || strings.ContainsAny(value[:1], `"'\`) {
		s.hide(start, end)
		return end
	}
	// What follows a connection string's field stays, if the rest holds no credential of its own.
	if i := strings.IndexByte(value, ';'); i > 0 && values().nextField.MatchString(rest[i:min(len(rest), i+40)]) && !namesSecret(value[i:]) {
		value = value[:i]
	}
	s.hide(start, start+len(value))
	return end
}

// namesSecret reports whether any field of a connection string is named like a credential.
func namesSecret(fields string) bool {
	for field := range strings.SplitSeq(fields, "=") {
		if classify(nameBefore(field)) != ordinary {
			return true
		}
	}
	return false
}
