package typist

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/text/lazyre"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/screen/menu"
	"pty-mcp/sessions/internal/stream"
)

var (
	lineBreak = lazyre.New(`\r\n?|\n`)
	// onlyEdits matches text, and the keys that every line editor takes without running anything: erasing, moving,
	// completing and recalling. Of the others, ctrl+o runs a shell's line, ctrl+z a router's, and ctrl+d passes it on.
	onlyEdits = lazyre.New(`^(?:[\PC\x01\x02\x05-\t\x0b\x0c\x0e\x10\x12\x14-\x17\x19\x7f]|\x1b(?:[\[O][\d;]*[A-DFHZ~]|[bdf.\x7f]|$))*$`)
)

// mayEnter reports whether keys could make a program take the line.
func mayEnter(keys stream.Keys, line keyboard.Line) bool {
	if keys.PasteStart != "" {
		return keys.Submits
	}
	finishesPrefix := line.WantsKeys && keys.Bytes == "\x05" // ctrl+x ctrl+e
	return keys.Submits || finishesPrefix || !onlyEdits.MatchString(keys.Bytes)
}

// propose says what keys would do, or nil if they always pass.
func (t *Typist) propose(keys stream.Keys, at stream.Situation) *gate.Proposal {
	text, enters := lineBreak().ReplaceAllString(keys.Text, "\n"), mayEnter(keys, t.Keyboard.Line())
	if entered := strings.LastIndexByte(text, '\n'); isRaw(keys) && entered >= 0 {
		text = text[:entered] // the rest of raw text stays on the line
	}
	first, later, _ := strings.Cut(text, "\n")
	switch {
	case at.State == classify.Exited:
		return nil
	case t.Keyboard.ReadsPassword(at) && !at.Facts.Busy() && !t.Link.Disconnected(), isLoginName(first, at):
		if later == "" {
			return nil
		}
		return &gate.Proposal{Subject: gate.Lines, Text: later, AfterLogin: true, Blind: isRaw(keys)}
	case at.State == classify.Pager:
		if isPagersOwn(text, at) {
			return nil
		}
		// The pager may take the first key and leave the rest to the prompt, or run it, as less does after !.
		return &gate.Proposal{Subject: gate.Lines, Text: text, Also: []string{string([]rune(text)[1:])}}
	}
	// Our shell's own list of completions is no other program, and Enter there may run the line.
	if !t.Stream.ShellReady() {
		if label := t.optionFor(text, enters, at); label != "" {
			return optionProposal(label)
		}
		if t.isFullScreen(at) {
			return &gate.Proposal{Subject: gate.Keys, Text: cmp.Or(t.judging.spelling, keys.Text, "enter")}
		}
	}
	collects := at.State == classify.AtPrompt || at.Facts.Canonical
	if collects && !enters {
		return nil
	}
	p := t.proposeLines(text, keys, at)
	switch {
	case strings.TrimSpace(p.Text+strings.Join(p.Also, "")) != "" || p.Unknown:
		return p
	case !collects && !keys.Submits:
		return &gate.Proposal{Subject: gate.Keys, Text: cmp.Or(t.judging.spelling, keys.Text)}
	}
	return nil
}

func isRaw(keys stream.Keys) bool { return keys.Text == keys.Bytes }

func isLoginName(text string, at stream.Situation) bool {
	return at.State == classify.InputPrompt && classify.AsksForUser(at.Prompt) && !strings.ContainsFunc(text, unicode.IsSpace)
}

func isPagersOwn(text string, at stream.Situation) bool {
	return !strings.Contains(text, "\n") && isOwnKey(text, at)
}

// isFullScreen leaves out a multiplexer, in whose pane a shell may be about to read the keys.
func (t *Typist) isFullScreen(at stream.Situation) bool {
	return at.State != classify.AtPrompt && (at.Painted || at.State == classify.Fullscreen) && !classify.InMultiplexer(t.Stream.Screen())
}

