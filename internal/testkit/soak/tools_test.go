package soak

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

// These steps go through the server's tools.

// look finds one command's output by every tool that reads.
func look(l *life) {
	word, before := l.word(), call[sessions.Info](l, "get_session_state", args{})
	l.observe("send_input", args{Input: "echo " + word}).Prints(word)
	page := call[sessions.Page](l, "read_output", args{SinceCursor: &before.Cursor})
	view := call[sessions.ScreenView](l, "get_screen", args{Format: []string{"text", "ansi", "png"}[l.random.IntN(3)]})
	if !strings.Contains(page.Output, "\n"+word+"\n") || view.Screen == nil || !strings.Contains(*view.Screen, word) {
		l.T.Fatalf("%s is not in both %s and %s", word, termtest.Show(page), termtest.Show(view))
	}
	listed := call[[]sessions.Summary](l, "list_sessions", args{})
	if !slices.ContainsFunc(listed, func(s sessions.Summary) bool { return s.ID == l.Opened.ID && s.IsAlive }) {
		l.T.Fatalf("the session is not in %s", termtest.Show(listed))
	}
}

func resize(l *life) {
	rows, cols := 10+l.random.IntN(50), 80+l.random.IntN(120)
	l.do("resize_session", args{Rows: rows, Cols: cols})
	if view := l.Shows(""); view.Rows != rows || view.Cols != cols {
		l.T.Fatalf("the screen is %d by %d, want %d by %d", view.Rows, view.Cols, rows, cols)
	}
}

func changeEncoding(l *life) {
	l.do("configure_session", args{Encoding: "latin1"})
	l.Line(`printf '\351\n'`).Prints("é")
	l.do("configure_session", args{Encoding: "utf-8"})
}

func changeSpeed(l *life) {
	l.do("configure_session", args{BaudRate: []int{57600, 115200, 230400}[l.random.IntN(3)]})
	echo(l)
}

// runsOn checks that run_command gives one result for so many targets.
func (l *life) runsOn(targets int, a args) {
	l.T.Helper()
	word := l.word()
	a.Command = "echo " + word
	got := call[struct {
		Results []struct {
			Targets []string
			Output  string
		}
	}](l, "run_command", a)
	if r := got.Results; len(r) != 1 || len(r[0].Targets) != targets || r[0].Output != word {
		l.T.Fatalf("echo %s gave %+v", word, r)
	}
}

func runInSession(l *life) { l.runsOn(1, args{Sessions: []string{l.Opened.ID}}) }

func runElsewhere(l *life) {
	l.runsOn(1, args{})
	l.runsOn(2, args{Hosts: []string{"lab", "lab2"}})
}

func waitForNews(l *life) {
	word, code, gate := l.word(), l.random.IntN(100), l.path("gate")
	defer os.Remove(gate)
	l.Until(fmt.Sprintf("echo %s; until [ -e %s ]; do sleep 0.02; done; (exit %d)", word, gate, code), "^"+word+"$")
	testenv.Write(l.T, gate, "")
	digest := call[sessions.Digest](l, "wait_for_sessions", args{Sessions: []string{l.Opened.ID}})
	if news := digest.Sessions; len(news) != 1 || news[0].ExitCode == nil || *news[0].ExitCode != code {
		l.T.Fatalf("want exit code %d, got %s", code, termtest.Show(digest))
	}
}

func giveAnswers(l *life) {
	word := l.word()
	r := l.observe("send_input", args{Input: `read -rp 'Which one? ' a; echo "got $a"`, Answers: []sessions.Answer{{When: `^Which one\?`, Keys: word + "<Enter>"}}})
	r.Exits(0).Check(strings.HasSuffix(r.Output, "got "+word) && r.Answered != nil && len(*r.Answered) == 1, "one answer, and its effect")
}

func chooseOption(l *life) {
	options := []string{"red", "green", "blue"}
	chosen := options[l.random.IntN(len(options))]
	l.Line(`select c in red green blue; do echo "got $c"; break; done`).Is(sessions.Menu)
	l.observe("select_option", args{Option: chosen}).Prints("got " + chosen)
}

func editLine(l *life) {
	word := l.word()
	l.observe("send_keys", args{Keys: "echo " + word + "x<BS><Enter>", WaitFor: "^" + word + "$"})
	l.Shows("^" + word + "$")
	l.Await(sessions.AtPrompt)
}

func editFile(l *life) {
	word, file := l.word(), l.path("text")
	defer os.Remove(file)
	l.Until("vim -u NONE -i NONE -n "+file, "^~")
	l.Await(sessions.Fullscreen)
	l.observe("send_keys", args{Keys: "i" + word + "<Esc>:wq<Enter>"})
	l.Await(sessions.AtPrompt)
	if text := testenv.Read(l.T, file); text != word+"\n" {
		l.T.Fatalf("typed %s, and the file has %q", word, text)
	}
}

func reattach(l *life) {
	word := l.word()
	l.Line("echo " + word).Prints(word)
	l.do("detach_session", args{})
	listed := call[[]tmuxd.Row](l, "list_remote_sessions", args{Host: l.kind.opening.Host})
	if !slices.ContainsFunc(listed, func(r tmuxd.Row) bool { return r.ID == l.Opened.ID && r.IsAlive }) {
		l.T.Fatalf("the session is not in %s", termtest.Show(listed))
	}
	l.open(l.T, l.Opened.ID)
	l.Shows("^" + word + "$")
	echo(l)
}
