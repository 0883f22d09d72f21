package menu

import (
	"strings"

	"pty-mcp/internal/text/lazyre"
)

var (
	// commandPrompt matches a shell's, a REPL's or a device's prompt, with or without a command after it.
	commandPrompt = lazyre.New(`^(\(\S+\) )?(\S+@\S+( \S+)? ?[$#%>]|\[.+\] ?[$#%>]|\S*( \S+)? ?\$|\S+[#%]|[#%❯➜λ]|>>>|PS .*>|In \[\d+\]:|\(\w+\)$|<\S+>$)( |$)`)
	// wordPrompt is how devices and REPLs prompt, but also how some menus do.
	wordPrompt = lazyre.New(`^\S+ ?>( |$)`)
	// moreHint matches what a list shows in place of the items that are out of sight.
	moreHint = lazyre.New(`(?i)^(\W*(\d+ )?more( \w+)?\W*|\((move|use|press|scroll) .*\)|\(\d+/\d+\)|\.\.\.|…|[•○●·]+|[↑↓^v]\([-+]\))$`)
)

// navigation is what programs write to say that a highlight moves.
var navigation = []string{
	"arrow", "↑", "↓", "←", "up/down", "up and down", "j/k", "to move", "navigate", "to select", "to choose", "to toggle",
	"enter select", "enter submit", "enter: select", "enter=select", "cursor keys", "highlighted",
}

var choosing = []string{
	"choice", "choose", "select", "option", "menu", "pick", "which", "what now", "one of", "a number", "the number", "enter number", "item", "action",
	"wahl", "wähl", "choix", "choisi", "opci", "opç", "elija", "selec", "scelta", "scegli", "keuze", "выб", "选", "選", "선택",
}

func mentions(text string, words []string) bool {
	text = strings.ToLower(text)
	for _, word := range words {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

// isHint tells instructions from an option such as "Arrow functions" by their having several clauses.
func isHint(text string) bool {
	return moreHint().MatchString(text) ||
		mentions(text, navigation) && (strings.ContainsAny(text, "↑↓") || strings.Count(text, " ") > 3 && mentions(text, []string{"enter", "keys", "space", "return"}))
}

// isQuestion reports whether a line introduces choices.
func isQuestion(text string) bool {
	return strings.HasPrefix(text, "? ") || strings.HasPrefix(text, "[?]") || strings.HasPrefix(text, "◆") ||
		strings.HasSuffix(text, "?") || strings.HasSuffix(text, ":")
}

// hinted reports whether the screen says how to move a highlight.
func (v *view) hinted() bool {
	if v.hint == 0 {
		v.hint = -1
		for y := range v.Lines {
			if mentions(v.line(y), navigation) {
				v.hint = 1
				break
			}
		}
	}
	return v.hint > 0
}

// atCommandPrompt reports whether a shell or the like has the terminal, so that anything drawn is left over.
func (v *view) atCommandPrompt() bool {
	return !v.CursorHidden && v.typed != "" && (commandPrompt().MatchString(v.typed) || wordPrompt().MatchString(v.typed))
}

// showsDocument reports whether an editor or a pager has the terminal, whose text may look like anything.
func (v *view) showsDocument() bool {
	last := len(v.Lines) - 1
	status := v.line(last)
	if v.CursorRow == last && (status == ":" || strings.Contains(status, "(END)") || strings.Contains(status, "--More--")) {
		return true
	}
	if !v.AltScreen {
		return false
	}
	return v.line(last-2) == "~" || strings.HasPrefix(status, "^X") || strings.HasPrefix(status, "-- ") ||
		v.CursorRow == last && !v.CursorHidden && v.row(last).ground(0) != v.row(last-1).ground(0)
}

// waitsAt reports whether the program is still waiting at a list that has no frame to vouch for it.
func (v *view) waitsAt(top, bottom int) bool {
	inside := v.CursorRow >= top && v.CursorRow <= bottom
	if !inside && v.atCommandPrompt() || v.showsDocument() {
		return false
	}
	if v.AltScreen || inside || v.CursorRow < top {
		return true
	}
	// A program that has moved on has printed more than a footer, or is asking something else.
	if text := v.typed; text != "" && !v.CursorHidden && !isHint(text) {
		return false
	}
	others := 0
	for y := bottom + 1; y <= v.CursorRow; y++ {
		text := strings.TrimFunc(v.line(y), isDecoration)
		if text == "" || isHint(text) {
			continue
		}
		if first := []rune(text)[0]; first >= '⠀' && first <= '⣿' || strings.ContainsRune("✔✓✖?◇", first) {
			return false
		}
		others++
	}
	return others == 0 || v.CursorHidden && others <= 5 && (others == 1 || v.hinted())
}
