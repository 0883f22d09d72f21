package termtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// Conformance checks what every kind of session must do. open returns a session of 40 by 120 on this
// machine, in which bash stands at the prompt "box$ ".
func Conformance(t *testing.T, open func(t *testing.T) Term) {
	testenv.Need(t, "bash")
	run(t, open, false, behaviours, answerBehaviours, newsBehaviours, shellBehaviours, ruleBehaviours)
}

// ConformanceAtOnce is Conformance for sessions that spend their time waiting. They share one home.
func ConformanceAtOnce(t *testing.T, open func(t *testing.T) Term) {
	testenv.Need(t, "bash")
	run(t, open, true, behaviours, answerBehaviours, newsBehaviours, shellBehaviours, ruleBehaviours)
}

// ShellConformance is the part of Conformance that holds in any POSIX shell.
func ShellConformance(t *testing.T, open func(t *testing.T) Term) {
	run(t, open, false, shellBehaviours, ruleBehaviours)
}

type behaviour = func(t *testing.T, s Term)

func run(t *testing.T, open func(t *testing.T) Term, atOnce bool, sets ...map[string]behaviour) {
	// t.Parallel would refuse a test that has set the environment.
	var running sync.WaitGroup
	slots := make(chan struct{}, map[bool]int{false: 1, true: 6}[atOnce])
	for _, set := range sets {
		for name, behave := range set {
			slots <- struct{}{}
			running.Go(func() {
				defer func() { <-slots }()
				t.Run(name, func(t *testing.T) { behave(t, open(t)) })
			})
		}
	}
	running.Wait()
}

// Gate returns a command that waits, without reading the terminal, until open is called.
// It is short, since the echo of a command that wraps could put any of its words at the start of a row, like output.
func Gate(t testing.TB) (command string, open func()) {
	t.Helper()
	path := filepath.Join(testenv.ShortDir(t), "gate")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { // a job that has left its terminal would wait for ever
		if writer, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			_ = writer.Close()
		}
	})
	return "cat " + path, func() { testenv.Write(t, path, "") }
}

