package classify

import "strings"

var (
	// header is the upper line of a two-line prompt: a frame, user@host and a folder, a folder and a branch, or a device's context.
	header = re(`^(?:[╭┌┏][─━]|\[edit(?: .*)?\]$|\{(?:master|backup|primary|secondary|linecard)[:\w]*\}(?:\[edit.*\])?$|[*!]?(?:\(\w+\))?\[(?:\w+:)?/[^\]]*\]$|--\{.*\}--|(?:# )?` + environment + `\[?[\w.-]+ ?@ ?[\w.-]+(?::| | in | MINGW\d+ | MSYS )[~/])`)
	// themeHeader is the upper line of Starship, Pure and the like, which is coloured.
	themeHeader = re(`^(?:[~/]|\S+ (?:on|via|in|took) )`)
)

// linesAbove counts the upper lines of the prompt. They are dropped from output, so doubt means none.
func (v *view) linesAbove(found Verdict) int {
	if found.Continuation || found.Buried || found.Kind == REPL || v.row(v.top-1) == "" || !strings.HasPrefix(v.text, found.Prompt) {
		return 0
	}
	above, y := v.lineAbove(v.top)
	bare := !hasLetter(found.Prompt)
	if typed, ok := strongForms.split(above); ok && !startsIn(above, "╭┌┏") && (typed.Typed != "" || !bare) {
		return 0
	}
	switch {
	case header.matches(above):
		framed, context := startsIn(above, "╭┌┏"), startsIn(above, "[{*!(-") && endsIn(above, "]}-")
		if framed && startsIn(found.Prompt, "╰└┗") || !framed && bare || context && found.Kind == Device {
			return 1
		}
	case bare && len(v.Screen.Lines[y].Runs) > 0 && endsIn(found.Prompt, promptGlyphs):
		// Themes set themselves off with an empty line.
		if v.row(y-1) == "" || themeHeader.matches(above) && v.Seen.hadHeader(found.Prompt) {
			return 1
		}
	case bare && endsIn(found.Prompt, promptGlyphs) && v.row(y-1) == "" && themeHeader.matches(above):
		return 1
	}
	if bare && v.headsEarlierPrompt(above, found.Prompt, y) {
		return 1
	}
	return 0
}

// headsEarlierPrompt reports whether a line also stands over the session's first prompt, at the very top,
// and names a folder. Elsewhere a repeated line may be repeated output.
func (v *view) headsEarlierPrompt(line, prompt string, y int) bool {
	return y > 1 && v.Screen.Scrolled == 0 && v.row(0) == line && strings.HasPrefix(v.row(1), prompt) && strings.ContainsAny(line, "~/")
}
