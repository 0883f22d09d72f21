package sessions_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// These tests are about shells that somebody else has started, into which our hooks are typed.

// nearAndFar runs a test with bash on this machine, and over SSH.
func nearAndFar(t *testing.T, test func(t *testing.T, s termtest.Term)) {
	t.Run("near", func(t *testing.T) { test(t, termtest.Bash(t)) })
	t.Run("far", func(t *testing.T) { test(t, termtest.FarBash(t, 0)) })
}

func TestEveryShellInsideAnother(t *testing.T) {
	for _, shell := range append(shells(), "dash", "busybox ash") {
		t.Run(filepath.Base(shell), func(t *testing.T) {
			testenv.Need(t, strings.Fields(shell)[0])
			nearAndFar(t, func(t *testing.T, s termtest.Term) {
				s.Line(shell).Is(sessions.AtPrompt).NoCode()
				dir := filepath.Join(os.Getenv("HOME"), "a b%41;n=9;é")
				r := s.Line("mkdir '" + dir + "'; cd '" + dir + "'; echo \"a!b\"; sh -c 'exit 5' # note").Prints("a!b").Exits(5)
				r.Check(r.Cwd == dir && r.EarlierOutput == "" && r.Warning == "", "the folder, and nothing else")
				s.Line("printf unfinished").Prints("unfinished").Exits(0)
				r = s.Line(`echo "open`).NoCode()
				r.Check(r.Continuation, "a continuation")
				s.Line(`shut"`).Prints("open\nshut").Exits(0)
				s.Key("ctrl+c").Is(sessions.AtPrompt).NoCode()
				if screen := *s.Shows("").Screen; strings.Contains(screen, "__pm") {
					t.Errorf("the screen is\n%s", screen)
				}
				s.Line("exit 4").Exits(4)
				s.Line("(exit 6)").Exits(6)
			})
		})
	}
}

func TestExecKeepsExitCodes(t *testing.T) {
	nearAndFar(t, func(t *testing.T, s termtest.Term) {
		for _, shell := range []string{"bash", "zsh", "dash", "bash"} {
			s.Line("exec " + testenv.Need(t, shell)).Is(sessions.AtPrompt)
			s.Line(`echo "a!b"; (exit 3)`).Prints("a!b").Exits(3)
		}
	})
}

func TestWhereIsToldWhenItChanges(t *testing.T) {
	testenv.Need(t, "unshare")
	s := termtest.Bash(t)
	here := s.Now().Where
	if r := s.Line("unshare --uts hostname other"); *r.ExitCode != 0 || r.Where != "" {
		testenv.Missing(t, "a host name of its own needs root and namespaces")
	}
	s.Line("unshare --uts sh -c 'hostname other.example; exec bash'").Is(sessions.AtPrompt)
	user, _, _ := strings.Cut(here, "@")
	there := user + "@other"
	for _, step := range []struct{ command, told, is string }{{"true", there, there}, {"true", "", there}, {"exit", here, here}, {"true", "", here}} {
		if r := s.Line(step.command).Exits(0); r.Where != step.told || s.Now().Where != step.is {
			t.Errorf("%s told %q, and is at %q", step.command, r.Where, s.Now().Where)
		}
	}
}

func TestAnotherUsersShell(t *testing.T) {
	testenv.Need(t, "su")
	testenv.Need(t, "sudo")
	if os.Geteuid() != 0 {
		t.Skip("only root can become another user without a password")
	}
	nearAndFar(t, func(_ *testing.T, s termtest.Term) {
		for _, enter := range []string{"cd /; su -s /bin/sh nobody", "sudo -u nobody bash --norc"} {
			s.Line(enter).Is(sessions.AtPrompt)
			r := s.Line("(exit 3)").Exits(3)
			r.Check(strings.HasPrefix(r.Where, "nobody@"), "the other user")
			s.Line("exit 4").Exits(4)
		}
	})
}

func TestFarShellKeepsItsStatusAndItsHistory(t *testing.T) {
	for shell, rc := range map[string][2]string{
		"bash": {".bashrc", "PS1='box$ '; HISTFILE=~/history; PROMPT_COMMAND='history -a'; set -u; (exit 7)"},
		"zsh":  {".zshrc", "PS1='box%% '; HISTFILE=~/history; SAVEHIST=9; HISTSIZE=9; set -u; (exit 7)"},
	} {
		t.Run(shell, func(t *testing.T) {
			home := testenv.Home(t)
			testenv.Write(t, filepath.Join(home, rc[0]), rc[1]+"\n")
			sshtest.Serve(t, "lab", sshtest.Shell)
			s := termtest.OverSSH(t, termtest.Manager(t), "lab", testenv.Need(t, shell)).Await(sessions.AtPrompt)
			s.Line("echo $?").Prints("7").Exits(0)
			s.Line("exit").Is(sessions.Exited)
			if got := testenv.Read(t, home+"/history"); got != "echo $?\nexit\n" {
				t.Errorf("the history is %q", got)
			}
		})
	}
}