// Numbers returns what seq prints, without the last newline.
func Numbers(n int) string {
	var out strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintln(&out, i)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

var behaviours = map[string]behaviour{
	"the encoding can be changed": func(_ *testing.T, s Term) {
		s.Configured(sessions.Change{Encoding: "big5"}).Line(`printf '\xa4\xa4\n'`).Prints("中")
		s.Configured(sessions.Change{Encoding: "utf-8"}).Line("echo é").Prints("é")
	},
	"output is rendered": func(_ *testing.T, s Term) {
		s.Line(`printf '1%%\r\033[32m100%%\033[0m\n\ta\tb\n\n中文\n'`).Prints("100%\n\ta\tb\n\n中文")
		long := strings.Repeat("0123456789", 30)
		s.Line("echo " + long).Prints(long)
		s.Line("printf unfinished").Prints("unfinished")
	},
	"the cursor query is answered": func(_ *testing.T, s Term) {
		s.Until(`stty -echo; printf '\033[3;7H中\033[6n'; IFS= read -rs -d R r; stty echo; echo; echo "at ${r#*[}"`, "^at 3;9")
	},
	"a full-screen program shows its screen": func(t *testing.T, s Term) {
		testenv.Need(t, "vim")
		s.Line("vim -u NONE -N -n " + testenv.Write(t, filepath.Join(t.TempDir(), "a"), "first\n第二行\n"))
		if view := s.Shows("first\n第二行\n~"); !view.AltScreen {
			t.Fatalf("vim is not on the alternate screen: %s", Show(view))
		}
		s.Await(sessions.Fullscreen).Until(":q", `^box\$`)
		s.Await(sessions.AtPrompt).Line("echo back").Prints("back")
	},
	"an option is chosen by its label": func(t *testing.T, s Term) {
		s.Line("select fruit in apple pear plum; do echo got $fruit; break; done").Is(sessions.Menu)
		s.Select("Pear", "").Prints("got pear")
		testenv.Need(t, "dialog")
		s.Line(`fruit=$(dialog --stdout --no-tags --menu Fruit 10 40 3 1 Apple 2 Pear 3 Plum 4 Fig 5 Lime); echo; echo got $fruit`)
		s.Shows("Plum")
		s.Await(sessions.Menu).Select("Lime", "")
		s.Shows("^got 5")
	},
	"a secret reaches only the program":            secretReachesOnlyTheProgram,
	"a staged secret is sent once":                 stagedSecretIsSentOnce,
	"a prompt that was shown before is not masked": shownPromptIsNotMasked,
	"an answer that is not delivered is in the next": func(t *testing.T, s Term) {
		ctx, receipts := receipt.Hold(t.Context())
		in := sessions.Input{Kind: sessions.Text, Text: "echo lost", Wait: Patient}
		Result{Must(s.Send(ctx, in))(t), t}.Prints("lost")
		receipts.Undo()
		ctx, receipts = receipt.Hold(t.Context())
		Result{Must(s.Read(ctx, Patient))(t), t}.Prints("lost")
		receipts.Commit()
		s.Unread().Prints("")
	},
	"the gate sees each line where it is typed": gateSeesEachLine,
	"text on the line is shown, and the line that ran": func(_ *testing.T, s Term) {
		r := s.Keys("echo a ")
		r.Check(r.PendingInput == "echo a " && s.Now().PendingInput == "echo a ", "the pending text")
		r = s.Line("b").Prints("a b")
		r.Check(r.PendingInput == "" && strings.Contains(r.Warning, `"echo a b"`), "the whole line in a warning")
		r = s.Keys("<Up><Left*2>")
		r.Check(r.PendingInput == "echo a b", "the line from the history")
		r = s.Line("x").Prints("ax b")
		r.Check(strings.Contains(r.Warning, `"echo ax b"`), "the whole line in a warning")
		s.Line("read -rsp 'Password: ' p").Is(sessions.PasswordPrompt)
		r = s.Keys("half")
		r.Check(r.PendingInput == "" && s.Now().PendingInput == "", "nothing pending at a password prompt")
	},
	"an Escape or an unread reply joins no command": func(_ *testing.T, s Term) {
		for _, mode := range []string{"emacs", "vi"} {
			s.Line("set -o " + mode)
			s.Key("escape")
			s.Line("echo after").Prints("after")
			s.Line(`printf '\033[c\033[6n'; sleep 0.2; echo`)
			s.Line("echo clean").Prints("clean")
		}
	},
	"a command is not typed into a pager or a pause": func(t *testing.T, s Term) {
		for prompt, state := range map[string]sessions.State{"--More--": sessions.Pager, "Press any key to continue": sessions.Confirmation} {
			s.Line("read -rsn1 -p '" + prompt + "'; echo").Is(state)
			_, err := s.Try(sessions.Input{Text: "xecho mangled"})
			Refused(t, fault.NotAtPrompt, err)
			s.Key("q").Is(sessions.AtPrompt)
		}
	},
	"stop_on ends a block, and line by line answers a question": func(_ *testing.T, s Term) {
		r := s.Do(sessions.Input{Text: "echo one # ERR\necho ERR two\necho three", StopOn: `ERR|\$`}).Prints("one\nERR two")
		r.Check(r.StoppedAt != nil && *r.StoppedAt == sessions.StoppedAt{Line: 2, Text: "echo ERR two"}, "the line that stopped it")
		r = s.Do(sessions.Input{Text: "read -r name\nAda\necho hello $name", LineByLine: true}).Prints("hello Ada")
		r.Check(r.StoppedAt == nil, "no stop")
		s.Do(sessions.Input{Text: "head -n2 | tr a-z A-Z\none\ntwo", LineByLine: true}).Prints("ONE\nTWO")
	},
	"closing ends it": func(t *testing.T, s Term) {
		if err := s.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Try(sessions.Input{Text: "true"}); !fault.Is(err, fault.SessionClosed) && !fault.Is(err, fault.SessionNotFound) {
			t.Fatalf("typing after closing gave %v", err)
		}
	},
}
