package classify

import (
	"slices"
	"strings"
)

const (
	maxLearnt       = 16
	maxLearntLength = 300
	// signLength is the most bytes of a prompt so short that output may end in it by chance.
	signLength = 2
)

// Prompts remembers the prompts that a session has shown. The zero value is ready.
type Prompts struct {
	learnt []learnt // the latest first
}

type learnt struct {
	text, stem, outline         string
	kind                        Kind
	spaced, indented, hasHeader bool
}

// Learn is called with the screen and the verdict at which a line is entered, and with a session's first prompt.
// An Unknown line counts as a prompt if it could be one. Learning a screen twice changes nothing.
func (p *Prompts) Learn(in Input, verdict Verdict) {
	prompt := verdict.Prompt
	if prompt == "" || len(prompt) > maxLearntLength || verdict.Continuation {
		return
	}
	v := newView(in)
	l := learnt{text: strings.Clone(prompt), kind: verdict.Kind, spaced: v.spaced(), hasHeader: verdict.Above > 0}
	switch {
	case verdict.State == Unknown && !verdict.Painted && prompt == v.text && v.couldBePrompt():
		if isWrapped(prompt) {
			l.kind = Device
		}
	case verdict.State != AtPrompt, verdict.Typed != "" && verdict.Confidence == Weak:
		return
	case verdict.Buried:
		y := int(verdict.Line - in.Screen.Scrolled)
		_, rest, _ := strings.Cut(v.row(y), prompt)
		l.spaced = startsIn(rest, " ") || rest == "" && v.spacedInStream(prompt)
		v = v.rewound(prompt, y, l.spaced)
	case verdict.Typed != "":
		l.spaced = strings.HasPrefix(v.text, prompt+" ")
	}
	l.indented = v.indented() && strings.HasPrefix(v.text, prompt)
	l.stem, l.outline = stem(l.text), outline(l.text)
	p.learnt = slices.DeleteFunc(p.learnt, func(old learnt) bool { return old.text == prompt })
	p.learnt = slices.Insert(p.learnt, 0, l)
	p.learnt = p.learnt[:min(len(p.learnt), maxLearnt)]
}

// couldBePrompt reports whether a line is short, ends in a sign or a space, and asks nothing.
func (v *view) couldBePrompt() bool {
	lower := strings.ToLower(v.text)
	endsOpen := v.spaced() || isSign(lastRune(v.text)) && !endsIn(v.text, ".,")
	asks := endsIn(v.text, ":：?？؟") || instructs(lower) || secretWords.in(lower) || asksYesNo(lower)
	return isShort(v.text) && endsOpen && !asks && v.after == "" && !IsLog(v.before)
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

// spacedAfter reports whether a space is due after a prompt: as after the learnt one that it is like, or else as after most.
func (p *Prompts) spacedAfter(prompt string) bool {
	s := stem(prompt)
	for _, l := range p.all() {
		if l.stem == s {
			return l.spaced
		}
	}
	return !endsIn(prompt, ":") && !wrappedHost.matches(prompt)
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

// recall finds a learnt prompt just before the cursor. It is Known if it has the line to itself, as it had before.
func (v *view) recall() (Verdict, bool) {
	best := Verdict{}
	for _, l := range v.Seen.all() {
		lead, ok := strings.CutSuffix(v.text, l.text)
		if !ok || l.spaced != v.spaced() || len(l.text) <= len(best.Prompt) || l.text == ">" || lead != "" && !v.mayFollow(l, lead) {
			continue
		}
		best = atPrompt(l.kind, l.text, l.text)
		switch {
		case lead == "":
			if l.indented || !v.indented() {
				best.Confidence = Known
			}
		case l.kind == Device || endsIn(lead, ` "'=`): // a device starts a new line, and output that quotes a prompt sets it off
			best.Confidence = Weak
		case l.kind == Shell && l.spaced && strings.Contains(l.text, "@"): // too particular for output to run into by chance
			best.Confidence = Known
		}
	}
	return best, best.Prompt != ""
}

// mayFollow reports whether what leads up to a learnt prompt may be output that lacked a newline.
// It may instead belong to a longer prompt, or be a command that mentions one.
func (v *view) mayFollow(l learnt, lead string) bool {
	if len(l.text) <= signLength || !hasLetter(l.text) && l.kind != REPL || endsIn(lead, "-@") || leadingTags().FindString(lead) == lead {
		return false
	}
	if strings.TrimSpace(lead) == l.text {
		return true
	}
	_, typed := v.Seen.startOf(v.text)
	longerName := l.kind == Device && (strongForms.matches(v.text) || !strings.Contains(lead, " ") && looseForms.matches(v.text))
	return !typed && !longerName
}

// recallSign finds the latest prompt, if that is a mere sign, at the cursor.
func (v *view) recallSign() (Verdict, bool) {
	all := v.Seen.all()
	if len(all) == 0 || hasLetter(all[0].text) || all[0].spaced != v.spaced() || !strings.HasSuffix(v.text, all[0].text) {
		return Verdict{}, false
	}
	found := atPrompt(all[0].kind, all[0].text, all[0].text)
	if v.text == found.Prompt {
		if all[0].indented || !v.indented() {
			found.Confidence = Known
		}
		return found, true
	}
	// After text, only the line's history tells output from a prompt that was just set.
	command, _ := v.lineAbove(v.top)
	return found, v.spaced() && !strings.Contains(command, "PS1") && !strings.Contains(command, "ssh ") && !strings.HasSuffix(v.text, " "+found.Prompt) &&
		(found.Prompt != ">" || v.Screen.BracketedPaste)
}
