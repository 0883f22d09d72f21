package commands

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// placeholder stands for the arguments that xargs or find supplies.
const placeholder = "{}"

// call is a simple command.
type call struct {
	words        []word
	redirections []string
}

// unknownInput is the stdin that comes from a file, or from a program whose output can't be told.
var unknownInput = &word{computed: true}

func fileInput(path string) *word {
	if path == "/dev/null" || path == "/dev/tty" {
		return nil
	}
	return unknownInput
}

// redirection spells one the same way however it was spaced: "> file", but "2>&1".
func redirection(operator, target string) string {
	if strings.HasSuffix(operator, "&") && strings.Trim(target, "0123456789-") == "" {
		return operator + target
	}
	return operator + " " + target
}

// program returns a command's name without its folder. zsh's =name is that program too.
func program(w word) string {
	name := w.text[strings.LastIndexByte(w.text, '/')+1:]
	if w.computedName || name == "" {
		return w.text
	}
	return strings.TrimPrefix(name, "=")
}

// run adds a simple command, and those that it runs.
func (s scope) run(c call) {
	if len(c.words) == 0 {
		s.redirect(c.redirections)
		return
	}
	name := program(c.words[0])
	command := Command{Text: joined(append([]word{{text: name}}, c.words[1:]...)).text}
	if len(c.redirections) > 0 {
		command.Unredirected = command.Text
		command.Text += " " + strings.Join(c.redirections, " ")
	}
	if s.depth++; !s.afford(command.Text) {
		return
	}
	switch written := c.words[0].text; {
	case c.words[0].computedName || strings.Contains(name, placeholder):
		command.Unknown = "its name is worked out when the line runs"
	case len(written) > 1 && (written[0] == '!' || written[0] == '^'):
		command.Unknown = "it comes from the shell's history"
	}
	index := len(s.found)
	s.add(command)
	inner := wrapped{scope: s, args: c.words[1:], redirections: c.redirections, index: index}
	inner.unwrap(name)
}

// redirect adds redirections that have no command of their own, as in "> file" or "done > file".
func (s scope) redirect(redirections []string) {
	for _, r := range redirections {
		kind := Incidental
		if strings.Contains(r, " ") && strings.Contains(strings.Fields(r)[0], ">") && !strings.HasSuffix(r, " /dev/null") {
			kind = Plain // it writes a file
		}
		if s.afford(r) {
			s.add(Command{Text: r, Kind: kind})
		}
	}
}

// output returns what a command prints, for the few where the line tells.
func (s scope) output(words []word) *word {
	if len(words) == 0 {
		return unknownInput
	}
	switch name, args := program(words[0]), words[1:]; {
	case name == "cat" && len(args) == 0 && s.stdin != nil:
		return s.stdin
	case name == "echo":
		for len(args) > 0 && strings.HasPrefix(args[0].text, "-") && strings.Trim(args[0].text[1:], "neE") == "" {
			args = args[1:]
		}
		text := joined(args)
		if strings.Contains(text.text, `\`) { // shells differ on whether echo decodes it
			text = word{text: printed("%b", []word{text}).text, computed: true}
		}
		return &text
	case name == "printf" && len(args) > 0 && !strings.HasPrefix(args[0].text, "-"):
		text := printed(args[0].text, args[1:])
		return &word{text: text.text, computed: text.computed || args[0].computed}
	}
	return unknownInput
}

// printed returns printf's output, for short formats that only place their arguments.
func printed(format string, args []word) word {
	const maxFormat, maxArgs = 4096, 256
	places := strings.Count(format, "%s") + strings.Count(format, "%b")
	if strings.Count(format, "%") != places || len(format) > maxFormat || len(args) > maxArgs {
		return *unknownInput
	}
	var texts []string
	for _, arg := range args {
		texts = append(texts, arg.text)
	}
	var all strings.Builder
	for {
		text, used, err := expand.Format(&expand.Config{}, format, append([]string{}, texts...))
		all.WriteString(text)
		if texts = texts[min(used, len(texts)):]; err != nil || used == 0 || len(texts) == 0 {
			return word{text: all.String(), computed: err != nil || slices.ContainsFunc(args, func(w word) bool { return w.computed })}
		}
	}
}
