// Package commands finds the commands in text that is about to be entered. It runs nothing and reads no file.
//
// bash.go and loose.go each turn text into words. call.go makes a Command of the words, and wrappers.go
// and remote.go find the commands that it runs in turn.
package commands

import (
	"slices"
	"strings"
)

// Kind says which rules have a say about a command.
type Kind int

const (
	// Plain commands are judged by every rule.
	Plain Kind = iota
	// Incidental ones need no place on an allow-list, but a rule that names them holds: a wrapper such as
	// timeout, or a second reading of a line.
	Incidental
	// Inert ones run nothing, such as x=1. Only a rule that denies everything stops them.
	Inert
)

// Command is one thing to judge.
type Command struct {
	// Text is the unquoted words, the first without its folder, and then the redirections.
	Text string
	// Unredirected is the start of Text, up to its redirections. It is "" if there are none.
	Unredirected string
	Kind         Kind
	// Unknown says why Text doesn't tell what will run. It is "" if it does.
	Unknown string
	// Host is where ssh sends the command, or "".
	Host        string
	HostUnknown bool
}

// TooBig is the Unknown of text that was given up on.
const TooBig = "it is too long or too deeply nested to judge"

const (
	maxDepth = 32      // of wrappers, scripts and substitutions, one inside the other
	maxWork  = 8 << 20 // bytes parsed and produced for one text
)

// InShell returns the commands that text adds to the unfinished command in before, for sh, bash or zsh.
func InShell(before, text string) []Command { return added(before, text, false) }

// InFish is InShell for fish.
func InFish(before, text string) []Command { return added(before, text, true) }

func added(before, text string, fish bool) []Command {
	if before == "" {
		return find(text, fish).found
	}
	judged := map[Command]int{}
	for _, c := range find(before, fish).found {
		if c.Unknown != TooBig {
			judged[c]++
		}
	}
	return slices.DeleteFunc(find(before+"\n"+text, fish).found, func(c Command) bool {
		judged[c]--
		return judged[c] >= 0
	})
}

// InLines takes each line for a command, and also each statement that spans lines, as SQL's do.
func InLines(before, text string) []Command {
	var found []Command
	if squeeze(before) != "" && squeeze(text) != "" {
		found = append(found, Command{Text: squeeze(before + " " + text)})
	}
	var statement []string
	for line := range strings.Lines(text) {
		if line = squeeze(line); line == "" {
			continue
		}
		found, statement = append(found, Command{Text: line}), append(statement, line)
		if strings.HasSuffix(line, ";") {
			found = append(found, Command{Text: strings.Join(statement, " "), Kind: Incidental})
			statement = nil
		}
	}
	return found
}

// InAnything is InLines, with what a shell would find in case the program is one.
func InAnything(before, text string) []Command {
	found := InLines(before, text)
	for _, c := range InShell(before, text) {
		if c.Kind != Inert && c.Unknown != TooBig {
			c.Kind, c.Unknown, c.HostUnknown = Incidental, "", false
			found = append(found, c)
		}
	}
	return found
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// finder collects what one text holds.
type finder struct {
	found  []Command
	logins []login
	work   int // towards maxWork
	gaveUp bool
}

// scope is what a command inherits from those around it. It is passed by value.
type scope struct {
	*finder
	depth int
	fish  bool
	host  word
	stdin *word // nil is the terminal
}

func find(text string, fish bool) *finder {
	s := scope{finder: &finder{}, fish: fish}
	s.script(text)
	return s.finder
}

func (s scope) add(c Command) {
	c.Host, c.HostUnknown = s.host.text, s.host.computed
	s.found = append(s.found, c)
}

// afford counts work that is about to be done on text, and reports whether it is within the bounds.
func (s scope) afford(text string) bool {
	s.work += len(text)
	if s.work <= maxWork && s.depth <= maxDepth {
		return true
	}
	if !s.gaveUp {
		s.gaveUp = true
		s.found = append(s.found, Command{Text: strings.ToValidUTF8(text[:min(len(text), 200)], ""), Unknown: TooBig})
	}
	return false
}

func (s scope) script(text string) {
	if s.depth++; !s.afford(text) {
		return
	}
	if s.fish {
		s.readLoosely(text)
	} else {
		s.readBash(text)
	}
}
