package tmuxd

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

var atOnce = sessions.Wait{Timeout: time.Millisecond}

func (a *agent) tryConsole(o sessions.Options, line sessions.SerialOptions, reattach string) (sessions.Opened, error) {
	o.Timeout = time.Millisecond
	return a.pool.OpenSpec(a.t.Context(), a.manager, a.place, o, sessions.Spec{Serial: &line}, reattach)
}

func (a *agent) console(o sessions.Options, line sessions.SerialOptions, reattach string) termtest.Term {
	a.t.Helper()
	opened, err := a.tryConsole(o, line, reattach)
	return termtest.Wrap(a.t, a.manager, opened, err)
}

// plug makes a new line appear at a path.
func plug(t *testing.T, path string) *termtest.Wire {
	w := termtest.NewWire(t)
	if err := os.Symlink(w.Path, path); err != nil {
		t.Fatal(err)
	}
	return w
}

func unplug(t *testing.T, s termtest.Term, w *termtest.Wire, path string) {
	_ = os.Remove(path)
	w.Unplug()
	testenv.Eventually(t, "the loss", func() bool { return s.Now().Disconnected })
}

func TestConsoleConformance(t *testing.T) {
	termtest.Conformance(t, func(t *testing.T) termtest.Term {
		testenv.Home(t)
		runDaemon(t, 0)
		return termtest.OnConsoleOf(t, exec.Command("bash"), func(line sessions.SerialOptions) termtest.Term {
			return newAgent(t, "").console(sessions.Options{ShellIntegration: "on"}, line, "")
		}).Await(sessions.AtPrompt)
	})
}

func TestQuietAndUnpluggedConsolesOutlastTheReaper(t *testing.T) {
	path := filepath.Join(testenv.Home(t), "board")
	runDaemon(t, 100*time.Millisecond)
	evening, first := newAgent(t, ""), plug(t, path)
	quiet := termtest.OnConsoleOf(t, exec.Command("bash"), func(line sessions.SerialOptions) termtest.Term {
		return evening.console(sessions.Options{ShellIntegration: "on"}, line, "")
	}).Await(sessions.AtPrompt)
	quiet.Line("true").Exits(0)
	unplugged := evening.console(sessions.Options{}, sessions.SerialOptions{Device: path}, "")
	unplug(t, unplugged, first, path)
	evening.manager.Shutdown()

	later := newAgent(t, "")
	shell := later.open(sessions.Options{}, "").Opened.ID
	later.manager.Shutdown()
	morning := newAgent(t, "")
	testenv.Eventually(t, "the reaping of a younger shell", func() bool { return morning.status(shell) == "exited" })
	morning.open(sessions.Options{}, quiet.Opened.ID).Line("echo here").Prints("here")

	s, second := morning.open(sessions.Options{}, unplugged.Opened.ID), plug(t, path)
	testenv.Eventually(t, "the return", func() bool { return !s.Now().Disconnected })
	boots := strings.Repeat(strings.Repeat("boot ", 19)+"\r\n", 15000) // more than another session's ring holds
	termtest.Must(second.WriteString(boots[:len(boots)/8] + "\r\nKernel panic\r\n" + boots + "login: "))(t)
	if !s.Await(sessions.InputPrompt).Find("^Kernel panic").Reconnected {
		t.Error("the reopening was not told")
	}
}

func TestInputsQueuedInTheProxyDoNotReachAReopenedPort(t *testing.T) {
	link, path := farHome(t), filepath.Join(os.Getenv("HOME"), "board")
	first := plug(t, path)
	s := newAgent(t, "lab").console(sessions.Options{}, sessions.SerialOptions{Device: path}, "")
	unplug(t, s, first, path)
	second := plug(t, path)
	testenv.Eventually(t, "the return", func() bool { return !s.Now().Disconnected })
	link.Delay(250 * time.Millisecond) // so that all are made before the first is answered
	var sending sync.WaitGroup
	for i := range 3 {
		sending.Go(func() {
			if _, err := s.Try(sessions.Input{Text: fmt.Sprint("erase ", i), Wait: sessions.Wait{Timeout: 10 * time.Second}}); !fault.Is(err, fault.NotAtPrompt) {
				t.Errorf("input %d gave %v", i, err)
			}
		})
	}
	sending.Wait()
	link.Delay(0)
	told := s.Do(sessions.Input{Text: "hello", Wait: sessions.Wait{Timeout: time.Second}})
	if got := termtest.Must(bufio.NewReader(second).ReadString('\r'))(t); got != "hello\r" || !told.Reconnected {
		t.Errorf("the device received %q, and the answer is %s", got, termtest.Show(told.Observation))
	}
}

