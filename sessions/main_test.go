package sessions_test

import (
	"testing"

	"go.uber.org/goleak"

	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// start opens a command, in the home that the test has set up.
func start(t testing.TB, command string) termtest.Term {
	t.Helper()
	return termtest.Local(t, command, sessions.Options{})
}

// program opens a program at its first prompt, in a new home.
func program(t testing.TB, name, arguments string) termtest.Term {
	t.Helper()
	testenv.Need(t, name)
	testenv.Home(t)
	return start(t, name+" "+arguments).Await(sessions.AtPrompt)
}
