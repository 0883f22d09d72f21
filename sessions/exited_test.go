package sessions_test

import (
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func TestExitedSessionsWithTheLeastToLoseAreDroppedFirst(t *testing.T) {
	testenv.Home(t)
	m := termtest.Manager(t)
	open := func(command string) termtest.Term {
		opened, err := m.OpenLocal(t.Context(), sessions.Options{Timeout: testenv.Patience}, sessions.LocalOptions{Command: command})
		return termtest.Wrap(t, m, opened, err)
	}
	// exitUnseen ends a program after its opening has been answered.
	exitUnseen := func(then string) termtest.Term {
		gate := testenv.ShortDir(t) + "/gate"
		opened, err := m.OpenLocal(t.Context(), sessions.Options{Timeout: 1}, sessions.LocalOptions{Command: "until [ -e " + gate + " ]; do sleep 0.01; done; " + then})
		s := termtest.Wrap(t, m, opened, err)
		testenv.Write(t, gate, "")
		<-s.Handle.(*sessions.Session).Done()
		return s
	}
	oldest, silent, read := exitUnseen("echo precious"), exitUnseen("exit 3"), exitUnseen("echo read")
	read.Unread().Prints("read")
	shown := open("echo shown")
	if !strings.Contains(shown.Opened.Output, "shown") {
		<-shown.Handle.(*sessions.Session).Done()
		shown.Unread()
	}
	for range 96 {
		exitUnseen("echo unread")
	}
	for i, next := range []termtest.Term{read, shown, silent, oldest} {
		if _, err := m.Get(next.Opened.ID); err != nil {
			t.Fatalf("session %d went too early: %v", i, err)
		}
		exitUnseen("echo unread")
		_, err := m.Get(next.Opened.ID)
		termtest.Refused(t, fault.SessionNotFound, err)
		if !strings.Contains(err.Error(), "only 100") {
			t.Errorf("the error doesn't give the limit: %v", err)
		}
	}
}
