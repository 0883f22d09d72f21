package classify

import (
	"strings"

	"pty-mcp/sessions/internal/screen/menu"
)

// menu recognises a list of choices among ordinary lines.
func (v *view) menu() (Verdict, bool) {
	m := menu.Read(v.Screen)
	if m != nil && m.Typed && v.text != "" && v.after == "" && !v.asksForChoice() {
		return Verdict{}, false
	}
	return offered(m)
}

var (
	// listItem starts a line of a numbered list.
	listItem = re(`^\d+[.:)](?: |$)`)
	// timeOfDay has a colon that asks nothing.
	timeOfDay = re(`\b\d\d:(?:\d|$)`)
)

// asksForChoice reports whether the line under a list could be its question, and not more output or a later question.
func (v *view) asksForChoice() bool {
	const longestAnswer = 3
	if above := v.justAbove(); above != v.text && endsIn(above, ":") && withDefault.matches(above) && withDefault.matches(v.text) {
		return false
	}
	if listItem.matches(v.text) || startsIn(v.text, "|") || timeOfDay.matches(v.text) {
		return false
	}
	lower := strings.ToLower(v.text)
	if instructs(lower) || askingWord.in(lower) {
		return true
	}
	answer := v.text[strings.LastIndexAny(v.text, ":?>#]")+1:]
	return !reportLines.matches(v.before) && (isSign(lastRune(v.text)) && v.spaced() || len(strings.TrimSpace(answer)) <= longestAnswer)
}

// offered turns a menu into a verdict. Buttons alone ask for a yes, a no or a mere key press.
func offered(m *menu.Menu) (Verdict, bool) {
	if m == nil {
		return Verdict{}, false
	}
	found := Verdict{State: Menu, Prompt: m.Prompt, Confidence: Likely}
	if len(m.Options) == 0 || m.YesNo || len(m.Options) == 2 && m.Horizontal && inlineYesNo.matches(m.Options[0].Label+" "+m.Options[1].Label) {
		found.State = Confirmation
	}
	return found, true
}
