package termtest

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/sessions"
)

// Answering returns a patient wait with answers.
func Answering(answers ...sessions.Answer) sessions.Wait {
	w := Patient
	w.Answers = &answers
	return w
}

// Gave checks how many answers were given.
func (r Result) Gave(count int) Result {
	r.t.Helper()
	return r.Check(r.Answered == nil && count == 0 || r.Answered != nil && len(*r.Answered) == count, Show(count)+" answers")
}

const askThrice = `for i in 1 2 3; do read -rp 'Go on? [y/n] ' a; all=$all$a; done; echo "got $all"`

var yes = sessions.Answer{When: `Go on\? \[y/n\]`, Keys: "y<Enter>", Times: 2}

var answerBehaviours = map[string]behaviour{
	"answers are given as often as they may be, and never to the echo": func(_ *testing.T, s Term) {
		r := s.Do(sessions.Input{Text: askThrice, Wait: Answering(yes)}).Is(sessions.Confirmation).Gave(2)
		r.Check((*r.Answered)[1] == sessions.Answered{When: yes.When, Line: "Go on? [y/n]"}, "the line that was answered")
		s.Line("n").Prints("got yyn")
	},
	"a password prompt is not answered": func(_ *testing.T, s Term) {
		r := s.Do(sessions.Input{Text: `read -rsp 'Password: ' a; echo "got $a"`, Wait: Answering(sessions.Answer{When: "Pass", Keys: "y<Enter>"})})
		r.Is(sessions.PasswordPrompt).Gave(0).Check(strings.Contains(r.Warning, "password"), "a warning")
		s.Line("").Prints("got")
	},
	"a read answers through its gate, and waits past the prompt that was there": func(t *testing.T, s Term) {
		var entries []gate.Entry
		ctx := gate.With(t.Context(), func(_ context.Context, e gate.Entry) error {
			entries = append(entries, e)
			return nil
		})
		s.Line("")
		w := Answering(yes)
		w.Timeout = 50 * time.Millisecond
		r := Result{Must(s.Read(ctx, w))(t), t}
		r.Gave(0).Check(r.TimedOut, "a wait that goes on")

		wait, open := Gate(t)
		s.Until(`echo ready; `+wait+`; read -rp 'Go on? [y/n] ' a; echo "got $a"`, "^ready")
		open()
		m := Must(s.Search(ctx, sessions.SearchRequest{Pattern: "^got y", Timeout: Patient.Timeout, Answers: &[]sessions.Answer{yes}}))(t)
		if !m.Matched || m.Answered == nil || !slices.ContainsFunc(entries, func(e gate.Entry) bool { return e.Answer && e.Text == yes.Keys }) {
			t.Errorf("got %s, and the gate saw %s", Show(m), Show(entries))
		}
	},
	"each answer is judged by itself": func(t *testing.T, s Term) {
		asked := 0
		ruled := s.Under(RulesFile(Rule{Command: "^y$", Action: "ask"}), func(person.Approval) bool {
			asked++
			return asked == 1
		})
		_, err := ruled.Try(sessions.Input{Text: askThrice, Wait: Answering(yes)})
		if e := Refused(t, fault.WriteFailed, err); asked != 2 || !strings.Contains(e.Message, "said no") {
			t.Errorf("after %d questions the refusal is %q", asked, e.Message)
		}
		s.Line("n")
		s.Line("n").Prints("got ynn")
	},
}
