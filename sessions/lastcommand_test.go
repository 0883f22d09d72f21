package sessions_test

import (
	"io"
	"testing"

	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/vt"
)

func TestLastCommandIsNeverAPassword(t *testing.T) {
	testenv.Need(t, "bash")
	testenv.Home(t)
	m := termtest.Manager(t)
	opened, err := m.OpenLocal(t.Context(), sessions.Options{Timeout: testenv.Patience}, sessions.LocalOptions{})
	s, near := termtest.Wrap(t, m, opened, err), m.Near()[0]
	is := func(want string) {
		t.Helper()
		if got := near.LastCommand(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	const ask = "read -rsp 'Password: ' x"
	s.Line(ask).Is(sessions.PasswordPrompt)
	s.Line("hunter2").Is(sessions.AtPrompt)
	s.Line("")
	is(ask)
	s.Keys("export API_")
	is(ask)
	s.Line("TOKEN=hunter2")
	is("export API_TOKEN=[REDACTED]")
	s.Line("true\nhunter2")
	is("true …")
	if err := near.Type(t.Context(), []sessions.HumanInput{{Key: &vt.Key{Rune: ':'}}, {Key: &vt.Key{Name: "enter"}}}); err != nil {
		t.Fatal(err)
	}
	is(":")
}

func TestLastCommandIsWholeBeforeItsEchoIs(t *testing.T) {
	testenv.Home(t)
	sshtest.Serve(t, "slow", func(c sshtest.Channel) int {
		_, _ = io.WriteString(c, "switch# ")
		_, _ = io.CopyN(c, c, 2)
		_, _ = io.Copy(io.Discard, c)
		return 0
	})
	m := termtest.Manager(t)
	s, near := termtest.OverSSH(t, m, "slow", "switch").Await(sessions.AtPrompt), m.Near()[0]
	press := func(in sessions.HumanInput) {
		if err := near.Type(t.Context(), []sessions.HumanInput{in}); err != nil {
			t.Fatal(err)
		}
	}
	press(sessions.HumanInput{Paste: "show clock"})
	s.Shows("switch# sh")
	s.Await(sessions.AtPrompt)
	press(sessions.HumanInput{Key: &vt.Key{Name: "enter"}})
	if got := near.LastCommand(); got != "show clock" {
		t.Errorf("got %q", got)
	}
}