// proposeLines joins text with what stands on the line.
func (t *Typist) proposeLines(text string, keys stream.Keys, at stream.Situation) *gate.Proposal {
	p := &gate.Proposal{Subject: gate.Lines, Grammar: t.grammar(at)}
	var whole bool
	p.Before, whole = t.Keyboard.Unfinished(at)
	readings, sure := t.readLine(at)
	tabsAreText := keys.PasteStart != "" || at.Facts.Canonical || strings.Count(keys.Bytes, quoteNext+"\t") == strings.Count(text, "\t")
	hasKeys := strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && string(r) != quoteNext && (r != '\t' || !tabsAreText)
	})
	var lines []string
	for _, r := range readings {
		if line := edited(r.before+text) + r.after; !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if carried := t.Keyboard.Carried(at); carried != "" && (p.Grammar == gate.Shell || p.Grammar == gate.Fish) {
		lines = append(lines, carried+lines[0])
	}
	p.Blind = isRaw(keys) && strings.Contains(text, "\n")
	p.Text, p.Also, p.Unknown = lines[0], lines[1:], !sure || !whole || hasKeys
	return p
}

var escapeSequence = lazyre.New(`\x1b(?:[\[O][\d;]*)?.?`)

// edited guesses at what an editor makes of text with keys in it.
func edited(text string) string {
	var done, line []rune
	for _, r := range escapeSequence().ReplaceAllString(text, "") {
		switch {
		case r == '\n':
			done, line = append(append(done, line...), r), line[:0]
		case r == '\b' || r == '\x7f':
			line = line[:max(0, len(line)-1)]
		case string(r) == keyboard.EraseLine || string(r) == stream.Interrupt:
			line = line[:0]
		case r == '\t' || !unicode.IsControl(r):
			line = append(line, r)
		}
	}
	return string(append(done, line...))
}

func (t *Typist) grammar(at stream.Situation) gate.Grammar {
	kind := at.Kind
	if at.Is(classify.Running, classify.Unknown) || t.Stream.ShellReady() { // what is typed ahead falls to the last prompt's program
		kind = t.Stream.PromptKind()
	}
	switch {
	case kind == classify.REPL:
		return gate.REPL
	case kind != classify.Shell && !at.Own:
		return ""
	case t.Stream.InFish():
		return gate.Fish
	}
	return gate.Shell
}

func optionProposal(labels string) *gate.Proposal {
	return &gate.Proposal{Subject: gate.Lines, Text: labels}
}

// optionFor returns the label of the menu's option that keys would choose, or "".
func (t *Typist) optionFor(text string, enters bool, at stream.Situation) string {
	m := at.Menu(t.Stream.Screen())
	if m == nil {
		return ""
	}
	key := strings.TrimSpace(cmp.Or(t.Keyboard.Line().Text, t.Keyboard.LooseText()) + text)
	for _, o := range m.Options {
		if o.Key != "" && strings.EqualFold(o.Key, key) {
			return o.Label
		}
	}
	if !m.Typed && (enters && text == "" || text == " ") {
		return chosenIn(m)
	}
	return ""
}

var (
	takesOption  = lazyre.New(`(?i)^(ok|select|choose|continue|next)$`)
	leavesOption = lazyre.New(`(?i)^(cancel|back|go back|exit|quit|help|finish)$`)
)

// chosenIn returns the labels of what Enter would act on, each on a line.
func chosenIn(m *menu.Menu) string {
	var labels []string
	var button string
	if m.Focused >= 0 {
		button = m.Buttons[m.Focused]
	}
	for i, o := range m.Options {
		if (i == m.Selected || o.Checked != nil && *o.Checked) && !leavesOption.MatchString(button) {
			labels = append(labels, o.Label)
		}
	}
	if button != "" && (labels == nil || !takesOption.MatchString(button)) {
		labels = append(labels, button)
	}
	return strings.Join(labels, "\n")
}

func sameChoices(a, b *menu.Menu) bool {
	return a != nil && b != nil && chosenIn(a) == chosenIn(b) &&
		slices.EqualFunc(a.Options, b.Options, func(x, y menu.Option) bool { return x.Key == y.Key && x.Label == y.Label })
}
