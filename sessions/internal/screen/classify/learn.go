package classify

import (
	"slices"
	"strings"
	"unicode"
)

const (
	maxLearnt       = 16
	maxLearntLength = 300
	// returnsToLearn is how often an unrecognised line must come back before it counts as a prompt.
	returnsToLearn = 3
	// signLength is the most bytes of a prompt so short that output may end in it by chance.
	signLength = 2
)

// Prompts remembers the prompts that a session has shown. The zero value is ready.
type Prompts struct {
	learnt []learnt // the latest first
	// candidate is the unrecognised line on which the last few waits ended, and place its line in the whole output.
	candidate string
	place     int64
	returns   int
}

type learnt struct {
	text, stem        string
	kind              Kind
	spaced, hasHeader bool
}

// Learn is called with the verdict on which a wait ended. Learning a screen twice changes nothing.
func (p *Prompts) Learn(in Input, verdict Verdict) {
	if verdict.Prompt == "" || len(verdict.Prompt) > maxLearntLength {
		return
	}
	v := newView(in)
	switch verdict.State {
	case AtPrompt:
		p.candidate = ""
		if verdict.Typed == "" && !verdict.Buried && !verdict.Continuation {
			p.add(verdict, v.spaced())
		}
	case Unknown, InputPrompt:
		_, asks := v.question()
		if asks || verdict.Painted || verdict.Prompt != v.text || in.Facts.Canonical && isShell(in.Facts.Foreground) {
			return
		}
		place := in.Screen.Scrolled + int64(v.top)
		if v.text != p.candidate {
			p.candidate, p.returns = v.text, 1
		} else if place != p.place {
			p.returns++
		}
		if p.place = place; p.returns >= returnsToLearn {
			p.add(verdict, v.spaced())
		}
	}
}

func (p *Prompts) add(v Verdict, spaced bool) {
	p.learnt = slices.DeleteFunc(p.learnt, func(l learnt) bool { return l.text == v.Prompt })
	text := strings.Clone(v.Prompt)
	p.learnt = slices.Insert(p.learnt, 0, learnt{text, stem(text), v.Kind, spaced, v.Above > 0})
	p.learnt = p.learnt[:min(len(p.learnt), maxLearnt)]
}

// Any reports whether a prompt has been learnt.
func (p *Prompts) Any() bool { return len(p.all()) > 0 }

func (p *Prompts) all() []learnt {
	if p == nil {
		return nil
	}
	return p.learnt
}

func (p *Prompts) lastKind() Kind {
	if all := p.all(); len(all) > 0 {
		return all[0].kind
	}
	return Generic
}

func (p *Prompts) hadHeader(prompt string) bool {
	return slices.ContainsFunc(p.all(), func(l learnt) bool { return l.text == prompt && l.hasHeader })
}

var leadingEnvironment = re(`^(?:\([^()]+\) ?)+`)

// stem is the part of a prompt that stays when its mode, folder or counter changes.
func stem(prompt string) string {
	if rest := prompt[len(leadingEnvironment().FindString(prompt)):]; hasLetter(rest) {
		prompt = rest
	}
	if startsIn(prompt, "~/") {
		return "/"
	}
	prompt = strings.TrimLeft(prompt, "[<(*~! ")
	if i := strings.IndexAny(prompt, " ()[]:#>$%=/"); i >= 0 {
		prompt = prompt[:i]
	}
	if name := strings.TrimRightFunc(prompt, unicode.IsDigit); name == "" && prompt != "" {
		return "0"
	} else if strings.HasSuffix(name, ".") {
		return name
	}
	return prompt
}

// resembles reports whether a prompt is a learnt one in another shape.
func (p *Prompts) resembles(prompt string) bool {
	// Devices cut long host names short to make room for the mode.
	const truncated = 8
	if len(p.all()) == 0 {
		return false
	}
	s := stem(prompt)
	return s != "" && slices.ContainsFunc(p.learnt, func(l learnt) bool {
		return l.stem == s || len(s) >= truncated && strings.HasPrefix(l.stem, s) || l.stem != "" && strings.HasPrefix(s, l.stem+"-")
	})
}

// startOf splits a line that starts with a learnt prompt.
func (p *Prompts) startOf(text string) (Verdict, bool) {
	for _, l := range p.all() {
		// A bare > is as often a picker's or a continuation.
		if rest, ok := strings.CutPrefix(text, l.text); ok && l.text != ">" && (rest == "" || startsIn(rest, " ") || !l.spaced && hasLetter(l.text)) {
			return atPrompt(l.kind, l.text, text), true
		}
	}
	return Verdict{}, false
}

// recall finds a learnt prompt just before the cursor, perhaps after output that lacked a newline.
func (v *view) recall() (Verdict, bool) {
	best := Verdict{}
	for _, l := range v.Seen.all() {
		lead, ok := strings.CutSuffix(v.text, l.text)
		if !ok || l.spaced != v.spaced() || len(l.text) <= len(best.Prompt) || l.text == ">" {
			continue
		}
		if lead != "" {
			// The lead may belong to a longer prompt, or the whole be a command that mentions one.
			_, typed := v.Seen.startOf(v.text)
			if len(l.text) <= signLength || !hasLetter(l.text) && l.kind != REPL || typed && strings.TrimSpace(lead) != l.text ||
				endsIn(lead, "-@") || leadingEnvironment().FindString(lead) == lead {
				continue
			}
		}
		best = atPrompt(l.kind, l.text, l.text)
		best.Confidence = Known
	}
	return best, best.Prompt != ""
}

// recallSign finds the latest prompt, if that is a mere sign, at the cursor.
func (v *view) recallSign() (Verdict, bool) {
	all := v.Seen.all()
	if len(all) == 0 || hasLetter(all[0].text) || all[0].spaced != v.spaced() || !strings.HasSuffix(v.text, all[0].text) {
		return Verdict{}, false
	}
	found := atPrompt(all[0].kind, all[0].text, all[0].text)
	if v.text == found.Prompt {
		found.Confidence = Known
		return found, true
	}
	// After text, only the line's history tells output from a prompt that was just set.
	command, _ := v.lineAbove(v.top)
	return found, v.spaced() && !strings.Contains(command, "PS1") && !strings.Contains(command, "ssh ") && !strings.HasSuffix(v.text, " "+found.Prompt) &&
		(found.Prompt != ">" || v.Screen.BracketedPaste)
}
