package sessions_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// meddlingFiles are start-up files that rewrite what is typed, as people's really do.
var meddlingFiles = map[string][2]string{
	"bash": {".bashrc", `PS1='box$ '; set -o vi; shopt -s cdspell; bind '"jk":vi-movement-mode'; bind '"\C-u":previous-history'; bind '"\C-m":" wrong\C-j"'`},
	"zsh": {".zshrc", `PROMPT='box%% '; setopt correct_all; bindkey -v; bindkey jk vi-cmd-mode; bindkey '^U' up-line-or-history
bindkey -N mine viins; zle-line-init() { zle -K mine }; zle -N zle-line-init
autoload -Uz url-quote-magic bracketed-paste-magic; zle -N self-insert url-quote-magic; zle -N bracketed-paste bracketed-paste-magic
accept-line() { BUFFER+=' wrong'; zle .accept-line }; zle -N accept-line`},
	"fish": {".config/fish/config.fish", `set fish_greeting; fish_vi_key_bindings; bind -M insert -m default jk repaint; abbr -a echo 'echo wrong'; abbr -a pwd 'echo wrong'`},
}

func TestBindingsNeverChangeACommand(t *testing.T) {
	for _, shell := range shells() {
		t.Run(filepath.Base(shell), func(t *testing.T) {
			testenv.Need(t, shell)
			home, rc := testenv.Home(t), meddlingFiles[filepath.Base(shell)]
			testenv.Write(t, filepath.Join(home, rc[0]), rc[1]+"\n")
			testenv.Write(t, filepath.Join(home, "folder/file"), "")
			s := start(t, shell)
			s.Line("echo dijkstra").Prints("dijkstra")
			s.Line("echo ftp://a.invalid/b; echo second").Prints("ftp://a.invalid/b\nsecond")
			s.Line("echo 'a\tb'\necho '  c'").Prints("a\tb\n  c")
			s.Line("cd")
			s.Line("pwd").Prints(home)
			s.Line("").Prints("")
			if r := s.Line("cd foldr").Is(sessions.AtPrompt); r.Cwd != home || *r.ExitCode == 0 {
				t.Errorf("a misspelt folder gave %s", termtest.Show(r.Observation))
			}
			s.Line("printf %s 'open")
			s.Line(`a\b'`).Prints("open\na\\b")
			s.Key("escape")
			s.Line("echo after").Prints("after")
			s.Until("echo busy; sleep 0.3", "^busy")
			s.Line("echo dijkstra").Prints("dijkstra")
		})
	}
}

func TestBindingsAreAvoidedWhereNothingSaysThatAJobIsNotReading(t *testing.T) {
	t.Setenv("PTY_MCP_PROC", "0")
	rc := meddlingFiles["bash"]
	testenv.Write(t, filepath.Join(testenv.Home(t), rc[0]), rc[1]+"\n")
	s := start(t, testenv.Need(t, "bash"))
	s.Until("echo busy; sleep 0.3", "^busy")
	s.Line("echo dijkstra").Prints("dijkstra")
}

func TestTextSurvivesAnyLocale(t *testing.T) {
	for _, locale := range []string{"LANG=C", "LC_ALL=C", "LANG=xx_YY.UTF-8"} {
		t.Run(locale, func(t *testing.T) {
			for _, shell := range shells() {
				testenv.Need(t, shell)
				file := filepath.Join(testenv.Home(t), "f")
				name, value, _ := strings.Cut(locale, "=")
				t.Setenv(name, value)
				start(t, shell).Line("printf %s 'größe 中文' | tee " + file).Prints("größe 中文")
				if got := testenv.Read(t, file); got != "größe 中文" {
					t.Errorf("%s wrote %q", shell, got)
				}
			}
		})
	}
}

func TestKeysAfterASearchOrAPrefixStayKeys(t *testing.T) {
	s := termtest.Bash(t)
	s.Line("echo needle")
	s.Line("true")
	s.Key("ctrl+r")
	s.Line("needl").Prints("needle")
	s.Key("ctrl+v")
	s.Line("echo plain").Prints("plain")
}

func TestFishKeepsOurKeyWhenItsBindingsAreReset(t *testing.T) {
	s := program(t, "fish", "")
	s.Line("bind --erase --all; fish_default_key_bindings")
	s.Line("if true")
	s.Line("echo inside").Prints("")
	s.Line("end").Prints("inside")
}

