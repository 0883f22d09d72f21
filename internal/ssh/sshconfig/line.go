package sshconfig

import (
	"errors"
	"fmt"
	"strings"
)

// A line is one directive.
type line struct {
	path   string
	number int
	// key is in lower case, under its current name. rest is all that follows it, which args splits up.
	key, rest string
	args      []string
}

// wrap adds the file and line number to an error.
func (l *line) wrap(err error) error { return fmt.Errorf("%s line %d: %w", l.path, l.number, err) }

var renamed = map[string]string{
	"challengeresponseauthentication": "kbdinteractiveauthentication",
	"pubkeyacceptedkeytypes":          "pubkeyacceptedalgorithms",
	"skeyauthentication":              "kbdinteractiveauthentication",
	"tisauthentication":               "kbdinteractiveauthentication",
	"dsaauthentication":               "pubkeyauthentication",
	"rsaminsize":                      "requiredrsasize",
	"identityfile2":                   "identityfile",
}

// parse fills the line in from text. It leaves key empty for a blank line or a comment.
func (l *line) parse(text string) (err error) {
	text = strings.Trim(text, " \t\r\f")
	if text == "" || text[0] == '#' {
		return nil
	}
	if strings.ContainsRune(text, 0) {
		return errors.New("NUL byte; save the file as UTF-8")
	}
	end := strings.IndexAny(text, " \t=")
	if end <= 0 {
		return fmt.Errorf("%.80q needs a keyword and a value", text)
	}
	l.key = strings.ToLower(strings.Trim(text[:end], `"`))
	if name, ok := renamed[l.key]; ok {
		l.key = name
	}
	l.rest = strings.TrimLeft(text[end:], " \t=")
	if l.args, err = splitArgs(l.rest); err != nil {
		return err
	}
	if l.key == "" || len(l.args) == 0 || l.args[0] == "" {
		return fmt.Errorf("%.80q needs a keyword and a value", text[:end])
	}
	return nil
}

// splitArgs follows OpenSSH: either quote groups, and # starts a comment only at the start of a word.
func splitArgs(s string) ([]string, error) {
	var args []string
	for {
		if s = strings.TrimLeft(s, " \t"); s == "" || s[0] == '#' {
			return args, nil
		}
		var word []byte
		var quote byte
		for ; s != "" && (quote != 0 || s[0] != ' ' && s[0] != '\t'); s = s[1:] {
			switch c := s[0]; {
			case c == '\\' && len(s) > 1 && (strings.ContainsAny(s[1:2], `'"\`) || quote == 0 && s[1] == ' '):
				s = s[1:]
				word = append(word, s[0])
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			case quote != 0 && c == quote:
				quote = 0
			default:
				word = append(word, c)
			}
		}
		if quote != 0 {
			return nil, errors.New("unclosed quote")
		}
		args = append(args, string(word))
	}
}