func TestInputMadeBeforeTheNewsOfAReopeningIsRefused(t *testing.T) {
	path := filepath.Join(testenv.Home(t), "board")
	runDaemon(t, 0)
	first, a := plug(t, path), newAgent(t, "")
	s := a.console(sessions.Options{}, sessions.SerialOptions{Device: path}, "")
	unplug(t, s, first, path)
	plug(t, path)
	testenv.Eventually(t, "the return", func() bool { return !s.Now().Disconnected })
	termtest.Must(s.Read(t.Context(), atOnce))(t)
	client := a.place.Client()
	defer client.Close()
	_, err := client.Session(s.Opened.ID).Send(t.Context(), sessions.Input{Kind: sessions.Text, Text: "erase", Waited: time.Hour})
	termtest.Refused(t, fault.NotAtPrompt, err)
}

func TestConsoleOnAHostThroughSshd(t *testing.T) {
	home := testenv.Home(t)
	wire := plug(t, filepath.Join(home, "board"))
	runDaemon(t, 0)
	sshtest.Sshd(t, "lab")
	log := filepath.Join(home, "log")
	first := newAgent(t, "lab")
	s := first.console(sessions.Options{Name: "board", LogFile: log}, sessions.SerialOptions{Device: "~/board", BaudRate: 115200}, "")
	if want := "lab:" + home + "/board"; s.Opened.Target != want || s.Now().Target != want {
		t.Errorf("got %s", termtest.Show(s.Opened))
	}
	termtest.Must(wire.WriteString("booted\r\nsw# "))(t)
	s.Await(sessions.AtPrompt).Configured(sessions.Change{BaudRate: 57600})
	for _, target := range []string{"lab", "127.*", home + "/board", wire.Path} {
		s.Under(termtest.RulesFile(termtest.Rule{Target: target, Action: "deny"}), nil).Forbidden(sessions.Input{Text: "reload"})
	}
	first.manager.Shutdown()
	termtest.Must(wire.WriteString("\r\nKernel panic\r\n"))(t)

	a := newAgent(t, "lab")
	_, err := a.tryConsole(sessions.Options{}, sessions.SerialOptions{Device: wire.Path}, "")
	if e := termtest.Refused(t, fault.SerialOpenFailed, err); !strings.Contains(e.Message, s.Opened.ID) {
		t.Errorf("got %q", e.Message)
	}
	again := a.console(sessions.Options{}, sessions.SerialOptions{Device: "~/board", BaudRate: 115200}, "board")
	again.Find("^Kernel panic")
	if !strings.Contains(again.Opened.Warning, "keeps its own baud_rate 57600;") || !strings.Contains(testenv.Read(t, log), "booted") {
		t.Errorf("the warning is %q, and the log %q", again.Opened.Warning, testenv.Read(t, log))
	}
}

func TestReattachingTellsOfSettingsThatDiffer(t *testing.T) {
	home := testenv.Home(t)
	wire := plug(t, filepath.Join(home, "board"))
	runDaemon(t, 0)
	t.Chdir(home)
	a := newAgent(t, "")
	a.console(sessions.Options{Name: "s", Encoding: "cp950"}, sessions.SerialOptions{Device: "board", LineEnding: "crlf"}, "")
	for _, c := range []struct {
		encoding string
		line     sessions.SerialOptions
		want     string
	}{
		{"", sessions.SerialOptions{}, ""},
		{"Big5", sessions.SerialOptions{Device: wire.Path, BaudRate: 9600, DataBits: 8, Parity: "N", StopBits: 1, FlowControl: "none", LineEnding: "\r\n"}, ""},
		{"utf-8", sessions.SerialOptions{Parity: "even", DTROff: true, LineEnding: "lf"}, `own encoding big5, parity none, dtr true, line_ending "\r\n";`},
		{"", sessions.SerialOptions{Device: "tcp://rack:7001"}, "is on " + home + "/board, not on tcp://rack:7001"},
		{"", sessions.SerialOptions{Device: "tcp://me:secret@rack:7001"}, "not on the address given"},
	} {
		if got := a.console(sessions.Options{Encoding: c.encoding}, c.line, "s").Opened.Warning; !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s gives %q", termtest.Show(c.line), got)
		}
	}
}

func TestCommandLineShowsAConsole(t *testing.T) {
	testenv.Home(t)
	wire := termtest.NewWire(t)
	runDaemon(t, 0)
	s := newAgent(t, "").console(sessions.Options{Name: "board"}, sessions.SerialOptions{Device: wire.Path}, "")
	termtest.Must(wire.WriteString("sw# "))(t)
	s.Await(sessions.AtPrompt)
	for args, want := range map[string]string{"list": wire.Path, "list --json": wire.Path, "screen board": "sw#"} {
		if got := termtest.Must(exec.Command("ai-tmux", strings.Fields(args)...).Output())(t); !strings.Contains(string(got), want) {
			t.Errorf("%s printed %q", args, got)
		}
	}
}