func TestSetUpPassesSetEAndSetU(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "dash", "busybox ash"} {
		t.Run(shell, func(t *testing.T) {
			testenv.Need(t, strings.Fields(shell)[0])
			s := termtest.FarBash(t, 0)
			s.Line(shell)
			s.Keys("set -aeux; false && true<Enter>").Is(sessions.AtPrompt)
			// A program was started from this prompt, so the signs of the first are gone. A person would know it all the same.
			termtest.Must(s.Handle.(*sessions.Session).Attach(t.Context(), termtest.WithHooks))(t)
			r := s.Line("{ echo $?; set +x; } 2>/dev/null").Prints("1").Exits(0)
			r.Check(r.EarlierOutput == "", "no trace of the set-up")
		})
	}
}

func TestPromptOfSeveralLinesIsNeitherOutputNorDoubled(t *testing.T) {
	testenv.Write(t, testenv.Home(t)+"/.bashrc", `PS1='\nat \t\nbox$ '`+"\n")
	sshtest.Serve(t, "lab", sshtest.Shell)
	s := termtest.OverSSH(t, termtest.Manager(t), "lab", "").Await(sessions.AtPrompt)
	r := s.Line("echo hi").Prints("hi")
	r.Check(r.EarlierOutput == "" && strings.Count(*s.Shows("").Screen, "at ") == 2, "two prompts on the screen, and none in the output")
}

func TestLineFromElsewhereSurvivesTheSetUp(t *testing.T) {
	// The hooks ask for the host's name, so that is a moment at which a log can be made to print.
	testenv.Write(t, testenv.Home(t)+"/.bashrc", "PS1='box$ '; uname() { echo '[ 12.5] fan rpm=900' >/dev/tty; echo box; }\n")
	sshtest.Serve(t, "lab", sshtest.Shell)
	r := termtest.OverSSH(t, termtest.Manager(t), "lab", "").Await(sessions.AtPrompt).Line("echo hi").Prints("hi").Exits(0)
	r.Check(r.EarlierOutput == "[ 12.5] fan rpm=900", "the log's line")
}

func TestSetUpPassesTheGateFirst(t *testing.T) {
	s := termtest.FarBash(t, 0)
	var seen []gate.Entry
	refusal := fault.New(fault.AuditUnavailable, "not now")
	ctx := gate.With(t.Context(), func(_ context.Context, e gate.Entry) error {
		if seen = append(seen, e); len(seen) == 1 {
			return refusal
		}
		return nil
	})
	before := s.Now().Cursor
	_, err := s.Send(ctx, sessions.Input{Kind: sessions.Text, Text: "true", Wait: termtest.Patient})
	if termtest.Refused(t, fault.AuditUnavailable, err); s.Now().Cursor != before {
		t.Error("something was typed")
	}
	for range 2 {
		termtest.Must(s.Send(ctx, sessions.Input{Kind: sessions.Text, Text: "true", Wait: termtest.Patient}))(t)
	}
	if len(seen) != 4 || !seen[1].SetUp || seen[2].SetUp || seen[3].SetUp {
		t.Errorf("the gate saw %s", termtest.Show(seen))
	}
}

func TestHooksCanBeKeptOut(t *testing.T) {
	for name, o := range map[string]sessions.Options{"argument": {ShellIntegration: "OFF"}, "environment": termtest.WithHooks} {
		t.Run(name, func(t *testing.T) {
			if testenv.Home(t); name == "environment" {
				t.Setenv("PTY_MCP_SHELL_INTEGRATION", "0")
			}
			link, m := sshtest.Serve(t, "lab", sshtest.Shell), termtest.Manager(t)
			opened, err := m.OpenSSH(t.Context(), o, sessions.SSHOptions{Host: "lab"}, "")
			termtest.Wrap(t, m, opened, err).Await(sessions.AtPrompt).Line("sleep 0.3; type __pm_done 2>&1 | grep -c 'not found'").Prints("1").NoCode()
			if link.Channels.Load() != 1 {
				t.Error("a second channel was opened")
			}
		})
	}
	_, err := termtest.Manager(t).OpenLocal(t.Context(), sessions.Options{ShellIntegration: "yes please"}, sessions.LocalOptions{})
	termtest.Refused(t, fault.InvalidParams, err)
}

