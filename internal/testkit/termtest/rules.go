package termtest

import (
	"context"
	"strings"
	"testing"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/internal/rules"
	"pty-mcp/internal/rules/enforce"
	"pty-mcp/sessions"
)

// Rule is one table of a rules file.
type Rule struct{ Target, Command, Action string }

// RulesFile returns the text of a file with some rules.
func RulesFile(list ...Rule) string {
	text := "version = 1\n"
	for _, r := range list {
		text += "[[rule]]\naction = '" + r.Action + "'\n"
		if r.Target != "" {
			text += "target = '" + r.Target + "'\n"
		}
		if r.Command != "" {
			text += "command = '" + r.Command + "'\n"
		}
	}
	return text
}

// Under returns the session with its inputs judged by a rules file. With a nil answer, the person always says no.
func (s Term) Under(file string, answer func(person.Approval) bool) Term {
	set := Must(rules.Parse("rules.toml", []byte(file)))(s.T)
	s.judge = func() *gate.Judge {
		return (&enforce.Call{Rules: set, Approve: func(_ context.Context, a person.Approval) error {
			if answer != nil && answer(a) {
				return nil
			}
			return fault.New(fault.NotAllowed, "the person said no")
		}}).Judge()
	}
	return s
}

// Forbidden checks that a rule refuses an input.
func (s Term) Forbidden(in sessions.Input) fault.Error {
	s.T.Helper()
	seen, err := s.Try(in)
	if err == nil {
		s.T.Fatalf("%q was let through, and gave %s", in.Text, Show(seen))
	}
	return Refused(s.T, fault.NotAllowed, err)
}

var ruleBehaviours = map[string]behaviour{
	"no way of typing gets round a rule": func(t *testing.T, s Term) {
		s.Line("ran=no; mark() { ran=yes; }")
		s = s.Under(RulesFile(Rule{Command: "^mark ", Action: "deny"}), nil)
		s.Forbidden(sessions.Input{Text: "true && 'mark' it"})
		s.Forbidden(sessions.Input{Text: "ran=first\nmark it", LineByLine: true})
		s.Forbidden(sessions.Input{Text: "true\rmark it\r", Raw: true})
		s.Forbidden(sessions.Input{Kind: sessions.Keys, Text: "mark it<Enter>"})
		s.Do(sessions.Input{Text: "ma", Raw: true})
		s.Keys("rk it")
		if e := s.Forbidden(sessions.Input{Kind: sessions.Key, Text: "ctrl+j"}); !strings.Contains(e.Message, "mark it") {
			t.Errorf("the refusal is %q", e.Message)
		}
		s.Line("")
		s.Line("echo mark it $ran").Prints("mark it no")
	},
	"a person is asked once for all the lines": func(t *testing.T, s Term) {
		var asked []string
		s = s.Under(RulesFile(Rule{Command: "^echo ", Action: "ask"}), func(a person.Approval) bool {
			asked = append(asked, a.Text)
			return true
		})
		s.Do(sessions.Input{Text: "echo one\necho two", LineByLine: true}).Prints("one\ntwo")
		s.Line("echo one").Prints("one")
		if got := strings.Join(asked, "|"); got != "echo one\necho two|echo one" {
			t.Errorf("the questions were %q", got)
		}
	},
}

// Watched returns the terminal with a judge that lets everything through, after showing it to see.
func (s Term) Watched(see func(gate.Proposal)) Term {
	s.judge = func() *gate.Judge {
		return &gate.Judge{Covers: func([]string) bool { return true }, Decide: func(_ context.Context, p gate.Proposal) error {
			see(p)
			return nil
		}}
	}
	return s
}
