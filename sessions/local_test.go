package sessions_test

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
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

func TestLocalConformance(t *testing.T) {
	termtest.Conformance(t, func(t *testing.T) termtest.Term { return termtest.Bash(t) })
}

func TestStartUpEnvironment(t *testing.T) {
	testenv.Home(t)
	for name, value := range map[string]string{"TERM": "dumb", "TMUX": "x", "LINES": "3", "PTY_MCP_AUDIT_TOKEN": "t", "LANG": "", "LC_CTYPE": ""} {
		t.Setenv(name, value)
	}
	m := termtest.Manager(t)
	opened, err := m.OpenLocal(t.Context(), sessions.Options{}, sessions.LocalOptions{
		Command: `env | grep -E '^(TERM|TMUX|LINES|PTY_MCP|PTY_MCP_AUDIT_TOKEN|PAGER|GIT_PAGER)=' | sort; pwd -P; echo ${LANG#*.}`,
		Dir:     "/usr", Env: map[string]string{"PAGER": "less"},
	})
	termtest.Wrap(t, m, opened, err).Unread().Prints("GIT_PAGER=cat\nPAGER=less\nPTY_MCP=1\nTERM=xterm-256color\n/usr\nUTF-8").Exits(0)
}

func TestIgnoredSignalsAreNotInherited(t *testing.T) {
	testenv.Home(t)
	signal.Ignore(syscall.SIGINT)
	start(t, "cat").Key("ctrl+c").Is(sessions.Exited).Exits(130)
}

func TestHistoryFilesAreNeitherReadNorWritten(t *testing.T) {
	history := strings.Repeat("echo private\n", 3000)
	for _, command := range []string{"bash", "bash -l", "zsh", "zsh -l", "fish", "true; exec bash"} {
		t.Run(command, func(t *testing.T) {
			testenv.Need(t, strings.TrimSuffix(strings.TrimPrefix(command, "true; exec "), " -l"))
			home := testenv.Home(t)
			files := map[string]string{
				".bash_history": history, ".zsh_history": history, ".local/share/fish/fish_history": "- cmd: echo private\n  when: 1\n",
			}
			for name, content := range files {
				testenv.Write(t, filepath.Join(home, name), content)
			}
			testenv.Write(t, filepath.Join(home, ".zshrc"), "HISTFILE=~/.zsh_history SAVEHIST=9; setopt share_history\n")
			testenv.Write(t, filepath.Join(home, ".bash_profile"), "HISTFILE=~/.bash_history PROMPT_COMMAND='history -a'\n")
			s := start(t, command).Await(sessions.AtPrompt)
			r := s.Line("history")
			r.Check(!strings.Contains(r.Output, "private"), "no history")
			if command == "bash" {
				s.Line("bash")
				s.Line("exit")
			}
			s.Line("exit").Is(sessions.Exited)
			for name, content := range files {
				if testenv.Read(t, filepath.Join(home, name)) != content {
					t.Errorf("%s changed", name)
				}
			}
		})
	}
}

func TestExitedSessionStaysReadable(t *testing.T) {
	testenv.Home(t)
	s := start(t, `sh -c 'read x; trap "" HUP; sleep 20 & echo bye $!; exit 3'`)
	r := s.Line("").Is(sessions.Exited).Exits(3)
	_ = syscall.Kill(lastNumber(t, r.Output), syscall.SIGKILL)
	_, err := s.Try(sessions.Input{Text: "more"})
	termtest.Refused(t, fault.SessionClosed, err)
	s.Shows("^bye")
}

func lastNumber(t *testing.T, text string) int {
	t.Helper()
	return termtest.Must(strconv.Atoi(text[strings.LastIndexAny(text, " \n")+1:]))(t)
}

func TestCloseKillsWhatStaysAndSparesNohup(t *testing.T) {
	s := termtest.Bash(t)
	ready := filepath.Join(t.TempDir(), "ready")
	spared := lastNumber(t, s.Line("nohup sh -c 'touch "+ready+"; exec sleep 600' >/dev/null 2>&1 & echo $!").Output)
	defer func() { _ = syscall.Kill(spared, syscall.SIGKILL) }()
	testenv.Eventually(t, "nohup's start", func() bool { _, err := os.Stat(ready); return err == nil })
	stubborn := lastNumber(t, s.Until(`sh -c 'trap "" HUP; echo pid $$; exec sleep 600'`, `^pid \d+`).MatchLine)
	if err := s.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the job's end", func() bool { return testenv.Gone(stubborn) })
	if testenv.Gone(spared) {
		t.Error("the nohup job was killed")
	}
}

func TestProgramThatNeverReads(t *testing.T) {
	testenv.Home(t)
	s := start(t, "stty raw -echo isig; echo ready; exec sleep 600")
	s.Find("ready")
	_, err := s.Try(sessions.Input{Text: strings.Repeat("x", 500_000), Raw: true, Wait: sessions.Wait{Timeout: time.Millisecond}})
	if e := termtest.Refused(t, fault.WriteFailed, err); !strings.Contains(e.Message, "bytes went in") {
		t.Errorf("the message is %q", e.Message)
	}
	s.Key("ctrl+c").Exits(130)
}

