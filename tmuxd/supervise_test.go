package tmuxd

import (
	"io"
	"strings"
	"testing"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// onlySession finds a session as a viewer does, and then pauses the agents, which must not hold a person back.
func onlySession(t *testing.T) (*Directory, Found) {
	directory := NewDirectory(Place{})
	t.Cleanup(directory.Close)
	if err := brake.Engage(); err != nil {
		t.Fatal(err)
	}
	return directory, termtest.Must(directory.List(t.Context()))(t)[0]
}

func TestPersonListsAndClosesADaemonsSession(t *testing.T) {
	testenv.Home(t)
	runDaemon(t, 0)
	newAgent(t, "").open(sessions.Options{}, "").Line("echo listed")
	directory, found := onlySession(t)
	if found.LastCommand != "echo listed" || found.Where == "" {
		t.Errorf("a person sees %s", termtest.Show(found.Row))
	}
	if brief := termtest.Show(found.Brief()); strings.Contains(brief, "listed") || strings.Contains(brief, "where") {
		t.Errorf("an agent sees %s", brief)
	}
	if err := found.Remote.Dismiss(t.Context()); err != nil || len(termtest.Must(directory.List(t.Context()))(t)) > 0 {
		t.Errorf("the session was not closed: %v", err)
	}
}

func TestPersonSendsABreak(t *testing.T) {
	testenv.Home(t)
	sshtest.Serve(t, "console", func(c sshtest.Channel) int {
		_, _ = io.WriteString(c, "switch# ")
		_, _ = io.Copy(io.Discard, c)
		return 0
	})
	m := termtest.Manager(t)
	opened, err := m.OpenSSH(t.Context(), sessions.Options{Timeout: testenv.Patience}, sessions.SSHOptions{Host: "console"}, "")
	s := termtest.Wrap(t, m, opened, err)
	t.Cleanup(termtest.Must(Publish(m))(t).Close)
	_, found := onlySession(t)
	if err := found.Remote.Break(t.Context()); err != nil {
		t.Fatal(err)
	}
	if s.Shows(`\[break\]`); s.Now().HumanInControl {
		t.Error("control was not handed back")
	}
}
