package stream

import (
	"slices"
	"strings"
	"time"

	"pty-mcp/sessions/internal/screen/classify"
)

const (
	maxShown = 32
	// oddPromptStands is how long a line of no known form must have stood, so that it was not output that was typed into.
	oddPromptStands = 2 * time.Second
)

// shownPrompts holds prompts and questions, the latest last.
type shownPrompts []string

func (p *shownPrompts) add(at Situation) {
	if at.State != classify.AtPrompt && !at.Asks() || at.Prompt == "" || len(at.Prompt) > MaxPrompt {
		return
	}
	if i := slices.Index(*p, at.Prompt); i >= 0 {
		known := (*p)[i]
		*p = append(slices.Delete(*p, i, i+1), known)
		return
	}
	*p = append(slices.Delete(*p, 0, max(0, len(*p)+1-maxShown)), strings.Clone(at.Prompt))
}

// has allows for a counter or a clock in the prompt.
func (p shownPrompts) has(prompt string) bool {
	return slices.ContainsFunc(p, func(shown string) bool { return sameButForNumbers(shown, prompt) })
}

func sameButForNumbers(a, b string) bool {
	const digits = "0123456789"
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, digits), strings.TrimLeft(b, digits)
		switch {
		case restA != a && restB != b:
			a, b = restA, restB
		case a[0] == b[0]:
			a, b = a[1:], b[1:]
		default:
			return false
		}
	}
	return a == b
}

// noteAnswered learns from keys being typed at a prompt, which shows that the agent takes it for one too.
func (s *Stream) noteAnswered(k Keys, at Situation, now time.Time) {
	s.shown.add(at)
	s.log.noteInput(k, at, s.term)
	if at.Own || k.Bytes == Interrupt {
		return
	}
	s.answered.add(at)
	stood := s.last.Settled || s.Quiet(now) >= oddPromptStands
	if at.State == classify.AtPrompt || at.State == classify.Unknown && k.Submits && k.Text != "" && stood {
		s.prompts.Learn(s.classifierInput(at.Facts), at.Verdict)
	}
}

// Familiar reports whether keys have been typed at this prompt or question before.
func (s *Stream) Familiar(at Situation) bool { return at.Prompt != "" && s.answered.has(at.Prompt) }

// PromptKnown reports whether the session has a command prompt that it would recognise.
func (s *Stream) PromptKnown() bool { return s.prompts.Any() || s.shell.own.sequence > 0 }

// ShownPrompts returns the latest prompts and questions that the terminal has shown, with the one that it shows now.
func (s *Stream) ShownPrompts(at Situation) []string {
	s.shown.add(at)
	return slices.Clone(s.shown)
}