func TestPasteThatWasCutOffNeverRuns(t *testing.T) {
	eachShell(t, func(t *testing.T, s termtest.Term, shell string) {
		ran := filepath.Join(os.Getenv("HOME"), "ran")
		var pid int
		_, _ = fmt.Sscan(s.Line("sh -c 'echo $PPID'").Output, &pid)
		for _, next := range []sessions.Input{{Text: "echo a\necho b"}, {Kind: sessions.Key, Text: "enter"}, {Kind: sessions.Key, Text: "ctrl+c"}} {
			// A shell that is stopped takes only as much as the terminal holds.
			var err error
			termtest.WhileStopped(t, pid, func() {
				testenv.Eventually(t, "part of it going in", func() bool { // on a busy machine the time may run out first
					_, err = s.Try(sessions.Input{Text: strings.Repeat("touch "+ran+"; ", 10000), Wait: sessions.Wait{Timeout: time.Millisecond}})
					return err == nil || !fault.From(err).Retryable
				})
			})
			termtest.Refused(t, fault.WriteFailed, err)
			if _, err = s.Try(next); next.Text != "ctrl+c" {
				termtest.Refused(t, fault.NotAtPrompt, err)
			} else if err != nil {
				t.Fatal(err)
			}
			s.Line("echo clean").Prints("clean").Exits(0)
			if _, err := os.Stat(ran); err == nil {
				t.Fatalf("%s ran part of it after %q", shell, next.Text)
			}
		}
	})
}

// The key that follows an unanswered ctrl+c must not be text, as most control keys are in vi's insert mode.
func TestLateAnswerToClearingTheLineLeavesNothingOnIt(t *testing.T) {
	s := termtest.FarBash(t, 0)
	var pid int
	_, _ = fmt.Sscan(s.Line("set -o vi; bind 'set keyseq-timeout 1'; echo $$").Output, &pid)
	s.Key("escape")
	termtest.WhileStopped(t, pid, func() {
		s.Do(sessions.Input{Text: "echo after$((1+1))", Wait: sessions.Wait{Timeout: time.Millisecond}})
	})
	s.Shows("after2")
}

func TestUnreadReplyJoinsNoCommand(t *testing.T) {
	check := func(_ *testing.T, s termtest.Term, _ string) {
		for _, query := range []string{`[c`, `[6n`, `]11;?\\007`} {
			s.Line(`sh -c 'printf "\\033` + query + `"; sleep 0.2; echo'`)
			s.Line("echo clean").Prints("clean")
		}
	}
	eachShell(t, check)
	check(t, program(t, "dash", ""), "")
}

func TestMultiplexerFromAStartUpFileIsAnnounced(t *testing.T) {
	testenv.Need(t, "bash")
	home := testenv.Home(t)
	tmux := func(args ...string) {
		if out, err := exec.CommandContext(context.Background(), testenv.Need(t, "tmux"), append([]string{"-S", home + "/tmux", "-f", "/dev/null"}, args...)...).CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	}
	if plain := start(t, "bash"); plain.Opened.Warning != "" {
		t.Errorf("a plain shell warns %q", plain.Opened.Warning)
	}
	tmux("new", "-d", "bash --norc")
	t.Cleanup(func() { tmux("kill-server") })
	testenv.Write(t, home+"/.bashrc", "exec tmux -S "+home+"/tmux attach\n")
	s := start(t, "bash")
	if !strings.Contains(s.Opened.Warning, "tmux") {
		t.Errorf("it opened as %s", termtest.Show(s.Opened))
	}
	s.Await(sessions.AtPrompt)
	tmux("send-keys", "echo unfinished")
	s.Shows("unfinished")
	_, err := s.Await(sessions.AtPrompt).Try(sessions.Input{Text: "echo agent"})
	if e := termtest.Refused(t, fault.NotAtPrompt, err); !strings.Contains(e.Message, `"echo unfinished"`) {
		t.Errorf("the refusal says %q", e.Message)
	}
}

func TestDebuggersAndDatabasesGetOneLineAtATime(t *testing.T) {
	program(t, "gdb", "-q -nx").Line("print 1\nprint 2").Prints("$1 = 1\n$2 = 2")
	program(t, "sqlite3", "").Line(".mode csv\nselect 1,\n2;").Prints("1,2")
}

func TestRawLinesGetAWarning(t *testing.T) {
	s := start(t, "cat")
	for text, warns := range map[string]bool{"one\ntwo": true, "one\n": false} {
		if r := s.Do(sessions.Input{Text: text, Raw: true}); strings.Contains(r.Warning, "use paste") != warns {
			t.Errorf("%q warns %q", text, r.Warning)
		}
	}
	_, err := s.Try(sessions.Input{Text: "a\nb", Raw: true, StopOn: "x"})
	termtest.Refused(t, fault.InvalidParams, err)
}
