package classify

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// promptSigns may take each other's place when a prompt changes its mode.
const promptSigns = "#>$%"

var (
	// leadingTags are environments and roles before a prompt's name.
	leadingTags = re(`^(?:\([^()]+\) ?|\{[^{}]+\} ?|` + role + `\b)+`)
	// changingPart is a mode in brackets, or a path that hangs on the name or stands after it.
	changingPart = re(` ?[*^]*` + tag + `|[:/>][\w~/.:>-]*\w| [~/]\S*`)
	// counter is a number that is no part of a word.
	counter = re(`\b\d+\b`)
	// address has numbers that name a host, and count nothing.
	address = re(`\.\d+\.\d|-\d+$`)
)

// untagged returns a prompt without the tags before its name. A name that is itself in brackets stays.
func untagged(prompt string) string {
	if rest := prompt[len(leadingTags().FindString(prompt)):]; hasLetter(rest) && !startsIn(rest, "[*^") || isWrapped(rest) || strings.Contains(rest, "@") {
		return rest
	}
	return prompt
}

// stem is the first word of a prompt, which stays when its mode, folder or counter changes.
func stem(prompt string) string {
	prompt = untagged(prompt)
	if startsIn(prompt, "~/") {
		return "/"
	}
	prompt = strings.TrimLeft(prompt, "[<(*~! ")
	if i := strings.IndexAny(prompt, " ()[]{}<:#>$%=/"); i >= 0 {
		prompt = prompt[:i]
	}
	if name := strings.TrimRightFunc(prompt, unicode.IsDigit); name == "" && prompt != "" {
		return "0"
	} else if strings.HasSuffix(name, ".") {
		return name
	}
	return prompt
}

// outline is all of a prompt that stays: its words, without modes, paths, the values of counters and the closing signs.
func outline(prompt string) string {
	prompt = strings.TrimLeft(untagged(prompt), "*! ")
	_, size := utf8.DecodeRuneInString(prompt) // a bracket at the start is around the name
	words := prompt[:size] + changingPart().ReplaceAllString(prompt[size:], "")
	words = strings.TrimRightFunc(words, isSign)
	if address.matches(words) {
		return words
	}
	return counter().ReplaceAllString(words, "0")
}

// closingSigns returns the signs that end a prompt, after its last word or bracket.
func closingSigns(prompt string) string {
	name := strings.TrimRightFunc(prompt, func(r rune) bool { return isSign(r) && !strings.ContainsRune(")]} ", r) })
	return prompt[len(name):]
}

// resembles reports whether a prompt is a learnt one in another mode. Output that starts with the host's name is not.
func (p *Prompts) resembles(found Verdict, spaced bool) bool {
	if !p.Any() {
		return false
	}
	now := learnt{text: found.Prompt, stem: stem(found.Prompt), outline: outline(found.Prompt), kind: found.Kind}
	return now.stem != "" && slices.ContainsFunc(p.learnt, func(l learnt) bool { return l.spaced == spaced && l.becomes(now) })
}

// becomes reports whether a change of mode could turn one prompt into another.
func (l learnt) becomes(now learnt) bool {
	// Devices cut long host names short to make room for the mode.
	const truncated = 8
	if isWrapped(l.text) || isWrapped(now.text) {
		// The mode is inside the brackets, after a hyphen.
		related := l.stem == now.stem || strings.HasPrefix(now.stem, l.stem+"-") && endsIn(now.text, "]") || strings.HasPrefix(l.stem, now.stem+"-")
		return isWrapped(l.text) && isWrapped(now.text) && related
	}
	was, is := closingSigns(l.text), closingSigns(now.text)
	sameSign := was == is
	// A folder may have any name, so the user and host must vouch for such a prompt, or else its form.
	if l.stem == now.stem && l.kind == now.kind {
		hasAccount := strings.Contains(l.stem, "@") && strongForms.matches(now.text)
		themed := startsIn(now.text, promptGlyphs) || sameSign && endsIn(is, promptGlyphs)
		if hasAccount || l.kind == Shell && (themed || sameSign && strongForms.matches(now.text)) {
			return true
		}
	}
	swapsSign := endsIn(was, promptSigns) && endsIn(is, promptSigns) && (len(is) == 1 || now.kind == REPL)
	if !sameSign && !swapsSign {
		return false
	}
	if l.outline == now.outline {
		return sameSign || hasLetter(l.outline) && (endsIn(is, "#>") || l.kind == now.kind)
	}
	return len(now.outline) >= truncated && strings.HasPrefix(l.outline, now.outline) && strings.Contains(now.text, "(")
}

func isWrapped(prompt string) bool { return prompt != "" && wrappedHost().FindString(prompt) == prompt }

// recognise makes a prompt Known if the session's earlier ones vouch for it.
func (v *view) recognise(found Verdict) Verdict {
	if found.Typed != "" || found.Confidence == Known || found.Prompt != v.text {
		return found
	}
	inPlace := !v.indented() || slices.ContainsFunc(v.Seen.all(), func(l learnt) bool { return l.indented })
	if found.Continuation && v.continuesInput(found) || !found.Continuation && inPlace && v.Seen.resembles(found, v.spaced()) {
		found.Confidence = Known
	}
	return found
}

// changedMode recognises a line that only a learnt prompt makes a prompt.
func (v *view) changedMode() (Verdict, bool) {
	if !v.Seen.Any() || v.indented() || !isShort(v.text) || !isSign(lastRune(v.text)) && !v.spaced() {
		return Verdict{}, false
	}
	now := learnt{text: v.text, stem: stem(v.text), outline: outline(v.text)}
	for _, l := range v.Seen.all() {
		if l.stem == now.stem && l.stem != "" && l.spaced == v.spaced() && l.kind != Shell && l.becomes(now) && !looseForms.matches(v.text) {
			return atPrompt(l.kind, v.text, v.text), true
		}
	}
	return Verdict{}, false
}
