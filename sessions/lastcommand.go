package sessions

import (
	"strings"

	"pty-mcp/internal/audit/redact"
	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/stream"
)

const (
	// More of a command is kept than is shown, since redaction may need what follows a credential to know it.
	maxKeptCommand  = 4096
	maxShownCommand = 200
)

// LastCommand returns the line that was last entered at a command prompt, redacted as in the audit trail.
// Of several lines it gives the first and an ellipsis, since a later one may have answered a password prompt.
func (s *Session) LastCommand() string {
	s.monitor.Lock()
	command := s.audience.lastCommand
	s.monitor.Unlock()
	return runes.First(redact.Text(command), maxShownCommand)
}

// noteCommand remembers the line that an input is about to enter, if that is a command.
func (s *Session) noteCommand(in Input, at stream.Situation) {
	added, rest, enters := firstLineOf(in)
	if !enters || at.State != AtPrompt || s.keyboard.ReadsPassword(at) {
		return
	}
	before, after := s.keyboard.Pending(at)
	if typed := s.keyboard.Line(); typed.Text != "" && typed.Leftover == keyboard.NoLeftover { // its echo may be on its way
		before, after = typed.Text, ""
	}
	line := strings.TrimSpace(before + runes.First(added, maxKeptCommand) + after)
	if line == "" {
		return
	}
	if strings.TrimSpace(rest) != "" {
		line += " …"
	}
	s.audience.lastCommand = line
}

// firstLineOf splits an input at its first Enter, and reports whether it has one.
func firstLineOf(in Input) (line, rest string, enters bool) {
	switch in.Kind {
	case Key:
		return "", "", strings.EqualFold(in.Text, "enter")
	case Keys:
		if i := firstEnter(in.Text); i != nil {
			return in.Text[:i[0]], in.Text[i[1]:], true
		}
	case Text:
		if i := strings.IndexAny(in.Text, "\r\n"); i >= 0 {
			return in.Text[:i], in.Text[i:], true
		}
		return in.Text, "", !in.Raw
	}
	return "", "", false
}