func TestProgramThatPrintsAShellsPromptGetsOnlyWhatWasSent(t *testing.T) {
	needProc(t)
	nearAndFar(t, func(t *testing.T, s termtest.Term) {
		script := testenv.Write(t, os.Getenv("HOME")+"/ask", "#!/bin/bash\nread -erp 'ada@box:~$ ' line; echo \"got $line\"\n")
		for _, command := range []string{script, `read -erp 'ada@box:~$ ' line; echo "got $line"`, `printf 'ada@box:~$ '; head -n1 | sed 's/^/got /'`} {
			s.Line(command).NoCode()
			s.Line("this").Prints("got this").Exits(0)
		}
	})
}

func TestShellsThatWeHaveNoHooksFor(t *testing.T) {
	for shell, warns := range map[string]bool{"mksh": false, "bash -r": false, "tcsh": true} {
		t.Run(shell, func(t *testing.T) {
			testenv.Need(t, strings.Fields(shell)[0])
			testenv.Home(t)
			sshtest.Serve(t, "lab", sshtest.Shell)
			m := termtest.Manager(t)
			opened, err := m.OpenSSH(t.Context(), termtest.WithHooks, sessions.SSHOptions{Host: "lab"}, shell)
			s := termtest.Wrap(t, m, opened, err).Await(sessions.AtPrompt)
			r := s.Line("echo one").Prints("one").NoCode()
			r.Check((r.Warning != "") == warns && (r.EarlierOutput != "") == warns, "a word only where the line was rejected")
			r = s.Line("echo two").Prints("two")
			r.Check(r.Warning == "" && r.EarlierOutput == "", "no second try")
		})
	}
}

func TestFarKernelTellsQuestionsFromOutput(t *testing.T) {
	needProc(t)
	s := termtest.FarBash(t, 0)
	for _, text := range []string{"a# ", "Restarting nginx: ", "Password: "} {
		s.Line("printf '" + text + "'; sleep 0.5; echo ok").Prints(text + "ok").Exits(0)
	}
	for command, state := range map[string]sessions.State{
		"read -rsp 'Clave › ' p": sessions.PasswordPrompt, "read -rp 'Name: ' n": sessions.InputPrompt, "sleep 0.4; head -n1": sessions.InputPrompt,
	} {
		r := s.Line(command).Is(state)
		r.Check(r.WaitEnded == sessions.EndedInput, "a sure ending")
		s.Line("x").Exits(0)
	}
	gate, open := termtest.Gate(t)
	s.Until("printf 'Password: '; "+gate, "Password")
	s.Await(sessions.Running)
	_, err := s.AwaitsSecret(t.Context())
	termtest.Refused(t, fault.NotAwaitingSecret, err)
	open()
}

func TestSecretIsNotTypedAtAFarPromptThatHasStoppedReading(t *testing.T) {
	needProc(t)
	s := termtest.FarBash(t, 0)
	gate, open := termtest.Gate(t)
	defer open()
	stopped := os.Getenv("HOME") + "/stopped"
	s.Line("sh -c 'echo $$ >" + stopped + "; stty -echo; printf Password:; exec cat'; " + gate).Is(sessions.PasswordPrompt)
	question := termtest.Must(s.AwaitsSecret(t.Context()))(t)
	reader := lastNumber(t, strings.TrimSpace(testenv.Read(t, stopped)))
	termtest.Must(0, syscall.Kill(reader, syscall.SIGPIPE))(t) // which bash doesn't report
	testenv.Eventually(t, "the reader's end", func() bool { return testenv.Gone(reader) })
	value := termtest.Must(secret.New([]byte(termtest.Password)))(t)
	defer value.Zero()
	_, err := s.SendSecret(t.Context(), sessions.SecretRequest{Value: value, For: question})
	termtest.Refused(t, fault.NotAwaitingSecret, err)
}

func TestShellThatAnswersTheProbeLateIsGivenNoCommandToRead(t *testing.T) {
	testenv.Write(t, testenv.Home(t)+"/.bashrc", "PS1='box$ '; echo $$ >~/pid\n")
	sshtest.Serve(t, "lab", sshtest.Shell)
	s := termtest.OverSSH(t, termtest.Manager(t), "lab", "").Await(sessions.AtPrompt)
	termtest.WhileStopped(t, lastNumber(t, strings.TrimSpace(testenv.Read(t, os.Getenv("HOME")+"/pid"))), func() {
		for range 2 {
			_, err := s.Try(sessions.Input{Text: "echo never"})
			termtest.Refused(t, fault.NotAtPrompt, err)
		}
	})
	s.Shows(" pm=0=")
	s.Line("printf '[%s]' a b").Prints("[a][b]")
	s.Line("history | grep -c 'echo neve[r]'").Prints("0")
}

