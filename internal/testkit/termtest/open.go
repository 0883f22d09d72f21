package termtest

import (
	"path/filepath"
	"testing"
	"time"

	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// WithHooks has hooks typed at any prompt that is shaped like a shell's.
var WithHooks = sessions.Options{ShellIntegration: "on"}

// Bash opens bash at its first prompt, in a new home.
func Bash(t testing.TB) Term {
	t.Helper()
	testenv.Need(t, "bash")
	testenv.Home(t)
	return Local(t, "bash", sessions.Options{}).Await(sessions.AtPrompt)
}

// Python runs a script in which the terminal is raw and say writes to it.
func Python(t testing.TB, script string) Term {
	t.Helper()
	testenv.Need(t, "python3")
	const prelude = "import os, select, time, tty\ntty.setraw(0)\nsay = lambda s: os.write(1, s.encode())\n"
	return Local(t, "python3 "+testenv.Write(t, filepath.Join(testenv.Home(t), "p.py"), prelude+script), sessions.Options{})
}

// OverSSH opens a command, or the login shell if it is empty, on a host of the test's SSH config.
func OverSSH(t testing.TB, m *sessions.Manager, host, command string) Term {
	t.Helper()
	opened, err := m.OpenSSH(t.Context(), sessions.Options{Timeout: testenv.Patience}, sessions.SSHOptions{Host: host}, command)
	return Wrap(t, m, opened, err)
}

// FarBash logs in, from a new home, to a machine whose link takes so long each way.
func FarBash(t testing.TB, delay time.Duration) Term {
	t.Helper()
	testenv.Home(t)
	sshtest.Serve(t, "lab", sshtest.Shell).Delay(delay)
	return OverSSH(t, Manager(t), "lab", "").Await(sessions.AtPrompt)
}
