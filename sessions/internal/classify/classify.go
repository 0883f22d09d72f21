package classify

import (
	"regexp"
	"strings"

	"pty-mcp/sessions/internal/transport"
)

var commandPrompt = regexp.MustCompile(`(^|\D)[$#%>]$|^\.\.\.$`)

// Prompts remembers the prompts that a session has shown. The zero value is ready.
type Prompts struct{ last string }

// Learn is called with the verdict on which a wait ended, and before each input.
func (p *Prompts) Learn(_ Input, v Verdict) {
	if v.State == AtPrompt {
		p.last = v.Prompt
	}
}

// Classify is a pure function of its input.
func Classify(in Input) Verdict {
	line := strings.TrimSpace(in.Screen.Lines[in.Screen.CursorRow].Text)
	switch {
	case in.Screen.AltScreen:
		return Verdict{State: Fullscreen, Confidence: Likely, Painted: true}
	case in.Facts.Busy():
		return Verdict{State: Running}
	case in.Seen != nil && line != "" && line == in.Seen.last:
		return Verdict{State: AtPrompt, Prompt: line, Confidence: Known}
	case commandPrompt.MatchString(line):
		return Verdict{State: AtPrompt, Prompt: line, Confidence: Likely}
	case in.Facts.Activity == transport.Reading:
		return Verdict{State: InputPrompt, Prompt: line}
	case line == "":
		return Verdict{State: Running}
	}
	return Verdict{State: Unknown, Prompt: line}
}
