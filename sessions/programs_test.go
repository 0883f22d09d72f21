package sessions_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func TestDash(t *testing.T) {
	s := program(t, "dash", "")
	s.Line("cat <<E\n\ta\tb\nE").Prints("\ta\tb").Is(sessions.AtPrompt)
	r := s.Line("echo 'open")
	r.Check(r.Continuation, "a continuation")
	s.Line("shut'").Prints("open\nshut")
}

func TestPython(t *testing.T) {
	s := program(t, "python3", "-q")
	s.Line("def f(n):\n\treturn 'a\tb' * n\n\nprint(f(2))").Prints("a\tba\tb")
	s.Line("for i in range(2):\n    print(i)\n").Prints("0\n1")
	if kernelShowsReads() {
		s.Line("import time; print('>>> ', end='', flush=True); time.sleep(0.4); print('late')").Prints(">>> late")
	}
	s.Line("import getpass; p = getpass.getpass('Ключ: ')").Is(sessions.PasswordPrompt)
	s.Line("hidden").Prints("").Is(sessions.AtPrompt)
	s.Line("input('Name: ')").Is(sessions.InputPrompt)
	s.Line("Ada").Prints("'Ada'")
}

func TestNode(t *testing.T) {
	s := program(t, "node", "")
	s.Line("6 * 7").Prints("42").Is(sessions.AtPrompt)
	s.Line("await new Promise(done => setTimeout(() => done(1), 400))").Prints("1")
	s.Line("[1,\n2].length").Prints("2")
	s.Line("'" + strings.Repeat("x", 300) + "'.length").Prints("300")
}

func TestSQLite(t *testing.T) {
	s := program(t, "sqlite3", "")
	r := s.Line("select 1,")
	r.Check(r.Continuation, "a continuation")
	s.Line("2;").Prints("1|2")
	s.Line("create table t(a);\ninsert into t values(5);\nselect *\nfrom t;").Prints("5")
}

func TestGDB(t *testing.T) {
	s := program(t, "gdb", "-q -nx")
	s.Line("print 6*7").Prints("$1 = 42").Is(sessions.AtPrompt)
	s.Line("shell sleep 0.4; echo late").Prints("late")
	s.Line("help all").Is(sessions.Pager)
	s.Line("q").Is(sessions.AtPrompt)
}

func TestPowerShell(t *testing.T) {
	t.Setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
	t.Setenv("POWERSHELL_UPDATECHECK", "Off")
	s := program(t, "pwsh", "-NoLogo")
	s.Line("(Get-Module PSReadLine).Name").Prints("PSReadLine")
	s.Line("$true").Prints("True").Is(sessions.AtPrompt)
	s.Line("Test-Path ~").Prints("True")
	s.Line("'héllo 世界'").Prints("héllo 世界")
	s.Line("Start-Sleep -Milliseconds 400; 1..50 | Measure-Object | % Count").Prints("50")
	s.Line("1..50").Prints(termtest.Numbers(50))
	s.Line("'" + strings.Repeat("x", 300) + "'.Length").Prints("300")
}

func TestGitAddPatch(t *testing.T) {
	testenv.Need(t, "git")
	s := termtest.Bash(t)
	s.Line("cd; git init -q r && cd r && seq 30 >f && git add f && (echo top; seq 30; echo end) >f").Exits(0)
	s.Line("git add -p").Is(sessions.Confirmation)
	s.Line("y").Is(sessions.Confirmation)
	s.Line("n").Exits(0)
	s.Line("git diff | grep -c '^+[te]'").Prints("1")
}

func TestSSHKeygen(t *testing.T) {
	testenv.Need(t, "ssh-keygen")
	s := termtest.Bash(t)
	s.Line("ssh-keygen -q -t ed25519").Is(sessions.InputPrompt)
	s.Line(filepath.Join(os.Getenv("HOME"), "key")).Is(sessions.PasswordPrompt)
	s.Line("a phrase").Is(sessions.PasswordPrompt)
	s.Line("a phrase").Exits(0)
	s.Line("ssh-keygen -q -f ~/key").Is(sessions.Confirmation)
}

func TestSudo(t *testing.T) {
	s := termtest.Bash(t)
	s.Line(sudoCommand(t) + " echo in").Is(sessions.PasswordPrompt)
	r := s.Line(termtest.Password).Exits(0)
	r.Check(strings.HasSuffix(r.Output, "in"), "the command's output")
}

// sudoCommand returns a real sudo that asks for termtest.Password. Its account and rules exist only in a
// private mount namespace, so the machine's own stay untouched.
func sudoCommand(t *testing.T) string {
	t.Helper()
	testenv.Need(t, "sudo")
	if os.Geteuid() != 0 || exec.Command("unshare", "-m", "true").Run() != nil {
		t.Skip("needs root, for a mount namespace")
	}
	dir := t.TempDir()
	hash := termtest.Must(exec.Command(testenv.Need(t, "perl"), "-e", `print crypt($ARGV[0], '$6$salt$')`, termtest.Password).Output())(t)
	testenv.Write(t, filepath.Join(dir, "shadow"), "nobody:"+string(hash)+":20000:0:99999:7:::\nroot:*:20000:0:99999:7:::\n")
	testenv.Write(t, filepath.Join(dir, "sudoers"), "Defaults !fqdn, !lecture, !syslog, timestamp_timeout=0\nnobody ALL=(ALL) ALL\n")
	return "unshare -m " + testenv.Write(t, filepath.Join(dir, "sudo"), `#!/bin/sh
mount -t tmpfs none /run && mount --bind `+dir+`/shadow /etc/shadow && mount --bind `+dir+`/sudoers /etc/sudoers || exit
cd / && exec setpriv --reuid nobody --regid nogroup --clear-groups sudo "$@"
`)
}

func TestPagerShowsItsScreen(t *testing.T) {
	testenv.Need(t, "less")
	s := termtest.Bash(t)
	r := s.Line("seq 500 | less").Is(sessions.Pager)
	r.Check(r.Screen != nil && strings.HasPrefix(*r.Screen, "1\n2\n"), "the screen")
	s.Do(sessions.Input{Text: "q", Raw: true}).Is(sessions.AtPrompt)
	testenv.Need(t, "more")
	s.Do(sessions.Input{Text: "seq 100 | more", AutoPage: true}).Prints(termtest.Numbers(100)).Exits(0)
}
