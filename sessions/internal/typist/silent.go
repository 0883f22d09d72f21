package typist

import (
	"strings"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
)

// A far end that is silent after a line may be reading the next without a prompt, or be busy and about to drop it, or to
// ask a question that it would answer. Silence can't tell these apart, so the line or its output must say that it reads.

// An invitation is looked for in this much of the end of a line's output.
const (
	invitationLines = 3
	invitationBytes = 1000
)

var (
	// invitation asks for text and says how to end it.
	invitation = lazyre.New(`(?is)\b(enter|type|paste|input)\b.*\b(end|ends|ending|ended|finish\w*|terminat\w+|when done)\b`)
	// namedEnd is the way that an invitation gives.
	namedEnd = lazyre.New(`(?i)['"]([^'"\s]{1,16})['"]|\b(?:word|character) (\S{1,16})|\b(eof)\b|\b(blank|empty) line|\^d\b|\b(?:ctrl|control).d\b`)
	// bannerCommand opens text that runs up to its delimiter, on a great many network devices.
	bannerCommand = lazyre.New(`^\s*(?:banner|header) +[\w-]+(?: +information)?(?: +(\^C|[^\w\s])(.*))?$`)
	// stdinReader is a Unix command that is given no file, so that it reads the terminal.
	stdinReader = lazyre.New(`^\s*(?:(?:cat|head|tail|sort|uniq|wc|base64|bc|dc|\w+sum)(?: +(?:-\S*|\d+))* *(?:$|[>|;&])|(?:tee|tr|ed|while +read) [^<]*$)`)
	// readCommand is the shell's way to read one line.
	readCommand = lazyre.New(`^\s*(?:IFS=\S* +)?read\b[^<]*$`)
)

// silentReader is a far program that takes lines without prompting for them.
type silentReader struct {
	// ends holds the lines after which it may stop, and delimiter a text that ends it anywhere in a line.
	ends      []string
	delimiter string
	oneLine   bool
}

// silentReaderAfter returns the reader that a line has started since it was typed, or nil.
func (t *Typist) silentReaderAfter(typed *stream.Input, line string, kind classify.Kind) *silentReader {
	return findSilentReader(line, kind, t.Stream.Tail(typed.Offset, invitationLines, invitationBytes))
}

// findSilentReader returns the reader that a line has started, or nil. output is the end of what that printed.
func findSilentReader(line string, kind classify.Kind, output string) *silentReader {
	var r silentReader
	banner := bannerCommand().FindStringSubmatch(line)
	ends := namedEnd().FindAllStringSubmatch(output, -1)
	switch {
	case banner != nil && kind != classify.Shell && (banner[1] == "" || !strings.Contains(banner[2], banner[1])):
		r.delimiter = banner[1]
	case ends != nil && invitation.MatchString(output):
	case kind != classify.REPL && readCommand.MatchString(line):
		r.oneLine = true
	case kind == classify.REPL || !stdinReader.MatchString(line):
		return nil
	}
	for _, end := range ends {
		switch word := strings.TrimRight(end[1]+end[2]+end[3], "."); {
		case end[4] != "":
			r.ends = append(r.ends, "")
		case word != "":
			r.ends = append(r.ends, strings.Trim(word, `'"`))
		case end[1] != "":
			r.ends = append(r.ends, end[1])
		}
	}
	return &r
}

// endsAt reports whether the reader may be done after a line, so that the next must wait for a prompt.
func (r *silentReader) endsAt(line string) bool {
	line = strings.TrimSpace(line)
	for _, end := range r.ends {
		if strings.EqualFold(line, end) {
			return true
		}
	}
	return r.oneLine || r.delimiter != "" && strings.Contains(line, r.delimiter) || strings.HasSuffix(line, "\x04")
}
