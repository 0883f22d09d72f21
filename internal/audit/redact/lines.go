package redact

import (
	"strings"

	"pty-mcp/internal/text/lazyre"
)

var asksForPassword = lazyre.New(`(?i)(^|[\s;|&(])(sudo|su|doas|ssh[\w-]*|scp|sftp|ftp|telnet|login|en|enable|(?:ch|smb)?passwd|kinit|gpg|mysql|psql|read +-\w*s\w*)(\s|$)|getpass`)

var lineBreak = lazyre.New(`(?i)\r\n|[\r\n]|<(enter|cr|return|c-m|c-j)>`)

// Lines redacts the lines of one input by their place.
type Lines struct {
	// ofKeys holds the lines that belong to a private key, which no line shows by itself.
	ofKeys map[string]bool
	// suspect is how many more lone words may be passwords.
	suspect int
}

// NewLines prepares for the parts of an input.
func NewLines(input string) *Lines {
	l := &Lines{ofKeys: map[string]bool{}}
	if !strings.Contains(input, "PRIVATE KEY") {
		return l
	}
	input = lineBreak().ReplaceAllString(input, "\n")
	for _, pattern := range privateKeys() {
		for _, key := range pattern.FindAllString(input, -1) {
			for line := range strings.SplitSeq(key, "\n") {
				l.ofKeys[strings.TrimSpace(line)] = line != "" && !strings.Contains(line, "-----")
			}
		}
	}
	return l
}

// Next redacts the next part of the input. Its first line goes if it is hidden, which means typed at a password prompt,
// and is then returned too. So do lone words after a command that may ask for one, since they may be typed ahead of its prompt.
// If the part is blind, any later line may yet meet such a prompt unseen, so every lone word goes.
func (l *Lines) Next(part string, hidden, blind bool) (redacted, password string) {
	var out strings.Builder
	breaks := lineBreak().FindAllString(part, -1)
	for i, line := range lineBreak().Split(part, -1) {
		word := strings.TrimSpace(line)
		lone := word != "" && !strings.Contains(word, " ")
		switch {
		case i == 0 && hidden:
			password, line, l.suspect = line, mark, 2
		case i > 0 && i == len(breaks) && line == "": // the part ends with its line
		case l.ofKeys[word]:
			line = mark
		case lone && (l.suspect > 0 || blind && i > 0):
			line, l.suspect = mark, max(0, l.suspect-1)
		case asksForPassword().MatchString(line):
			l.suspect = 3 // passwd asks for the old one, the new one, and the new one again
		default:
			l.suspect = 0
		}
		out.WriteString(line)
		if i < len(breaks) {
			out.WriteString(breaks[i])
		}
	}
	return out.String(), password
}
