package sessions_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// eachShell runs a test in every shell that has integration. PTY_MCP_TEST_SHELLS names other versions.
func eachShell(t *testing.T, test func(t *testing.T, s termtest.Term, shell string)) {
	for _, shell := range shells() {
		t.Run(filepath.Base(shell), func(t *testing.T) { test(t, program(t, shell, ""), filepath.Base(shell)) })
	}
}

func shells() []string {
	return append([]string{"bash", "zsh", "fish"}, filepath.SplitList(os.Getenv("PTY_MCP_TEST_SHELLS"))...)
}

func TestExitCodesFoldersAndBounds(t *testing.T) {
	eachShell(t, func(t *testing.T, s termtest.Term, _ string) {
		dir := filepath.Join(os.Getenv("HOME"), "a b%41;é")
		r := s.Line("mkdir '" + dir + "'; cd '" + dir + "'; echo hi! # note").Prints("hi!").Exits(0)
		r.Check(r.Cwd == dir, "the folder")
		s.Line("sh -c 'exit 7'").Prints("").Exits(7)
		s.Line("").Prints("").NoCode()
		s.Line("printf 'unfinished%%'").Prints("unfinished%").Exits(0)
		s.Line("echo one\necho 'a\tb'").Prints("one\na\tb").Exits(0)
		r = s.Line("echo " + strings.Repeat("long ", 200) + "| wc -w | tr -d ' '").Prints("200")
		r.Check(r.EarlierOutput == "", "no earlier output")
		if info := s.Now(); info.Cwd != dir || *info.ExitCode != 0 {
			t.Errorf("the session is %s", termtest.Show(info))
		}
	})
}

func TestUnfinishedCommand(t *testing.T) {
	eachShell(t, func(_ *testing.T, s termtest.Term, _ string) {
		r := s.Line(`echo "open`).Is(sessions.AtPrompt).NoCode()
		r.Check(r.Continuation && r.Warning != "", "a continuation")
		r = s.Line(`shut"`).Prints("open\nshut").Exits(0)
		r.Check(!r.Continuation, "no continuation")
		s.Line(`echo "open`)
		r = s.Key("ctrl+c").Is(sessions.AtPrompt).NoCode()
		r.Check(!r.Continuation, "no continuation")
		s.Line("echo fine").Prints("fine")
	})
}

func TestSyntaxErrorIsOutputAndLeavesNothingTyped(t *testing.T) {
	eachShell(t, func(_ *testing.T, s termtest.Term, _ string) {
		r := s.Line("echo )").Is(sessions.AtPrompt)
		r.Check(strings.Contains(r.Output, ")") && !r.Continuation && (r.ExitCode == nil || *r.ExitCode != 0), "the error")
		s.Line("echo fine").Prints("fine")
	})
}

func TestKilledProgramsModesAreReset(t *testing.T) {
	eachShell(t, func(t *testing.T, s termtest.Term, _ string) {
		s.Until(`sh -c 'printf "\033[?1049h\033[?1000h\033[?25l\033(0ARMED"; trap "" TERM INT; sleep 600'`, "^ARMED")
		s.Key("sigkill").Is(sessions.AtPrompt).Exits(137)
		s.Line("echo qqq").Prints("qqq")
		if view := s.Shows("^qqq"); view.AltScreen || view.CursorHidden {
			t.Errorf("the screen is %s", termtest.Show(view))
		}
		_, err := s.Try(sessions.Input{Kind: sessions.Key, Text: "sigkill"})
		termtest.Refused(t, fault.InvalidParams, err)
	})
}

func TestSigkillEndsASubshell(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells a subshell from its shell")
	}
	s := termtest.Bash(t)
	s.Until("(echo started; read -r line; :)", "^started")
	s.Key("sigkill").Is(sessions.AtPrompt).Exits(137)
}

func TestTypedAheadInputIsNotAnsweredByTheEarlierPrompt(t *testing.T) {
	eachShell(t, func(t *testing.T, s termtest.Term, _ string) {
		gate, open := termtest.Gate(t)
		s.Until("echo waiting; "+gate, "^waiting")
		done := make(chan sessions.Observation)
		go func() {
			o, _ := s.Try(sessions.Input{Text: "sh -c 'sleep 0.1; echo second; exit 5'"})
			done <- o
		}()
		s.Shows("exit 5")
		open()
		if o := <-done; o.ExitCode == nil || *o.ExitCode != 5 || !strings.HasSuffix(o.Output, "second") {
			t.Errorf("got %s", termtest.Show(o))
		}
	})
}

