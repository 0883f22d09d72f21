// Package rules reads the person's rules file, and says what it allows.
//
// The first rule that matches a command decides it, and a command that none matches is allowed.
// A Set never changes, so any goroutine may use it. A nil Set has no rules.
package rules

import (
	"fmt"
	"slices"

	"pty-mcp/internal/rules/internal/commands"
)

// Action is what a rule does with a command. A greater one is stricter.
type Action int

// The actions.
const (
	Allow Action = iota
	Ask
	Deny
)

var actionNames = []string{Allow: "allow", Ask: "ask", Deny: "deny"}

func (a Action) String() string {
	if a < Allow || a > Deny {
		return fmt.Sprintf("Action(%d)", int(a))
	}
	return actionNames[a]
}

// Grammar says what kind of program reads a line.
type Grammar int

// The grammars.
const (
	Other Grammar = iota // a device, or a program that we don't recognise
	Shell                // sh, bash, zsh and their like
	Fish
	REPL // a language's or a database's prompt
)

// Line is what is about to be entered.
type Line struct {
	// Text has several lines for a paste.
	Text string
	// Before holds the earlier lines of the same unfinished command, which have been judged already.
	Before  string
	Grammar Grammar
	// Unknown says that Text is only a guess at what will run.
	Unknown bool
}

// Decision is what holds for one command.
type Decision struct {
	Action Action
	// Command is the text that the rules saw. It may hold control characters.
	Command string
	// Line is where the rule starts in the file. It is 0 if the command asks because it can't be known.
	Line   int
	Reason string
}

// Set is the content of a rules file.
type Set struct {
	name  string
	rules []*rule
}

type rule struct {
	line    int
	target  *glob    // nil for any
	command *pattern // nil for any
	action  Action
	reason  string
}

func (r *rule) decide(command string) Decision {
	return Decision{Action: r.action, Command: command, Line: r.line, Reason: r.reason}
}

// Name is the file that the rules came from.
func (s *Set) Name() string { return s.name }

// Len counts the rules.
func (s *Set) Len() int { return len(s.rules) }

// Blanket returns the target's first rule that has no command. names are all the names of one target.
func (s *Set) Blanket(names []string) (Decision, bool) {
	for _, r := range s.rulesFor(names) {
		if r.command == nil {
			return r.decide(""), true
		}
	}
	return Decision{}, false
}

// Covers reports whether some ask or deny rule could apply to the target.
func (s *Set) Covers(names []string) bool { return restricts(s.rulesFor(names)) }

func restricts(rules []*rule) bool {
	for _, r := range rules {
		if r.action != Allow || r.command == nil { // no command gets past a rule that matches them all
			return r.action != Allow
		}
	}
	return false
}

func (s *Set) rulesFor(names []string) []*rule {
	if s == nil {
		return nil
	}
	t := newTarget(names)
	return slices.DeleteFunc(slices.Clone(s.rules), func(r *rule) bool { return r.target != nil && !r.target.matches(t) })
}

// Hop returns the host that a shell line's ssh, mosh or telnet logs in to, or "".
// alone says that the line does nothing else, and gives the host no command.
func Hop(commandLine string) (host string, alone bool) { return commands.Hop(commandLine) }
