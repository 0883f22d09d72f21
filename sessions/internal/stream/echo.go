package stream

import (
	"strings"
	"unicode"
)

// echo finds an input's echo. Its position is the line that the cursor stood on and the rows that the
// text then filled. What is there may be edited, scrolled sideways or masked; but a device that doesn't
// echo puts its answer in the same place, so unless an echo is certain the line must resemble the input.
type echo struct {
	// typed is the text still to be accounted for, without white space, since editors pad and wrap it.
	typed  string
	prompt string
	// certain is set for a line editor that is known to echo, whatever it draws.
	certain bool
	// likely is set if this session has echoed before.
	likely bool
	// entered is set for Enter or an answer, after which even a silent terminal may end the line.
	entered bool
	// wide is set if the text doesn't fit the row.
	wide bool

	// again is text typed ahead, which a line editor will show once more after its prompt.
	again string
	// open is set if the driver is not echoing and no Enter was typed, so that a line that ends is an answer.
	open bool
	// expands is set at a command prompt, where a device may fill out the words.
	expands bool

	lines int
	over  bool
}

// scrollMarks are what editors show where a line is scrolled sideways.
const scrollMarks = "$<>.…"

// Squeeze leaves out white space and controls, which editors add and drop as they draw.
func Squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			return -1
		}
		return r
	}, text)
}

// strip removes the echo from the start of a text.
func (e echo) strip(text string) string {
	if e.typed == "^C" && !strings.HasPrefix(text, "^C\n") { // the program's answer follows on the same line
		text = strings.TrimPrefix(text, e.typed)
	}
	var kept strings.Builder
	for text != "" && !e.spent() {
		line, rest, ended := strings.Cut(text, "\n")
		if !e.take(line, ended) {
			kept.WriteString(text[:len(text)-len(rest)])
		}
		text = rest
	}
	return kept.String() + text
}

func (e *echo) spent() bool { return e.over && e.again == "" }

// take is given the lines after the input in turn, and reports whether each is echo.
func (e *echo) take(line string, ended bool) bool {
	if prompt, ok := strings.CutSuffix(Squeeze(line), e.again); ok && e.again != "" && strings.TrimRight(prompt, "$#%>❯]") != prompt {
		e.again, e.over = "", true
		return true
	}
	if e.over = e.over || e.open && ended && line != ""; e.over {
		return false
	}
	shown := Squeeze(line)
	e.lines++
	if e.lines > 1 {
		if e.continues(shown) {
			return true
		}
		e.over = true
		return false
	}
	// An editor may redraw the prompt too, or the end of it.
	for prompt := Squeeze(e.prompt); prompt != "" && !strings.HasPrefix(e.typed, shown); prompt = prompt[1:] {
		if rest, ok := strings.CutPrefix(shown, prompt); ok {
			shown = rest
			break
		}
	}
	if rest, ok := strings.CutPrefix(e.typed, shown); ok && (shown != "" || e.entered) && e.believable(shown) {
		e.typed, e.over = rest, rest == "" || shown == "" && !e.certain
		return true
	}
	e.over = true
	return e.certain || e.resembles(shown)
}

// believable doubts a short start of the input from a terminal that has never echoed: "ok" to "okay?".
func (e *echo) believable(shown string) bool {
	return e.certain || e.likely || e.wide || shown == "" || shown == e.typed || len(shown) >= 8
}

// continues takes a further row of the echo, after any continuation prompt.
func (e *echo) continues(shown string) bool {
	for skip := 0; skip <= min(len(shown), len(e.prompt)+4); skip++ {
		rest, ok := strings.CutPrefix(e.typed, shown[skip:])
		if ok && (skip < len(shown) || strings.Trim(shown, ".:>") == "") {
			e.typed, e.over = rest, rest == ""
			return true
		}
	}
	return false
}

func (e *echo) resembles(shown string) bool {
	const fragment = 8
	core := strings.Trim(shown, scrollMarks)
	switch {
	case shown == "" || e.typed == "":
		return false
	case strings.EqualFold(shown, e.typed), strings.Trim(shown, "*•●") == "":
		return true
	case e.wide && len(core) >= fragment && strings.Contains(e.typed, core[:fragment]):
		return true
	}
	return e.likely && e.expands && completes(shown, e.typed)
}

// completes reports whether shown could be typed with its words filled out, as "sh ver" becomes "show version".
func completes(shown, typed string) bool {
	if shown[0] != typed[0] {
		return false
	}
	for i := 0; i < len(shown) && typed != ""; i++ {
		if shown[i] == typed[0] {
			typed = typed[1:]
		}
	}
	return typed == ""
}
