package sessions_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// TestSerialConformance puts bash at the far end of the line, as a board's console has it.
func TestSerialConformance(t *testing.T) {
	termtest.Conformance(t, func(t *testing.T) termtest.Term {
		testenv.Home(t)
		return termtest.OnConsole(t, exec.Command("bash"), termtest.WithHooks).Await(sessions.AtPrompt)
	})
}

func TestSerialBusyboxConformance(t *testing.T) {
	termtest.ShellConformance(t, func(t *testing.T) termtest.Term {
		testenv.Home(t)
		t.Setenv("PS1", "box$ ")
		return termtest.OnConsole(t, exec.Command(testenv.Need(t, "busybox"), "ash"), termtest.WithHooks).Await(sessions.AtPrompt)
	})
}

func TestSerialShellGetsNoHooksUnasked(t *testing.T) {
	testenv.Home(t)
	s := termtest.OnConsole(t, exec.Command(testenv.Need(t, "bash")), sessions.Options{}).Await(sessions.AtPrompt)
	s.Line("history | wc -l | tr -d ' '; false").Prints("1").NoCode()
}

func TestSerialPaths(t *testing.T) {
	home := testenv.Home(t)
	wire, m := termtest.NewWire(t), termtest.Manager(t)
	open := func(device string) error {
		_, err := m.OpenSerial(t.Context(), sessions.Options{Timeout: time.Millisecond}, sessions.SerialOptions{Device: device})
		return err
	}
	link := filepath.Join(home, "ttyLINK")
	if err := os.Symlink(wire.Path, link); err != nil {
		t.Fatal(err)
	}
	if err := open(link); err != nil {
		t.Fatal(err)
	}
	if e := termtest.Refused(t, fault.SerialOpenFailed, open(wire.Path)); !strings.Contains(e.Message, "busy") || !strings.Contains(e.Message, "present: ") {
		t.Errorf("the message is %q", e.Message)
	}
	if _, err := os.Stat("/proc/self/fd"); err == nil {
		r := start(t, "ls -l /proc/self/fd").Unread()
		r.Check(!strings.Contains(r.Output+"\n", wire.Path+"\n"), "no inherited port")
	}
	t.Setenv("PTY_MCP_SERIAL_ALLOW", home+"/tty*:/dev/tty")
	for _, device := range []string{link, "/dev/ttyUSB99/../.." + wire.Path, testenv.Write(t, filepath.Join(home, "ttyFILE"), ""), "/dev/ttyUSB99", "/dev/tty"} {
		if e := termtest.Refused(t, fault.SerialOpenFailed, open(device)); strings.Contains(e.Message, "busy") {
			t.Errorf("%s got past the allow-list", device)
		}
	}
}

func TestSerialPortIsReopened(t *testing.T) {
	first, second, link := termtest.NewWire(t), termtest.NewWire(t), filepath.Join(t.TempDir(), "board")
	plug := func(w *termtest.Wire) {
		if err := os.Symlink(w.Path, link); err != nil {
			t.Fatal(err)
		}
	}
	plug(first)
	s := termtest.Serial(t, sessions.Options{}, sessions.SerialOptions{Device: link, LineEnding: `\r\n`, ReceiveLineEnding: "\r", CharDelay: time.Millisecond})
	_ = os.Remove(link)
	first.Unplug()
	testenv.Eventually(t, "the loss", func() bool { return s.Now().Disconnected })
	_, err := s.Try(sessions.Input{Text: "lost"})
	if e := termtest.Refused(t, fault.WriteFailed, err); !e.Retryable || !s.Now().IsAlive {
		t.Errorf("got %+v", e)
	}
	if seen := termtest.Must(s.Read(t.Context(), sessions.Wait{Timeout: time.Millisecond}))(t); !seen.Disconnected {
		t.Errorf("a read gave %s", termtest.Show(seen))
	}
	plug(second)
	testenv.Eventually(t, "the return", func() bool { return !s.Now().Disconnected })
	_, err = s.Try(sessions.Input{Text: "meant for the first"})
	termtest.Refused(t, fault.NotAtPrompt, err)
	s.Do(sessions.Input{Text: "hello", Wait: sessions.Wait{Timeout: time.Millisecond}})
	got := make([]byte, 7)
	if _, err := io.ReadFull(second, got); err != nil || string(got) != "hello\r\n" {
		t.Errorf("the device received %q (%v)", got, err)
	}
	_, _ = second.WriteString("one\rtwo\rok> ")
	s.Unread().Prints("one\ntwo")
}

func TestPauseStopsASecretOnASlowLine(t *testing.T) {
	testenv.Home(t)
	wire := termtest.NewWire(t)
	s := termtest.Serial(t, sessions.Options{}, sessions.SerialOptions{Device: wire.Path, CharDelay: 5 * time.Second})
	_, _ = wire.WriteString("Password: ")
	req := termtest.Secret()
	req.For = termtest.Must(s.Await(sessions.PasswordPrompt).AwaitsSecret(t.Context()))(t)
	paused := make(chan error, 1)
	go func() {
		_, err := wire.Read(make([]byte, 1))
		paused <- errors.Join(err, brake.Engage())
	}()
	_, err := s.SendSecret(t.Context(), req)
	if e := termtest.Refused(t, fault.WriteFailed, err); !strings.Contains(e.Message, "paused") {
		t.Errorf("the message is %q", e.Message)
	}
	if err := errors.Join(<-paused, brake.Release()); err != nil {
		t.Fatal(err)
	}
	_, err = s.AwaitsSecret(t.Context()) // a second try would be added to the part that went in
	termtest.Refused(t, fault.NotAwaitingSecret, err)
}

func TestBig5BulletinBoard(t *testing.T) {
	// Two rules, which take four columns there, then a title placed by its column, one of whose characters has two colours.
	const board = "\x1b[H\x1b[2J\xa2\x77\xa2\x77    \x1b[1;5H\xb3\x5c\xa5\x1b[31m\x5c\xbb\x5c\x1b[m\n> "
	device := &termtest.Device{Answer: func(*termtest.Device, string) string { return board }}
	s := device.Start(t, sessions.Options{Encoding: "big5"})
	_, err := s.Try(sessions.Input{Text: "first line\n🙂"})
	termtest.Refused(t, fault.InvalidParams, err)
	s.Until("你好", "^>")
	s.Shows("^──許功蓋$")
	device.Received(t, "\xa7\x41\xa6\x6e")
}
