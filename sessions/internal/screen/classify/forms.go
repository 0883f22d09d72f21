package classify

import "strings"

// form is one shape that a line can have. Tables of forms are tried in order, and the first to match decides.
type form struct {
	name string
	// reason says why the shape means what its table says.
	reason string
	// example is a screen that ends in this form. The tests classify it.
	example string
	// kind is set for command prompts.
	kind Kind
	// shape matches the line. For a command prompt it matches the start, and its group, if it has one, is the prompt alone.
	shape pattern
}

type forms []form

// match returns the first form that a text has, or nil.
func (fs forms) match(text string) *form {
	for i := range fs {
		if fs[i].shape.matches(text) {
			return &fs[i]
		}
	}
	return nil
}

func (fs forms) matches(text string) bool { return fs.match(text) != nil }

// split reads a line as the first form of prompt that starts it, and what is typed there.
func (fs forms) split(text string) (Verdict, bool) {
	f := fs.match(text)
	if f == nil {
		return Verdict{}, false
	}
	m := f.shape().FindStringSubmatch(text)
	return atPrompt(f.kind, m[len(m)-1], text), true
}

// either returns an expression that matches any of the forms.
func (fs forms) either() string {
	all := make([]string, len(fs))
	for i, f := range fs {
		all[i] = "(?:" + f.shape().String() + ")"
	}
	return "(?:" + strings.Join(all, "|") + ")"
}

func atPrompt(kind Kind, prompt, line string) Verdict {
	return Verdict{State: AtPrompt, Confidence: Likely, Kind: kind, Prompt: prompt, Typed: strings.TrimSpace(line[len(prompt):])}
}
