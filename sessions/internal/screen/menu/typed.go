package menu

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"pty-mcp/internal/text/lazyre"
)

const (
	// maxNotes is how many lines of text may stand between a list and its prompt.
	maxNotes = 4
	// maxGap is how many rows may stand between two options: headings, blanks and wrapped descriptions.
	maxGap = 8
)

var (
	// bareKey is a key that only spacing sets apart, as in a table.
	bareKey = lazyre.New(`^(\d{1,3}|[A-Za-z])(?: +|$)(.*)`)
	// keyRange is a prompt's list of the keys that it takes.
	keyRange = lazyre.New(`\b\d+ ?(-|\.\.|to|~) ?\d+\b|\b\w([,/] ?\w\b){2,}|^(#\?|\?#)`)
	// openPrompt ends in punctuation that asks, after which a key may have been typed.
	openPrompt = lazyre.New(`([:?>\])：？#]|---)( ?\d{1,3}| \w)?$`)
	// otherQuestion asks for something that is not a choice from the list, whatever else it says.
	otherQuestion = lazyre.New(`(?i)pass(word|phrase|code)|\bpin\b|login:|\by(es)?/no?\b[\])]|any key|--.?more|\(end\)|^:$`)
	// textQuestion does so unless it also speaks of choosing.
	textQuestion = lazyre.New(`(?i)name\b|path|address|e-?mail|director|\burl\b|token|code\b|continue|proceed|\bsure\b|press (enter|return)|\.\.\.$`)
)

// readTyped reads a list of keys above a prompt for one of them.
func readTyped(v *view) *Menu {
	y, prompt := v.CursorRow, v.typed
	if !v.atEnd {
		return nil
	}
	// The prompt may have been printed with a newline.
	if prompt == "" {
		if m := v.titledList(); m != nil {
			return m
		}
		if prompt = v.line(y - 1); !strings.HasSuffix(prompt, ":") && !strings.HasSuffix(prompt, "?") || !mentions(prompt, choosing) {
			return nil
		}
		y--
	}
	asks := mentions(prompt, choosing) || keyRange().MatchString(prompt)
	device := commandPrompt().MatchString(prompt) && !strings.HasSuffix(prompt, ":") && !strings.HasPrefix(prompt, "?#")
	if device || !openPrompt().MatchString(prompt) && (!asks || strings.HasSuffix(prompt, "..")) || otherQuestion().MatchString(prompt) ||
		!asks && textQuestion().MatchString(prompt) || v.showsDocument() {
		return nil
	}
	options, notes := v.keyedAbove(y, false)
	// Any table has rows that start with a number, and its last row may look like a range of keys.
	if len(options) < 2 && asks && openPrompt().MatchString(prompt) {
		if bare, n := v.keyedAbove(y, true); len(bare) > 1 {
			options, notes = bare, n
		}
	}
	if len(options) == 0 || len(options) == 1 && !asks {
		return nil
	}
	top := options[0].Row
	if !asks && !v.introduced(prompt, top, notes) {
		return nil
	}
	// The line at the cursor may be the footer of a list that arrows answer.
	if v.CursorHidden && isHint(prompt) {
		return nil
	}
	return newMenu(squeeze(prompt)).typed(options)
}

// titledList reads a list that has no prompt, because its title already tells the user to choose.
func (v *view) titledList() *Menu {
	if last := v.line(v.CursorRow - 1); v.CursorHidden || last == "" || !leadingKey().MatchString(last) {
		return nil
	}
	options, _ := v.keyedAbove(v.CursorRow, false)
	if len(options) < 2 {
		return nil
	}
	m := newMenu(v.title(options[0].Row))
	if !isQuestion(m.Prompt) || !mentions(m.Prompt, []string{"select ", "choose", "pick "}) || v.showsDocument() {
		return nil
	}
	m.Promptless = true
	return m.typed(options)
}

