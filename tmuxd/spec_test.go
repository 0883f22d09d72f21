package tmuxd

import (
	"bufio"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func (a *agent) openSpec(timeout time.Duration, spec sessions.Spec) termtest.Term {
	a.t.Helper()
	opened, err := a.pool.OpenSpec(a.t.Context(), a.manager, a.place, sessions.Options{Timeout: timeout}, spec, "")
	return termtest.Wrap(a.t, a.manager, opened, err)
}

func TestPersistentConsoleKeepsWhatItPrintedMeanwhile(t *testing.T) {
	testenv.Home(t)
	line := termtest.NewWire(t)
	runDaemon(t, 0)
	first := newAgent(t, "")
	id := first.openSpec(time.Millisecond, sessions.Spec{Serial: &sessions.SerialOptions{Device: line.Path, BaudRate: 115200}}).Opened.ID
	first.manager.Shutdown()
	termtest.Must(line.WriteString("Kernel panic\r\nboot> "))(t)

	s := newAgent(t, "").open(sessions.Options{}, id)
	s.Find("^Kernel panic")
	s.Do(sessions.Input{Text: "reset", Wait: sessions.Wait{Timeout: time.Second}})
	if got := termtest.Must(bufio.NewReader(line).ReadString('\r'))(t); got != "reset\r" || s.Now().Target != line.Path {
		t.Errorf("%s received %q", s.Now().Target, got)
	}
}

func TestPersistentSSHSessionNeverShowsItsPassword(t *testing.T) {
	const password = "made-up-9-value"
	home := testenv.Home(t)
	link := sshtest.Serve(t, "router", sshtest.Shell)
	stop := runDaemon(t, 0)
	first := newAgent(t, "")
	s := first.openSpec(testenv.Patience, sessions.Spec{SSH: &sessions.SSHProgram{Options: sessions.SSHOptions{Host: "router", Password: password}}})
	s.Await(sessions.AtPrompt).Line("X=kept")
	first.manager.Shutdown()

	a := newAgent(t, "")
	again := a.open(sessions.Options{}, s.Opened.ID)
	again.Line("echo $X").Prints("kept")
	shown := termtest.Show(s.Opened) + termtest.Show(again.Now()) + termtest.Show(termtest.Must(a.pool.List(t.Context(), a.place))(t))
	a.manager.Shutdown()
	stop()
	saved := termtest.Must(filepath.Glob(home + "/.local/state/pty-mcp/sessions/*/*.json"))(t)
	shown += testenv.Read(t, saved[0])
	if strings.Contains(shown, password) || link.Connections.Load() != 1 {
		t.Errorf("after %d connections it shows %s", link.Connections.Load(), shown)
	}
}

func TestSpecOfAnUnknownKindStartsNothing(t *testing.T) {
	testenv.Home(t)
	runDaemon(t, 0)
	c := rawClient(t)
	termtest.Must(c.Write([]byte(`{"id":"1","op":"open","params":{"spec":{"novel":{}}}}` + "\n")))(t)
	termtest.Refused(t, fault.InvalidParams, c.receive(t).Error)
	client := Place{}.Client()
	defer client.Close()
	if rows := termtest.Must(client.List(t.Context()))(t); len(rows) > 0 {
		t.Errorf("the daemon has %s", termtest.Show(rows))
	}
	for feature, want := range map[string]bool{"spec": true, "gate": true, "novel": false} {
		if termtest.Must(client.HasFeature(t.Context(), feature))(t) != want {
			t.Errorf("having %q should be %v", feature, want)
		}
	}
}