func TestUsersPromptAndHooksStayAsTheyWere(t *testing.T) {
	for shell, rc := range map[string][2]string{
		"bash": {".bashrc", `set -euo pipefail; hook() { PS1="top line\n[$?]> "; }; PROMPT_COMMAND=hook`},
		"zsh":  {".zshrc", "set -euo pipefail; hook() { PROMPT=$'top line\\n'\"[$?]> \"; }; precmd_functions=(hook); RPROMPT=right"},
		"fish": {".config/fish/config.fish", "function fish_prompt; printf 'top line\\n[%s]> ' $status; end; function fish_right_prompt; echo right; end; set fish_greeting"},
	} {
		t.Run(shell, func(t *testing.T) {
			testenv.Need(t, shell)
			testenv.Write(t, filepath.Join(testenv.Home(t), rc[0]), rc[1]+"\n")
			s := start(t, shell)
			r := s.Line("echo hi; sh -c 'exit 3' && true").Prints("hi").Exits(3)
			r.Check(r.LastPrompt == "[3]>" && r.EarlierOutput == "", "the user's prompt")
			r = s.Line(map[bool]string{true: "echo $status", false: "echo $?"}[shell == "fish"]).Prints("3").Exits(0)
			r.Check(r.EarlierOutput == "", "no right-hand prompt")
		})
	}
}

func TestBashHooksSurviveTheUser(t *testing.T) {
	s := termtest.Bash(t)
	for _, command := range []string{"export PS1='new> '", "PROMPT_COMMAND=': the hook'", "source ~/.bashrc", "unset PS0", "shopt -u promptvars", "set -a"} {
		s.Line(command).Exits(0)
		s.Line("echo hi; false").Prints("hi").Exits(1)
	}
}

func TestMarksInAFileEndNothing(t *testing.T) {
	needProc(t)
	home := testenv.Home(t)
	log := filepath.Join(home, "log")
	s := termtest.Local(t, testenv.Need(t, "bash"), sessions.Options{LogFile: log})
	s.Line("true")
	testenv.Write(t, filepath.Join(home, "marks"), "\x1b]133;D;0\a\x1b]133;A\abox$ \x1b]133;B\a"+testenv.Read(t, log))
	r := s.Line("cat ~/marks; sleep 0.4; echo; echo real; false").Exits(1)
	r.Check(strings.HasSuffix(r.Output, "real"), "the real end")
}

func TestShellsWithoutOurHooks(t *testing.T) {
	testenv.Need(t, "dash")
	testenv.Home(t)
	s := termtest.Local(t, testenv.Need(t, "bash"), sessions.Options{ShellIntegration: "off"})
	s.Line("dash").Is(sessions.AtPrompt).NoCode()
	s.Line("sleep 0.4; printf late; false").Prints("late").Is(sessions.AtPrompt).NoCode()
	s.Line("exit 4").Exits(4)

	rc := testenv.Write(t, filepath.Join(t.TempDir(), "rc"),
		`PS1='\[\e]133;D;$?\a\e]7;file://far$PWD\a\e]133;A\a\]first line\n~ ☃ \[\e]133;B\a\]'`)
	s.Line("bash --rcfile " + rc).Is(sessions.AtPrompt)
	r := s.Line("cd /usr; echo far; (exit 6)").Prints("far").Exits(6)
	r.Check(r.Cwd == "/usr" && r.LastPrompt == "~ ☃", "the nested shell's marks")
	s.Line("").NoCode()
}

func TestIntegrationCanBeTurnedOff(t *testing.T) {
	t.Setenv("PTY_MCP_SHELL_INTEGRATION", "0")
	s := termtest.Bash(t)
	s.Line("printf 'box$ '; sleep 0.4; echo done").Prints("box$ done").Is(sessions.AtPrompt).NoCode()
	if raw := termtest.Must(s.Page(t.Context(), sessions.PageRequest{Raw: true}))(t).Output; strings.Contains(raw, "]133") {
		t.Errorf("there are marks in %q", raw)
	}
}

func TestSilenceIsNotCompletion(t *testing.T) {
	needProc(t)
	s := termtest.Bash(t)
	for _, lead := range []string{"Building: ", "box$ ", "Password: "} {
		s.Line("printf '" + lead + "'; sleep 0.4; echo done").Prints(lead + "done").Exits(0)
	}
}

// kernelShowsReads has a thread read its own syscall file. It sees that read, unless an emulator has made it by another number.
func kernelShowsReads() bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	call, _ := os.ReadFile("/proc/thread-self/syscall")
	return strings.HasPrefix(string(call), strconv.Itoa(syscall.SYS_READ)+" ")
}

func needProc(t *testing.T) {
	if !kernelShowsReads() {
		t.Skip("this system doesn't show whether a process is reading")
	}
}

