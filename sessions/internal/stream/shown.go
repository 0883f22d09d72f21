package stream

import (
	"slices"
	"strings"

	"pty-mcp/sessions/internal/screen/classify"
)

const maxShown = 32

// shownPrompts holds the prompts and questions at which a wait has ended or keys were typed, the latest last.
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

// ShownPrompts returns the latest prompts and questions that the terminal has shown, with the one that it shows now.
func (s *Stream) ShownPrompts(at Situation) []string {
	s.shown.add(at)
	return slices.Clone(s.shown)
}
