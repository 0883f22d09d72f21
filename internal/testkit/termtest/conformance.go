package termtest

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// Conformance checks what every kind of session must do. open returns a session of 40 by 120 on this
// machine, in which bash stands at the prompt "box$ ".
func Conformance(t *testing.T, open func(t *testing.T) Term) {
	testenv.Need(t, "bash")
	for name, behaviour := range behaviours {
		t.Run(name, func(t *testing.T) { behaviour(t, open(t)) })
	}
}

// Gate returns a command that waits, without reading the terminal, until open is called.
func Gate(t testing.TB) (command string, open func()) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "gate")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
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

var behaviours = map[string]func(t *testing.T, s Term){
	"a shell keeps its state": func(_ *testing.T, s Term) {
		s.Line("cd /usr && COLOUR=teal").Prints("")
		r := s.Line("echo $PWD $COLOUR").Prints("/usr teal").Is(sessions.AtPrompt)
		r.Check(r.LastPrompt == "box$" && r.WaitEnded == sessions.EndedPrompt, "the prompt")
	},
	"output is rendered": func(_ *testing.T, s Term) {
		s.Line(`printf '1%%\r\033[32m100%%\033[0m\n\ta\tb\n\n中文\n'`).Prints("100%\n\ta\tb\n\n中文")
		long := strings.Repeat("0123456789", 30)
		s.Line("echo " + long).Prints(long)
		s.Line("printf unfinished").Prints("unfinished")
	},
	"several lines arrive whole": func(_ *testing.T, s Term) {
		s.Line("cat <<E | tr '\\t' '>'\n\ta\tb\nE\necho end").Prints(">a>b\nend")
		s.Line("cat <<E | wc -l | tr -d ' '\n" + Numbers(100) + "\nE").Prints("100")
	},
	"a timeout loses nothing": func(t *testing.T, s Term) {
		gate, open := Gate(t)
		s.Until("echo one; "+gate+"; echo two", "^one").Prints("one")
		o := Must(s.Read(t.Context(), sessions.Wait{Timeout: 50 * time.Millisecond}))(t)
		if o.IsComplete || !o.TimedOut || o.ExitCode != nil || o.WaitEnded != sessions.EndedTimeout {
			t.Fatalf("a waiting command was reported as %s", Show(o))
		}
		open()
		s.Unread().Prints("two").Is(sessions.AtPrompt)
		s.Unread().Prints("").NoCode()
	},
	"a cancelled call leaves its output unread": func(t *testing.T, s Term) {
		gate, open := Gate(t)
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := s.Send(ctx, sessions.Input{Kind: sessions.Text, Text: "echo early; " + gate + "; echo late", Wait: Patient})
			ended <- err
		}()
		s.Shows("^early")
		cancel()
		if err := <-ended; err == nil {
			t.Fatal("a cancelled call succeeded")
		}
		s.Now() // a far session has seen the cancellation once it answers this
		open()
		s.Shows("^late\nbox")
		r := s.Await(sessions.AtPrompt).Line("echo next").Prints("next")
		r.Check(r.EarlierOutput == "early\nlate", "the earlier output")
	},
	"ctrl+c overtakes a waiting input": func(t *testing.T, s Term) {
		ended := make(chan sessions.Observation)
		go func() {
			o, _ := s.Try(sessions.Input{Text: "sh -c 'echo started; exec sleep 600'"})
			ended <- o
		}()
		s.Shows("^started")
		_, err := s.Try(sessions.Input{Text: "echo queued", Wait: sessions.Wait{Timeout: 20 * time.Millisecond}})
		Refused(t, fault.Timeout, err)
		s.Key("ctrl+c").Is(sessions.AtPrompt)
		if o := <-ended; !strings.HasPrefix(o.Output, "started") || !o.IsComplete {
			t.Fatalf("the interrupted call returned %s", Show(o))
		}
	},
	"wait_for skips the echo and what is older": func(_ *testing.T, s Term) {
		s.Line("echo FIN old")
		r := s.Until("echo FIN new", "FIN")
		r.Check(r.MatchLine == "FIN new", "the new line")
	},
	"the echo of input typed ahead is no match": func(t *testing.T, s Term) {
		gate, open := Gate(t)
		s.Until("echo go; "+gate, "^go")
		done := make(chan sessions.Observation)
		go func() {
			o, _ := s.Try(sessions.Input{Text: "sleep 0.1; echo FIN", Wait: sessions.Wait{For: "FIN"}})
			done <- o
		}()
		s.Shows("FIN")
		open()
		if o := <-done; o.MatchLine != "FIN" {
			t.Fatalf("got %s", Show(o))
		}
	},
	"a job's output at the prompt is kept": func(t *testing.T, s Term) {
		gate, open := Gate(t)
		s.Line("(" + gate + "; echo '    indented'; echo later) &")
		open()
		s.Shows("^later")
		Must(s.Search(t.Context(), sessions.SearchRequest{Pattern: "never", Since: new(s.Now().Cursor), Timeout: time.Millisecond}))(t)
		r := s.Line("echo next")
		r.Check(r.EarlierOutput == "    indented\nlater", "the job's lines")
	},
	"each search finds the next match": func(t *testing.T, s Term) {
		gate, open := Gate(t)
		s.Until("echo go; "+gate+"; printf 'a\\nhit 1\\nb\\nhit 2\\n'", "^go")
		open()
		s.Shows("^hit 2")
		m := Must(s.Search(t.Context(), sessions.SearchRequest{Pattern: "hit", ContextLines: 1}))(t)
		if m.Context != "a\nhit 1\nb" || s.Find("hit").MatchLine != "hit 2" {
			t.Fatalf("the first match was %s", Show(m))
		}
	},
	"a flood is cut, and pages hold every line once": func(t *testing.T, s Term) {
		r := s.Line("seq 30000")
		r.Check(len(r.Output) < 8200 && r.Omitted != nil && strings.HasPrefix(r.Output, "1\n2\n") && strings.HasSuffix(r.Output, "\n30000"), "head and tail")
		var text strings.Builder
		for page := (sessions.Page{Cursor: r.CursorStart, HasMore: true}); page.HasMore; {
			page = Must(s.Page(t.Context(), sessions.PageRequest{Since: page.Cursor, MaxBytes: 20001}))(t)
			text.WriteString(page.Output)
		}
		if !strings.HasSuffix(text.String(), Numbers(30000)+"\nbox$ ") {
			t.Fatalf("the pages hold %d bytes: %.200q", text.Len(), text.String())
		}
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