func TestOverflowKeepsHeadAndTailAndMissesNoMatch(t *testing.T) {
	t.Setenv("PTY_MCP_BUFFER_SIZE", "65536")
	s := termtest.Bash(t)
	r := s.Line("seq 100000")
	r.Check(strings.HasPrefix(r.Output, "1\n2\n") && strings.HasSuffix(r.Output, "\n100000") && r.Omitted != nil, "head and tail")
	if page := termtest.Must(s.Page(t.Context(), sessions.PageRequest{}))(t); !page.IsTruncated {
		t.Error("the overflow was not reported")
	}
	r = s.Until("seq 200000", "^31337$")
	r.Check(r.MatchLine == "31337", "the match")
}

func TestMuchRawOutputThatRendersSmallIsNotCut(t *testing.T) {
	termtest.Bash(t).Line(`for i in $(seq 20000); do printf '\r\033[32m%d\033[0m' $i; done; echo`).Prints("20000")
}

func TestOneLongLineIsCutAtBothEnds(t *testing.T) {
	r := termtest.Bash(t).Line(`printf start; head -c 3000000 /dev/zero | tr '\0' x; echo end`)
	r.Check(strings.HasPrefix(r.Output, "startxx") && strings.HasSuffix(r.Output, "xxend") && len(r.Output) < 8200, "both ends")
}

func TestRawPagesNeverSplitACharacter(t *testing.T) {
	testenv.Home(t)
	s := start(t, `printf '\033[1m中文字中文字'`).Await(sessions.Exited)
	text := ""
	for page := (sessions.Page{HasMore: true}); page.HasMore; {
		page = termtest.Must(s.Page(t.Context(), sessions.PageRequest{Since: page.Cursor, MaxBytes: 5, Raw: true}))(t)
		text += strings.ToValidUTF8(page.Output, "?")
	}
	if text != "\x1b[1m中文字中文字" {
		t.Errorf("the pages hold %q", text)
	}
}

func TestResizeReachesTheProgram(t *testing.T) {
	s := termtest.Bash(t)
	termtest.Refused(t, fault.InvalidParams, s.Resize(t.Context(), 501, 80))
	if err := s.Resize(t.Context(), 30, 20); err != nil {
		t.Fatal(err)
	}
	r := s.Line("stty size; echo a line that is wider than the window").Prints("30 20\na line that is wider than the window")
	r.Check(r.EarlierOutput == "", "no redrawn prompt")
}

func TestLimitAndNames(t *testing.T) {
	testenv.Home(t)
	t.Setenv("PTY_MCP_MAX_SESSIONS", "2")
	m := termtest.Manager(t)
	open := func(name, command string) (sessions.Opened, error) {
		return m.OpenLocal(t.Context(), sessions.Options{Name: name}, sessions.LocalOptions{Command: command})
	}
	for _, command := range []string{"no-such-program --flag", "no-such-program 'a b' | cat", "/etc/passwd"} {
		_, err := open("", command)
		termtest.Refused(t, fault.PTYOpenFailed, err)
	}
	first := termtest.Must(open("twin", "cat"))(t)
	termtest.Must(m.Get("twin"))(t)
	termtest.Must(open("twin", "cat"))(t)
	_, err := m.Get("twin")
	termtest.Refused(t, fault.InvalidParams, err)
	_, err = open("", "cat")
	termtest.Refused(t, fault.SessionLimitReached, err)
	termtest.Wrap(t, m, first, nil).Key("ctrl+d").Is(sessions.Exited)
	termtest.Must(open("", "cat"))(t)
}

func TestLogRotatesAndAFailureIsAWarning(t *testing.T) {
	home := testenv.Home(t)
	log := filepath.Join(home, "log")
	s := termtest.Local(t, "seq 1000", sessions.Options{LogFile: log, LogMaxSize: 1000, LogMaxFiles: 2}).Await(sessions.Exited)
	all := termtest.Must(s.Page(t.Context(), sessions.PageRequest{Raw: true}))(t).Output
	if kept := testenv.Read(t, log+".2") + testenv.Read(t, log+".1") + testenv.Read(t, log); kept != all[2000:] {
		t.Errorf("the logs hold %d of %d bytes", len(kept), len(all))
	}
	if info := termtest.Must(os.Stat(log))(t); info.Mode().Perm() != 0o600 {
		t.Errorf("the log's mode is %v", info.Mode())
	}
	s = termtest.Local(t, "cat", sessions.Options{LogFile: filepath.Join(home, "no/such/log")})
	if !strings.Contains(s.Opened.Warning, "log_file") {
		t.Errorf("the warning is %q", s.Opened.Warning)
	}
	s.Until("still here", "still").Prints("still here")
}

func BenchmarkEcho(b *testing.B) {
	s := termtest.Bash(b)
	for b.Loop() {
		s.Line("echo hi").Prints("hi")
	}
}

func TestCostlySearchHoldsUpNothing(t *testing.T) {
	s := termtest.Bash(t)
	s.Line("seq -f '%100g' 5000")
	// Each line costs milliseconds, so the whole would take far longer than a test may.
	costly := sessions.SearchRequest{Pattern: strings.Repeat("(.?){1000}", 100) + "#", Since: new(int64(0)), Timeout: time.Millisecond}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		patient := costly
		patient.Timeout = sessions.MaxTimeout
		_, err := s.Search(ctx, patient)
		ended <- err
	}()
	if m := termtest.Must(s.Search(t.Context(), costly))(t); !m.TimedOut || !strings.Contains(m.Warning, "only got as far as") {
		t.Errorf("got %s", termtest.Show(m))
	}
	s.Key("ctrl+c").Is(sessions.AtPrompt)
	s.Line("seq -f '%100g' 10000 # this overwrites what is being searched").Exits(0)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the search ended with %v", err)
	}
}
