package sessions_test

import (
	"strings"
	"testing"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/sessions"
)

func TestEditedLineIsJudgedBeyondTheCursorsRow(t *testing.T) {
	long := "true " + strings.Repeat("x", 300)
	eachShell(t, func(t *testing.T, s termtest.Term, shell string) {
		keptFile(t)
		s.Line("cd")
		willing := s.Under(noRemoving, func(person.Approval) bool { return true })
		for _, c := range [][2]string{
			{"true   ; rm keep", "<Home>"},
			{"true   ; rm keep; " + long, "<Home>"},
			{"rm keep; " + long, "<BS>"},
			{long + "; rm keep", "<Home>"},
			{"rm keep\ntrue x", "<BS>"},
		} {
			willing.Do(raw(c[0][:1])) // zsh takes pastes only once its editor runs
			willing.Do(sessions.Input{Text: c[0][1:], Raw: true, Paste: true})
			willing.Keys(c[1])
			willing.Forbidden(keys("<Enter>"))
		}
		if shell != "fish" { // it may cut a long line short of the edge
			s.Do(raw(long))
			s.Under(noRemoving, nil).Keys("<BS><Home><Enter>").Exits(0)
		}
	})
}

func TestCommandThatIsContinuedWithoutAPromptIsJudgedWhole(t *testing.T) {
	t.Run("typed ahead", func(t *testing.T) {
		s := termtest.Bash(t).Under(noRemoving, nil)
		keptFile(t)
		block, open := termtest.Gate(t)
		s.Until("cd; echo begun$?; "+block, "begun0")
		s.Do(sessions.Input{Text: `rm \`, Wait: sessions.Wait{Timeout: 1}})
		s.Forbidden(sessions.Input{Text: "keep", Wait: sessions.Wait{Timeout: 1}})
		open()
		s.Await(sessions.AtPrompt).Forbidden(sessions.Input{Text: "keep"})
	})
	t.Run("raw that ends inside a line", func(t *testing.T) {
		s := termtest.Bash(t).Under(noRemoving, nil)
		s.Do(raw("if true; then\necho 'a"))
		s.Line("b'")
		s.Forbidden(sessions.Input{Text: "rm keep"})
	})
}

func TestHereDocumentIsNotJudgedAgainAtEachLine(t *testing.T) {
	nearAndFar(t, func(t *testing.T, s termtest.Term) {
		text, judged := "wc -l <<END | tr -d ' '\n"+strings.Repeat("a line of text\n", 1000)+"END", 0
		s.Watched(func(p gate.Proposal) { judged += len(p.Before) + len(p.Text) }).Do(sessions.Input{Text: text, LineByLine: true}).Exits(0)
		if judged > 4*len(text) {
			t.Errorf("%d bytes were judged for %d", judged, len(text))
		}
		// The lone word passes the first judging, as a possible password.
		_, err := s.Under(termtest.RulesFile(rule{Command: "^false", Action: "deny"}), nil).Try(sessions.Input{Text: "sh <<END\necho su\nfalse\nEND", LineByLine: true})
		termtest.Refused(t, fault.WriteFailed, err)
	})
}

func TestPasswordInRawLinesIsNotPutInAQuestion(t *testing.T) {
	free := termtest.Bash(t)
	s := free.Under(termtest.RulesFile(rule{Action: "ask"}), func(a person.Approval) bool {
		t.Errorf("the person was shown %q", a.Text)
		return false
	})
	_, err := s.Try(raw("read -rs p\nhunter2\n"))
	termtest.Refused(t, fault.ApprovalUnavailable, err)
	free.Line("read -p 'login: ' u; read -rs p").Is(sessions.InputPrompt)
	_, err = s.Try(raw("ada\nhunter2\n"))
	termtest.Refused(t, fault.ApprovalUnavailable, err)
}
