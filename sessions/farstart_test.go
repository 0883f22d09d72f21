package sessions_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func openIn(t *testing.T, m *sessions.Manager, o sessions.Options, command, dir string, env map[string]string) (sessions.Opened, error) {
	t.Helper()
	o.Timeout = testenv.Patience
	return m.OpenSSHIn(t.Context(), o, sessions.SSHProgram{Options: sessions.SSHOptions{Host: "lab"}, Command: command}, dir, env)
}

func TestFarShellStartsWithFolderAndVariables(t *testing.T) {
	for _, shell := range append(shells(), "dash", "busybox ash") {
		t.Run(shell, func(t *testing.T) {
			testenv.Need(t, strings.Fields(shell)[0])
			home := testenv.Home(t)
			sshtest.Serve(t, "lab", sshtest.Shell)
			folder := `-it's "$HOME" é`
			testenv.Write(t, filepath.Join(home, folder, "here"), "")
			value := "hush 'a' \"b\" $(touch ran) `x` \\ \\n %s !! é\t\x03\r\n.\n" + strings.Repeat("long日", 1000) + "\n\n"
			m, log := termtest.Manager(t), filepath.Join(home, "log")
			o := sessions.Options{ShellIntegration: "on", LogFile: log}
			opened, err := openIn(t, m, o, "exec "+shell, "~/"+folder, map[string]string{"ODD": value, "EMPTY": "", "PATH": "/nowhere"})
			s := termtest.Wrap(t, m, opened, err)
			if info := s.Now(); info.Cwd != filepath.Join(home, folder) || strings.HasSuffix(info.Where, "@") {
				t.Errorf("opened as %s", termtest.Show(info))
			}
			s.Line(testenv.Need(t, "printenv") + " ODD EMPTY PATH >got").Exits(0)
			if got := testenv.Read(t, filepath.Join(home, folder, "got")); got != value+"\n\n/nowhere\n" {
				t.Errorf("the variables are %.200q", got)
			}
			_ = s.Close(t.Context())
			for _, trace := range []string{"hush", "__pm", `\154`, `\X6c`} {
				if text := testenv.Read(t, log); strings.Contains(text, trace) {
					t.Errorf("the log holds %q: %.600q", trace, text)
				}
			}

			opened, err = openIn(t, m, o, "exec "+shell, folder, nil)
			termtest.Wrap(t, m, opened, err).Line("test -f here").Exits(0)
			_, err = openIn(t, m, o, "exec "+shell, "missing", nil)
			termtest.Refused(t, fault.PTYOpenFailed, err)
			if left := m.List(t.Context()); len(left) != 1 {
				t.Errorf("sessions left: %s", termtest.Show(left))
			}
		})
	}
}

func TestFarStartLeavesNoHistoryAndNamesWhatFailed(t *testing.T) {
	home := testenv.Home(t)
	testenv.Write(t, home+"/.bashrc", "PS1='ada@box:\\w$ '; readonly KEPT=1; cd() { builtin cd /; }\n")
	sshtest.Serve(t, "lab", sshtest.Shell)
	m := termtest.Manager(t)
	opened, err := openIn(t, m, sessions.Options{}, "", "/usr", map[string]string{"A": "b"})
	termtest.Wrap(t, m, opened, err).Line("history | wc -l | tr -d ' '; echo $PWD $A").Prints("1\n/usr b")
	_, err = openIn(t, m, sessions.Options{}, "", "", map[string]string{"KEPT": "2"})
	if e := termtest.Refused(t, fault.InvalidParams, err); !strings.Contains(e.Message, "KEPT") {
		t.Error(e.Message)
	}
}

func TestFailedFarStartShowsNoValue(t *testing.T) {
	home := testenv.Home(t)
	testenv.Write(t, home+"/.bashrc", "PS1='ada@box:\\w$ '; eval() { [ ${#1} -lt 1000 ] || kill -9 $$; builtin eval \"$@\"; }\n")
	sshtest.Serve(t, "lab", sshtest.Shell)
	o := sessions.Options{LogFile: home + "/log", RecordFile: home + "/cast"}
	_, err := openIn(t, termtest.Manager(t), o, "", "", map[string]string{"TOKEN": "hush"})
	e := termtest.Refused(t, fault.NotAtPrompt, err)
	spelt := regexp.MustCompile(`150\\+165`)
	for name, text := range map[string]string{"error": e.Message, "log": testenv.Read(t, o.LogFile), "recording": testenv.Read(t, o.RecordFile)} {
		if spelt.MatchString(text) {
			t.Errorf("the %s spells the value", name)
		}
	}
}

func TestFarStartTypesNothingAtARouter(t *testing.T) {
	testenv.Home(t)
	received := make(chan []byte, 1)
	sshtest.Serve(t, "lab", func(c sshtest.Channel) int {
		_, _ = fmt.Fprint(c, "\x1b[?2004hr1#")
		keys, _ := io.ReadAll(c)
		received <- keys
		return 0
	})
	_, err := openIn(t, termtest.Manager(t), sessions.Options{}, "", "/tmp", nil)
	e := termtest.Refused(t, fault.NotAtPrompt, err)
	if keys := <-received; len(keys) > 0 || !strings.Contains(e.Message, "r1#") {
		t.Errorf("it was sent %q, and the error is %s", keys, e.Message)
	}
}

func TestFarStartRefusesBeforeAnythingRuns(t *testing.T) {
	home := testenv.Home(t)
	link := sshtest.Serve(t, "lab", sshtest.Shell)
	m := termtest.Manager(t)
	refused := func(_ sessions.Opened, err error) {
		t.Helper()
		termtest.Refused(t, fault.InvalidParams, err)
	}
	refused(openIn(t, m, sessions.Options{}, "make clean", "/tmp", nil))
	refused(openIn(t, m, sessions.Options{}, "make clean; bash", "/tmp", nil))
	refused(openIn(t, m, sessions.Options{ShellIntegration: "off"}, "", "/tmp", nil))
	refused(openIn(t, m, sessions.Options{}, "", "", map[string]string{"A;B": ""}))
	refused(openIn(t, m, sessions.Options{}, "", "", map[string]string{"A": "\x00"}))
	refused(openIn(t, m, sessions.Options{}, "", "", map[string]string{"A": strings.Repeat("x", 20000)}))
	config := os.Getenv("PTY_MCP_SSH_CONFIG")
	testenv.Write(t, config, "RemoteCommand make clean\n"+testenv.Read(t, home+"/ssh_config"))
	refused(openIn(t, m, sessions.Options{}, "", "/tmp", nil))
	if n := link.Channels.Load(); n != 0 {
		t.Errorf("%d channels were opened", n)
	}
}
