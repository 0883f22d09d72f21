package ask

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
	"pty-mcp/internal/testkit/testenv"
)

var hostile = secret.Question{Session: "-x", Reason: "<b>'$(id)_\\n\nTarget: \x1b"}

func script(t *testing.T, name, body string) string {
	return testenv.Write(t, filepath.Join(t.TempDir(), name), "#!/bin/sh\n"+body+"\n")
}

func outcome(v secret.Value, err error) string {
	if err != nil {
		return string(fault.From(err).Code)
	}
	return string(v.Reveal())
}

func TestAskpass(t *testing.T) {
	t.Setenv("PTY_MCP_AUDIT_TOKEN", "token")
	for body, want := range map[string]string{
		`printf 'pw%s\r\nmore\n' "$PTY_MCP_AUDIT_TOKEN"`: "pw",
		`echo pw; exit 1`:                               "SECRET_CANCELLED",
		`no-such-dialog`:                                "SECRET_UNAVAILABLE",
		`echo cannot open display >&2; exit 1`:          "SECRET_UNAVAILABLE",
		`printf %099999d 0`:                             "INVALID_PARAMS",
		`echo held; while printf .; do sleep 1; done &`: "held",
	} {
		t.Setenv(askpassVariable, script(t, "askpass", body))
		if got := outcome(New(nil).Ask(t.Context(), hostile)); got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
	t.Setenv(askpassVariable, filepath.Join(t.TempDir(), "absent"))
	if _, err := New(nil).Ask(t.Context(), hostile); !fault.Is(err, fault.SecretUnavailable) || !strings.Contains(err.Error(), "absent") {
		t.Errorf("got %v", err)
	}
}

func TestCancelKillsTheGroup(t *testing.T) {
	path := script(t, "askpass", `sleep 600 & echo $! >"$0.pid"; wait`)
	t.Setenv(askpassVariable, path)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() { _, err := New(nil).Ask(ctx, hostile); done <- err }()
	var pid int
	testenv.Eventually(t, "the grandchild starts", func() bool {
		data, _ := os.ReadFile(path + ".pid")
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 0
	})
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	testenv.Eventually(t, "the grandchild ends", func() bool { return testenv.Gone(pid) })
}

func TestUnansweredViewer(t *testing.T) {
	testenv.Home(t)
	t.Setenv(askpassVariable, "")
	p := New(viewer(unanswered))
	p.limit = time.Millisecond
	if got := outcome(p.Ask(t.Context(), hostile)); got != "SECRET_CANCELLED" {
		t.Errorf("got %q", got)
	}
}

func TestDialogsTakeTheTextAsData(t *testing.T) {
	const plain = "pty-mcp asks for a secret.\nSession: -x\nThe agent says: <b>'$(id)_\\n^JTarget: ^["
	for want, d := range map[string]dialog{
		`<b>'$(id)__\\n^JTarget: ^[`:                  zenity,
		`&lt;b&gt;&#39;$(id)_&#92;n^JTarget: ^[</qt>`: kdialog,
		plain: osascript,
		"'" + base64.StdEncoding.EncodeToString([]byte(plain)) + "'": powershell,
	} {
		d.name = script(t, d.name, `for last; do :; done; printf %s "$last" >"$0.text"; echo ' pw '`)
		if got, err := d.ask(t.Context(), hostile); err != nil || string(got) != " pw " {
			t.Errorf("%s: got %q, %v", d.name, got, err)
		}
		text := testenv.Read(t, d.name+".text")
		if wide, err := base64.StdEncoding.DecodeString(text); err == nil {
			text = string(bytes.ReplaceAll(wide, []byte{0}, nil))
		}
		if !strings.Contains(text, want) {
			t.Errorf("%s: %q lacks %q", d.name, text, want)
		}
	}
}

func TestDisplayFromSystemd(t *testing.T) {
	if _, err := exec.LookPath("osascript"); err == nil {
		t.Skip("macOS has its own dialog")
	}
	t.Setenv("PATH", filepath.Dir(script(t, "systemctl", "echo DISPLAY=:found"))+":"+filepath.Dir(script(t, "zenity", "echo $DISPLAY")))
	for _, name := range []string{askpassVariable, "DISPLAY", "WAYLAND_DISPLAY"} {
		t.Setenv(name, "")
	}
	if got := outcome(New(nil).Ask(t.Context(), hostile)); got != ":found" {
		t.Errorf("got %q", got)
	}
}

func TestTerminal(t *testing.T) {
	if mode := os.Getenv("ASK_TEST_MODE"); mode != "" {
		before, _ := unix.IoctlGetTermios(0, getModes)
		if mode == "raw" {
			before.Lflag &^= unix.ICANON
			_ = unix.IoctlSetTermios(0, flushAndSetModes, before)
		}
		got := outcome(New(nil).Ask(t.Context(), hostile))
		after, _ := unix.IoctlGetTermios(0, getModes)
		fmt.Printf("%x %v@", got, *before == *after)
		return
	}
	for _, c := range [][3]string{{"line", "hunter2\r", "hunter2"}, {"line", "hunter\x03", "SECRET_CANCELLED"}, {"raw", "", "SECRET_UNAVAILABLE"}} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestTerminal$", "-test.timeout="+testenv.Patience.String())
		cmd.Env = []string{"ASK_TEST_MODE=" + c[0]}
		master, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = master.Close(); _ = cmd.Wait() })
		screen := bufio.NewReader(master)
		if c[1] != "" {
			// The first bracket is in the question, which is printed once echo is off.
			_, _ = screen.ReadString(')')
			_, _ = master.WriteString(c[1])
		}
		got, _ := screen.ReadString('@')
		if strings.Contains(got, "hunter") || !strings.HasSuffix(got, fmt.Sprintf("%x true@", c[2])) {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

// desktop starts an X server for zenity, and returns a way to press keys in the dialog that a function opens.
func desktop(t *testing.T) (answer func(keys string, open func(context.Context))) {
	testenv.Home(t)
	press := testenv.Desktop(t)
	return func(keys string, open func(context.Context)) {
		ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
		defer cancel()
		typing, closed := context.WithCancel(ctx)
		var opened sync.WaitGroup
		defer opened.Wait()
		opened.Go(func() { defer closed(); open(ctx) })
		press(typing, keys)
	}
}

func TestRealZenity(t *testing.T) {
	answer := desktop(t)
	for _, locale := range []string{"LANG=", "LC_ALL=C", "LANG=xx_YY.UTF-8", "LC_CTYPE=en_US.ISO-8859-1"} {
		t.Run(locale, func(t *testing.T) {
			name, value, _ := strings.Cut(locale, "=")
			t.Setenv(name, value)
			question := hostile
			question.Prompt = "Contraseña 密码:"
			// GTK takes ctrl+shift+u and a number for a character, so no key has to be remapped while it is typed.
			answer("a b ctrl+shift+u e 9 space Return", func(ctx context.Context) {
				if got, err := zenity.ask(ctx, question); string(got) != "abé" || err != nil {
					t.Errorf("got %q, %v", got, err)
				}
			})
		})
	}
	t.Setenv("DISPLAY", "")
	if _, err := zenity.ask(t.Context(), hostile); !errors.Is(err, secret.ErrNobody) || !strings.Contains(err.Error(), "display") {
		t.Errorf("with no display, got %v", err)
	}
}

func TestOnlyAPersonCancels(t *testing.T) {
	for _, c := range []struct {
		status    int
		stderr    string
		took      time.Duration
		cancelled bool
	}{
		{1, "", 0, true},
		{1, "Gtk-Message: GtkDialog mapped without a transient parent\n", 0, true},
		{1, "execution error: User canceled. (-128)", 0, true},
		{1, "MESA: error: ZINK: failed to choose pdev", time.Minute, true},
		{1, "Gtk-WARNING **: cannot open display: :9", time.Minute, false},
		{1, "cannot create user data directory", 0, false},
		{255, "This option is not available.", time.Minute, false},
		{-1, "", time.Minute, false},
	} {
		out := &output{status: c.status, took: c.took}
		if _, _ = out.stderr.Write([]byte(c.stderr)); out.cancelled() != c.cancelled {
			t.Errorf("wrong for %+v", c)
		}
	}
}

func TestDialogThatCannotOpenMakesWay(t *testing.T) {
	if _, err := exec.LookPath("osascript"); err == nil {
		t.Skip("macOS has its own dialog")
	}
	broken := filepath.Dir(script(t, "zenity", "echo no such option >&2; exit 255"))
	t.Setenv(askpassVariable, "")
	t.Setenv("XDG_CURRENT_DESKTOP", "")
	t.Setenv("DISPLAY", ":mock")
	t.Setenv("LC_ALL", "C")
	t.Setenv("PATH", broken+":"+filepath.Dir(script(t, "kdialog", "echo ${LC_ALL#*.}")))
	if got := outcome(New(nil).Ask(t.Context(), hostile)); got != "UTF-8" {
		t.Errorf("got %q", got)
	}
	t.Setenv("PATH", broken+":"+filepath.Dir(script(t, "kdialog", "kill -KILL $$")))
	_, err := askDesktop(t.Context(), hostile)
	if !errors.Is(err, secret.ErrNobody) || !strings.Contains(reasons(err), "zenity couldn't ask: no such option; kdialog couldn't ask: signal: killed") {
		t.Errorf("got %v", err)
	}
}

func TestQuestionWarnsOfClearText(t *testing.T) {
	for target, warns := range map[string]bool{
		"telnet://sw1": true, "RFC2217://[::1]:7001": true, "me@lab:tcp://ts:4001": true,
		"/dev/ttyUSB0": false, "me@lab:/dev/ttyS0": false, "admin@r1": false, "docker -H tcp://build:2376 login": false,
	} {
		if text := questionText(secret.Question{Target: target}); strings.Contains(text, "clear text") != warns {
			t.Errorf("the question is %q", text)
		}
	}
}