// backlog is a terminal's channel that stops for a while in mid-line, while the host's other channels go on.
type backlog struct {
	ssh.Channel
	stalled bool
}

func (b *backlog) Write(p []byte) (int, error) {
	if i := bytes.Index(p, []byte("final")); i >= 0 && !b.stalled {
		b.stalled = true
		n, _ := b.Channel.Write(p[:i+2])
		time.Sleep(1500 * time.Millisecond)
		rest, err := b.Channel.Write(p[n:])
		return n + rest, err
	}
	return b.Channel.Write(p)
}

func TestFarKernelDoesNotOvertakeAFlood(t *testing.T) {
	needProc(t)
	testenv.Write(t, testenv.Home(t)+"/flood", termtest.Numbers(20000)+"\nfinal line\n")
	sshtest.Serve(t, "lab", func(c sshtest.Channel) int {
		c.Channel = &backlog{Channel: c.Channel}
		return sshtest.Shell(c)
	})
	r := termtest.OverSSH(t, termtest.Manager(t), "lab", "").Await(sessions.AtPrompt).Line("cat flood").Exits(0)
	r.Check(strings.HasSuffix(r.Output, "\nfinal line"), "all of the output")
}

func TestLinesThroughARelayWaitForTheirEcho(t *testing.T) {
	needProc(t)
	testenv.Need(t, "ssh")
	s := termtest.Bash(t)
	sshtest.Serve(t, "lab", sshtest.Shell).Delay(10 * time.Millisecond)
	s.Line("ssh -F ~/ssh_config lab")
	s.Await(sessions.AtPrompt).Do(sessions.Input{Text: "head -n2 | tr a-z A-Z\none\ntwo", LineByLine: true}).Prints("ONE\nTWO")
}

func TestNoChannelIsOpenedForAShellBehindADevice(t *testing.T) {
	testenv.Home(t)
	link := sshtest.Serve(t, "switch", func(c sshtest.Channel) int {
		c.Command = `printf 'sw1#'; read -r _; exec bash`
		return sshtest.Shell(c)
	})
	s := termtest.OverSSH(t, termtest.Manager(t), "switch", "").Await(sessions.AtPrompt)
	s.Line("start shell")
	s.Await(sessions.AtPrompt).Line("sleep 0.5; (exit 3)").Exits(3)
	if link.Channels.Load() != 1 {
		t.Error("a second channel was opened")
	}
}

func TestTimeoutShorterThanTheRoundTrip(t *testing.T) {
	s := termtest.FarBash(t, 150*time.Millisecond)
	s.Line("true")
	r := s.Do(sessions.Input{Text: "echo first", Wait: sessions.Wait{Timeout: time.Millisecond}})
	r.Check(r.TimedOut && r.State == sessions.Running, "a command that is still running")
	r = s.Line("sleep 1; echo second; (exit 2)").Exits(2)
	r.Check(strings.HasSuffix(r.Output, "second"), "its own output")
}

func TestCommandsInsideAFarTmux(t *testing.T) {
	testenv.Need(t, "tmux")
	s := termtest.FarBash(t, 0)
	s.Line("tmux -f /dev/null -S ~/tmux new bash")
	s.Shows(`^box\$$`)
	defer s.Line("exit")
	for _, command := range []string{"sleep 0.3; echo finished", ": " + strings.Repeat("finished ", 30) + "; sleep 0.3; echo finished"} {
		r := s.Await(sessions.AtPrompt).Until(command, "finished")
		r.Check(r.MatchLine == "finished" && r.Warning == "", "the output")
	}
	r := s.Await(sessions.AtPrompt).Line("seq 100")
	r.Check(strings.Contains(r.Warning, "scrolled out"), "a word about the missing lines")
	// The screen scrolls, which moves the older lines.
	r = s.Await(sessions.AtPrompt).Until("sleep 0.3; echo 99 again", "^99")
	r.Check(r.MatchLine == "99 again" && r.Warning == "", "the new line")
	r = s.Await(sessions.AtPrompt).Line("clear")
	r.Check(r.Warning == "", "no warning")
}
