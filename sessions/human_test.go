package sessions_test

import (
	"context"
	"strings"
	"testing"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/sessions"
	"pty-mcp/vt"
)

// takeOver types as a person would, and returns the way to hand control back.
func takeOver(t *testing.T, s termtest.Term, keys string) (handBack func()) {
	t.Helper()
	session := s.Handle.(*sessions.Session)
	ctx, cancel := context.WithCancel(t.Context())
	granted, done := make(chan struct{}), make(chan error)
	go func() { done <- session.Control(ctx, func() error { close(granted); return nil }) }()
	<-granted
	var inputs []sessions.HumanInput
	for _, r := range keys {
		inputs = append(inputs, sessions.HumanInput{Key: &vt.Key{Rune: r}})
	}
	if err := session.Type(ctx, inputs); err != nil {
		t.Fatal(err)
	}
	return func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
}

func TestAgentIsRefusedWhileAPersonHasControl(t *testing.T) {
	s := termtest.Bash(t)
	handBack := takeOver(t, s, "echo $((6*7))\r")
	for _, kind := range []sessions.InputKind{sessions.Text, sessions.Key, sessions.Keys} {
		_, err := s.Try(sessions.Input{Kind: kind, Text: "x"})
		if e := termtest.Refused(t, fault.HumanInControl, err); !e.Retryable {
			t.Error("it is not retryable")
		}
	}
	s.Shows("^42\nbox")
	handBack()
	r := s.Line("echo mine").Prints("mine")
	r.Check(r.HumanIntervened && r.EarlierOutput == "echo $((6*7))\n42", "word of the person")
	r = s.Line("true")
	r.Check(!r.HumanIntervened, "it said once")
}

func TestHalfALineIsNeverRunWithTheAgents(t *testing.T) {
	s := termtest.Bash(t)
	takeOver(t, s, "echo half")()
	_, err := s.Try(sessions.Input{Text: "echo mine"})
	if e := termtest.Refused(t, fault.HumanInControl, err); !strings.Contains(e.Message, `"echo half"`) || e.Retryable {
		t.Errorf("got %+v", e)
	}
	s.Line(" and whole").Prints("half and whole")

	s.Line("read -rsp 'Password: ' p")
	takeOver(t, s, "hunter")()
	_, err = s.Try(sessions.Input{Text: "x"})
	if e := termtest.Refused(t, fault.HumanInControl, err); strings.Contains(e.Message, "hunter") {
		t.Errorf("got %+v", e)
	}
}

func TestViewersAreNeverToldAPassword(t *testing.T) {
	s := termtest.Bash(t)
	lastAction := func() (action string) {
		_ = s.Handle.(*sessions.Session).Watch(t.Context(), func(f sessions.Frame) error {
			action = f.LastAction
			return context.Canceled
		})
		return action
	}
	s.Line("read -rsp 'Password: ' p")
	shown := lastAction()
	s.Line("hunter")
	if hidden := lastAction(); !strings.Contains(shown, "read -rsp") || hidden != "typed (hidden)" {
		t.Errorf("the actions were %q and %q", shown, hidden)
	}
	for _, enter := range []string{"<Enter>", "\r", "\n"} {
		s.Keys("true" + enter + "# hunter" + enter)
		if got := lastAction(); got != "pressed true"+enter+"…" {
			t.Errorf("the action was %q", got)
		}
	}
}

func TestLostAnswerDoesNotSwallowThatAPersonTyped(t *testing.T) {
	s := termtest.Bash(t)
	takeOver(t, s, "x")()
	ctx, receipts := receipt.Hold(t.Context())
	lost := termtest.Must(s.Read(ctx, termtest.Patient))(t)
	receipts.Undo()
	if next, later := s.Unread(), s.Unread(); !lost.HumanIntervened || !next.HumanIntervened || later.HumanIntervened {
		t.Errorf("human_intervened was %v, %v and %v", lost.HumanIntervened, next.HumanIntervened, later.HumanIntervened)
	}
}