// typed sets the options, in key order if they stand in columns.
func (m *Menu) typed(options []Option) *Menu {
	for i := 1; i < len(options); i++ {
		if options[i].Row == options[i-1].Row {
			slices.SortStableFunc(options, func(a, b Option) int { return cmp.Compare(rank(a.Key), rank(b.Key)) })
			break
		}
	}
	m.Options, m.Typed = options, true
	return m
}

// introduced decides for a prompt that does not itself speak of choosing.
func (v *view) introduced(prompt string, top, notes int) bool {
	// A prompt that was also given the command that printed the list is a REPL's.
	for y := range top {
		if strings.HasSuffix(prompt, ">") && strings.HasPrefix(v.line(y), prompt) && len(v.line(y)) > len(prompt)+3 {
			return false
		}
	}
	title := v.title(top)
	if wordPrompt().MatchString(prompt) && prompt[0] != '>' && prompt[0] != '=' && prompt[0] != '-' {
		return mentions(title, choosing)
	}
	return notes == 0 || notes == 1 && (prompt == ">" || mentions(title, choosing))
}

// rank puts numbers in order, and letters after them.
func rank(key string) int {
	if n, err := strconv.Atoi(key); err == nil {
		return n
	}
	return 1000
}

// keyedAbove collects the nearest list above a prompt, and counts the lines of text between the two.
func (v *view) keyedAbove(prompt int, bare bool) (options []Option, notes int) {
	seen, gap := map[string]bool{}, 0
	for y := prompt - 1; y >= 0 && gap <= maxGap && notes <= maxNotes; y-- {
		text := strings.TrimFunc(v.line(y), isDecoration)
		if text == "" {
			gap++
			continue
		}
		found := v.keyedRow(y, bare)
		if found == nil {
			// An earlier command or an answered prompt ends the list, unless it is this prompt asking again.
			again := options == nil && strings.HasPrefix(text, v.typed) && v.typed != ""
			if !again && (commandPrompt().MatchString(text) || answered(text)) {
				break
			}
			if options == nil {
				notes++
			} else if options[len(options)-1].Key == "1" && v.row(y).margin() <= options[len(options)-1].Col {
				break
			}
			gap++
			continue
		}
		if slices.ContainsFunc(found, func(o Option) bool { return seen[o.Key] }) {
			break
		}
		for _, o := range slices.Backward(found) {
			options, seen[o.Key] = append(options, o), true
		}
		gap = 0
	}
	slices.Reverse(options)
	return options, notes
}

var answer = lazyre.New(`[:?>] ?\w{1,2}$`)

func answered(text string) bool {
	return answer().MatchString(text) && (mentions(text, choosing) || keyRange().MatchString(text))
}

// keyedRow reads the options of a row that starts with one.
func (v *view) keyedRow(y int, bare bool) []Option {
	r := v.row(y)
	x := r.margin()
	// The current or default choice may be starred.
	if r.is(x, "*+#") && r.is(x+1, " +") {
		x = r.skip(x+2, len(r))
	}
	fields := r.fields(x, len(r))
	var out []Option
	for i := 0; i < len(fields); i++ {
		start := fields[i].start
		text := r.text(start, fields[i].end)
		key, label := splitKey(text)
		if key == "" && i+1 < len(fields) && len(text) <= 6 {
			if key, label = splitKey(r.text(start, fields[i+1].end)); key != "" {
				i++
			}
		}
		if bare && len(out) == 0 && key == "" {
			if groups := bareKey().FindStringSubmatch(text); groups != nil {
				key, label = groups[1], groups[2]
			}
		}
		switch {
		case key != "":
			out = append(out, Option{Key: key, Label: label, Row: y, Col: start})
		case out == nil:
			return nil
		default:
			out[len(out)-1].Label += " " + text
		}
	}
	for i := range out {
		if out[i].Label = squeeze(strings.TrimRight(out[i].Label, " *#"+verticals)); out[i].Label == "" {
			return nil
		}
	}
	return out
}
