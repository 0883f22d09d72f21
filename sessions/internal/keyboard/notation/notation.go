// Package notation reads a sequence of keys in vim's notation.
package notation

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/vt"
)

const (
	maxRepeat = 1000
	maxSteps  = 10000
)

// Step is a run of text, a key, a click or a signal. Only the field for that is set, besides Source.
type Step struct {
	// Source is how it was written. It is empty for the repeats of a key.
	Source string
	Text   string
	Key    *vt.Key
	Mouse  *vt.Mouse
	Signal string
}

var (
	repeated = lazyre.New(`^(.*[^+-])\*(\d+)$`)
	pointed  = lazyre.New(`^(\w+) +(\d{1,4}) *, *(\d{1,4})$`)
	buttons  = map[string]vt.Button{
		"click": vt.LeftButton, "middleclick": vt.MiddleButton, "rightclick": vt.RightButton,
		"wheelup": vt.WheelUp, "wheeldown": vt.WheelDown,
	}
)

// Parse reads the whole sequence. isSignal says which lower-case names are signals rather than keys.
func Parse(keys string, isSignal func(string) bool) ([]Step, error) {
	var steps []Step
	for keys != "" {
		step, count, size, err := next(keys, isSignal)
		if err != nil {
			return nil, err
		}
		step.Source = keys[:size]
		if last := len(steps) - 1; step.Text != "" && last >= 0 && steps[last].Text != "" {
			steps[last].Text += step.Text
			steps[last].Source += step.Source
			count = 0
		}
		for range count {
			steps = append(steps, step)
			step.Source = ""
		}
		if keys = keys[size:]; len(steps) > maxSteps {
			return nil, fmt.Errorf("there are more than %d keys; send them in parts, or text with send_input", maxSteps)
		}
	}
	return steps, nil
}

func next(keys string, isSignal func(string) bool) (step Step, count, size int, err error) {
	if rest, ok := strings.CutPrefix(keys, "\r\n"); ok || keys[0] == '\n' || keys[0] == '\r' {
		return Step{Key: &vt.Key{Name: "enter"}}, 1, max(1, len(keys)-len(rest)), nil
	}
	if !opensName(keys) {
		size = 1
		for size < len(keys) && keys[size] != '\n' && keys[size] != '\r' && !opensName(keys[size:]) {
			size++
		}
		return Step{Text: keys[:size]}, 1, size, nil
	}
	end := strings.IndexByte(keys, '>')
	if end < 0 {
		return step, 0, 0, fmt.Errorf("%.30q has no closing >; write <lt> for a plain <", keys)
	}
	if strings.HasPrefix(keys[end-1:], "->>") || strings.HasPrefix(keys[end-1:], "+>>") {
		end++
	}
	name, count := keys[1:end], 1
	if m := repeated().FindStringSubmatch(name); m != nil {
		if count, err = strconv.Atoi(m[2]); err != nil || count < 1 || count > maxRepeat {
			return step, 0, 0, fmt.Errorf("the count in <%.30s> must be 1 to %d", name, maxRepeat)
		}
		name = m[1]
	}
	step, err = named(name, isSignal)
	return step, count, end + 1, err
}

// opensName reports whether a < starts a key's name. In "a << b" or "x < 3" it can't be meant to.
func opensName(keys string) bool {
	return len(keys) > 1 && keys[0] == '<' && (keys[1] == '^' || keys[1]|0x20 >= 'a' && keys[1]|0x20 <= 'z')
}

func named(name string, isSignal func(string) bool) (Step, error) {
	if m := pointed().FindStringSubmatch(name); m != nil {
		if button, ok := buttons[strings.ToLower(m[1])]; ok {
			row, _ := strconv.Atoi(m[2])
			col, _ := strconv.Atoi(m[3])
			return Step{Mouse: &vt.Mouse{Button: button, Row: row - 1, Col: col - 1}}, nil
		}
	}
	if lower := strings.ToLower(name); isSignal(lower) {
		return Step{Signal: lower}, nil
	}
	// <p> is far more likely to be markup than a way to write p.
	key, err := vt.ParseKey(name)
	if err != nil || utf8.RuneCountInString(strings.TrimSpace(name)) == 1 {
		return Step{}, fmt.Errorf("<%.30s> is not a key; use names such as <Enter>, <C-x>, <Down*3> or <Click 5,10>, and <lt> for a plain <", name)
	}
	return Step{Key: &key}, nil
}