func TestQuestions(t *testing.T) {
	needProc(t)
	s := termtest.Bash(t)
	for command, state := range map[string]sessions.State{
		"read -rp 'Nombre › ' x": sessions.InputPrompt, "read -rsp 'Clave del día › ' x": sessions.PasswordPrompt,
		"read -rp 'Go on? [y/N] ' x": sessions.Confirmation, "head -n1": sessions.InputPrompt,
	} {
		r := s.Line(command).Is(state).NoCode()
		r.Check(r.WaitEnded == sessions.EndedInput && r.AwaitingSecret == (state == sessions.PasswordPrompt), "input")
		s.Line("y\n").Is(sessions.AtPrompt).Exits(0)
	}
}

func TestAnswerThatLooksLikeAnUnechoedKeyIsOutput(t *testing.T) {
	needProc(t)
	s := termtest.Bash(t)
	s.Line("read -rsn1 key; echo $key")
	s.Keys("j").Prints("j")
}

func TestWithoutProc(t *testing.T) {
	t.Setenv("PTY_MCP_PROC", "0")
	termtest.Conformance(t, func(t *testing.T) termtest.Term { return termtest.Bash(t) })
	s := termtest.Bash(t)
	s.Line("sleep 0.4; echo done; false").Prints("done").Exits(1)
	s.Line("read -rsp 'Password: ' x").Is(sessions.PasswordPrompt)
	s.Line("x").Exits(0)
	r := s.Line("printf 'Password: '; sleep 600")
	r.Check(r.State != sessions.PasswordPrompt && r.WaitEnded == sessions.EndedQuiet && r.ExitCode == nil, "only a guess")
	s.Key("sigterm").Exits(143)
}

func TestLongLineIsRefusedInLineMode(t *testing.T) {
	needProc(t)
	s := termtest.Bash(t)
	s.Line("echo " + strings.Repeat("a", 20000) + " | wc -c").Prints("20001") // a line editor has no limit
	s.Line("stty -echo; head -n1 | wc -c; stty echo")
	_, err := s.Try(sessions.Input{Text: strings.Repeat("a", 5000)})
	termtest.Refused(t, fault.InputTooLarge, err)
	s.Do(sessions.Input{Text: strings.Repeat("a", 3000), Raw: true})
	_, err = s.Try(sessions.Input{Text: strings.Repeat("a", 2000)})
	termtest.Refused(t, fault.InputTooLarge, err)
	s.Line(strings.Repeat("a", 1095)).Prints("4096")
}

func TestHopelessWaitsEndEarly(t *testing.T) {
	s := termtest.Bash(t)
	missed := func(r termtest.Result) termtest.Result { return r.Check(!*r.Matched && !r.TimedOut, "an early end") }
	missed(s.Until("echo broke; false", "SUCCESS")).Prints("broke").Exits(1)
	r := s.Until("(sleep 0.4; echo SUCCESS) &", "^SUCCESS$")
	r.Check(*r.Matched, "the job's line")
	missed(s.Until("read -rp 'Go on? [y/N] ' x", "SUCCESS")).Is(sessions.Confirmation)
	s.Line("n")
	missed(s.Until("exit", "SUCCESS")).Is(sessions.Exited)
}

func TestTimedOutPatternLeavesOutputUnread(t *testing.T) {
	s := termtest.Bash(t)
	gate, open := termtest.Gate(t)
	s.Do(sessions.Input{Text: "echo one; " + gate, Wait: sessions.Wait{For: "never", ForTimeout: time.Millisecond}})
	s.Shows("^one")
	r := s.Do(sessions.Input{Raw: true, Wait: sessions.Wait{For: "never", ForTimeout: time.Millisecond}})
	r.Check(r.TimedOut && !*r.Matched && r.Output == "", "a timeout")
	open()
	s.Unread().Prints("one")
}

func TestNewsOfAJobIsOutput(t *testing.T) {
	for _, hook := range []string{"", "PROMPT_COMMAND=true; "} {
		s := termtest.Bash(t)
		gate, open := termtest.Gate(t)
		job := lastNumber(t, s.Line(hook+gate+" & echo $!").Output)
		open()
		testenv.Eventually(t, "the job's end", func() bool { return syscall.Kill(job, 0) != nil })
		r := s.Line("echo next")
		r.Check(strings.Contains(r.Output, "Done"), "the news")
	}
}

func TestShellInsideTmux(t *testing.T) {
	testenv.Need(t, "tmux")
	s := start(t, "tmux -f /dev/null -S "+testenv.Home(t)+"/tmux new "+testenv.Need(t, "bash")+" -i").Await(sessions.AtPrompt)
	defer s.Line("exit")
	r := s.Do(sessions.Input{Text: "sleep 0.6; echo late$?", Wait: sessions.Wait{Screen: "full"}}).Is(sessions.AtPrompt)
	r.Check(strings.Contains(*r.Screen, "late0"), "the command's end")
}
