package tmuxd

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/record/cast"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/wire"
)

func TestLocalConformance(t *testing.T) {
	termtest.Conformance(t, func(t *testing.T) termtest.Term {
		testenv.Home(t)
		runDaemon(t, 0)
		return newAgent(t, "").open(sessions.Options{}, "")
	})
}

func TestConformanceOverSSH(t *testing.T) {
	termtest.Conformance(t, func(t *testing.T) termtest.Term {
		farHome(t)
		return newAgent(t, "lab").open(sessions.Options{}, "")
	})
}

func TestFarDaemonsSessionIsJudgedByItsHost(t *testing.T) {
	farHome(t)
	s := newAgent(t, "lab").open(sessions.Options{}, "")
	denying := func(target string) termtest.Term {
		return s.Under(termtest.RulesFile(termtest.Rule{Target: target, Action: "deny"}), nil)
	}
	denying("lab").Forbidden(sessions.Input{Text: "echo hi"})
	denying("127.*").Forbidden(sessions.Input{Text: "echo hi"})
	denying("local").Line("echo hi").Prints("hi")
}

func TestReattachFindsScreenOutputAndExitCode(t *testing.T) {
	farHome(t)
	first := newAgent(t, "lab")
	s := first.open(sessions.Options{Name: "build", Rows: 10, Cols: 60}, "")
	gate, open := termtest.Gate(t)
	s.Until("echo begun; "+gate+"; echo built; (exit 2)", "^begun")
	first.manager.Shutdown()
	open()
	s = newAgent(t, "lab").open(sessions.Options{}, "build")
	s.Unread().Prints("built").Exits(2)
	if view := s.Shows("^begun\nbuilt"); view.Rows != 10 || s.Now().Type != "remote" || s.Now().Target != "lab" {
		t.Errorf("got %s, %s", termtest.Show(view), termtest.Show(s.Now()))
	}
}

func TestCallOfAClientThatDiedSwallowsNothing(t *testing.T) {
	testenv.Home(t)
	runDaemon(t, 0)
	a := newAgent(t, "")
	for _, finishes := range []bool{true, false} {
		s := a.open(sessions.Options{}, "")
		gate, open := termtest.Gate(t)
		dying := rawClient(t)
		dying.send(t, wire.Send.Name, s.Opened.ID, sessions.Input{Kind: sessions.Text, Text: "echo one; " + gate + "; echo two", Wait: termtest.Patient})
		s.Shows("^one")
		if finishes {
			open()
			dying.receive(t) // and never acknowledges
		}
		dying.hangUp(t)
		s = a.open(sessions.Options{}, s.Opened.ID)
		if !finishes {
			open()
		}
		s.Unread().Prints("one\ntwo")
	}
}

func TestSessionsShareAConnectionAndAFloodStaysThere(t *testing.T) {
	link := farHome(t)
	a := newAgent(t, "lab")
	a.open(sessions.Options{}, "")
	s := a.open(sessions.Options{}, "")
	before := link.Bytes.Load()
	s.Line("seq 1000000").Exits(0)
	if carried := link.Bytes.Load() - before; carried > 20_000 || link.Connections.Load() != 1 {
		t.Errorf("%d bytes crossed, on %d connections", carried, link.Connections.Load())
	}
}

func TestFilesAreWrittenHereAcrossACut(t *testing.T) {
	t.Setenv("PTY_MCP_BUFFER_SIZE", "65536")
	link := farHome(t)
	log := filepath.Join(t.TempDir(), "log")
	s := newAgent(t, "lab").open(sessions.Options{LogFile: log}, "")
	link.Cut()
	s.Line("echo b''ack").Prints("back")
	testenv.Eventually(t, "the log resuming", func() bool { return strings.Contains(testenv.Read(t, log), "back") })
	s.Line("seq 200000")
	if err := s.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := strings.ReplaceAll(testenv.Read(t, log), "\r", ""); strings.Count(got, termtest.Numbers(200000)) != 1 {
		t.Errorf("the log has %d bytes, and not the whole flood", len(got))
	}
}

func TestReattachingContinuesTheRecording(t *testing.T) {
	o := sessions.Options{RecordFile: filepath.Join(testenv.Home(t), "job.cast")}
	runDaemon(t, 0)
	a := newAgent(t, "")
	s := a.open(o, "")
	s.Line("echo one$?")
	s.Handle.(sessions.Far).Detach()
	o.Rows, o.Cols = 20, 70
	a.open(o, s.Opened.ID).Line("echo two$?")
	s = a.open(o, s.Opened.ID) // while it is still attached
	s.Line("echo three$?")
	if err := s.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	recording := termtest.Must(cast.Load(o.RecordFile))(t)
	defer recording.Close()
	screen := recording.At(recording.Duration).Screen()
	for _, want := range []string{"one0", "two0", "three0"} {
		if strings.Count(screen.ANSI(), want) != 1 || screen.Cols != 70 {
			t.Errorf("want %s once in 70 columns, got %d:\n%s", want, screen.Cols, screen.ANSI())
		}
	}
}

func TestNewSessionTakesTheClientsSurroundings(t *testing.T) {
	home := testenv.Home(t)
	startOnDemand(t)
	t.Setenv("ONLY_HERE", "yes")
	t.Chdir(home)
	newAgent(t, "").open(sessions.Options{}, "").Line("echo $ONLY_HERE $PWD").Prints("yes " + home)
}

func TestMissingOrOldDaemonIsAnError(t *testing.T) {
	farHome(t)
	old := testenv.Write(t, filepath.Join(t.TempDir(), "old one's"), "#!/bin/sh\necho ai-tmux 0.8.0\n")
	for program, want := range map[string]string{"/no/such/ai-tmux": "not found", old: "0.8.0"} {
		a := newAgent(t, "lab")
		a.place.Program = program
		_, err := a.pool.Open(t.Context(), a.manager, a.place, sessions.Options{}, sessions.LocalOptions{}, "")
		if e := termtest.Refused(t, fault.DaemonUnavailable, err); !strings.Contains(e.Message, want) || len(a.manager.List(t.Context())) > 0 {
			t.Errorf("the message is %q", e.Message)
		}
	}
}

// startOnDemand has several clients start the real program at once, and returns the one daemon's pid.
func startOnDemand(t *testing.T) int {
	testenv.Need(t, "bash")
	pids := make([]int, 4)
	var starting sync.WaitGroup
	for i := range pids {
		starting.Go(func() {
			if conn, err := DialLocal("", "")(t.Context(), false); err == nil {
				_ = conn.Close()
				pids[i] = rawClient(t).greeting.PID
			}
		})
	}
	starting.Wait()
	t.Cleanup(func() { stopProcess(t, pids[0], syscall.SIGTERM) })
	if pids[0] == 0 || pids[0] != pids[1] || pids[0] != pids[2] || pids[0] != pids[3] {
		t.Fatalf("the daemons are %v", pids)
	}
	return pids[0]
}

func stopProcess(t *testing.T, pid int, sig syscall.Signal) {
	if pid > 1 && syscall.Kill(pid, sig) == nil {
		testenv.Eventually(t, "the daemon's end", func() bool { return testenv.Gone(pid) })
	}
}

func TestDaemonOutlivesItsSocketAndItsSessionsOutliveIt(t *testing.T) {
	testenv.Home(t)
	pid := startOnDemand(t)
	a := newAgent(t, "")
	id := a.open(sessions.Options{}, "").Opened.ID
	a.manager.Shutdown()
	if info := termtest.Must(os.Stat(socketPath(t)))(t); info.Mode().Perm() != 0o600 {
		t.Errorf("the socket's mode is %v", info.Mode())
	}
	if err := os.RemoveAll(filepath.Dir(socketPath(t))); err != nil {
		t.Fatal(err)
	}
	if a.status(id) != "idle" || rawClient(t).greeting.PID != pid {
		t.Error("another daemon took over")
	}
	stopProcess(t, pid, syscall.SIGKILL)
	runDaemon(t, 0) // on the stale socket
	if status := a.status(id); status != "exited" {
		t.Errorf("after a kill the session is %s", status)
	}
	if err := RunDaemon(t.Context(), DaemonConfig{}); !errors.Is(err, ErrRunning) {
		t.Errorf("a second daemon gave %v", err)
	}
}

func TestReaperSparesWorkAndKeepsResults(t *testing.T) {
	home := testenv.Home(t)
	stop := runDaemon(t, 300*time.Millisecond)
	attached, leaving := newAgent(t, ""), newAgent(t, "")
	spared := map[string]string{attached.open(sessions.Options{}, "").Opened.ID: "idle"}
	for _, command := range []string{"echo go; sleep 600", "sleep 600 >/dev/null 2>&1 </dev/null & echo go"} {
		s := leaving.open(sessions.Options{}, "")
		s.Until(command, "^go")
		spared[s.Opened.ID] = "running"
	}
	idle, ending := leaving.open(sessions.Options{}, ""), leaving.open(sessions.Options{}, "")
	idle.Line("seq 50")
	gate, open := termtest.Gate(t)
	ending.Until("echo go; "+gate+"; echo last words; exit 7", "^go")
	leaving.manager.Shutdown()
	open()
	testenv.Eventually(t, "the reaping", func() bool { return attached.status(idle.Opened.ID) == "exited" })
	for id, want := range spared {
		if status := attached.status(id); status != want {
			t.Errorf("a session that should be %s is %s", want, status)
		}
	}
	attached.manager.Shutdown()
	stop()

	runDaemon(t, 0)
	a := newAgent(t, "")
	a.open(sessions.Options{}, ending.Opened.ID).Unread().Prints("last words\nexit").Exits(7)
	s := a.open(sessions.Options{}, idle.Opened.ID)
	view := termtest.Must(s.Screen(t.Context(), sessions.ScreenRequest{Scrollback: 2}))(t)
	if !strings.HasSuffix(*view.Screen, "50\nbox$") || view.Scrollback != "10\n11" || !strings.Contains(view.Warning, "reaped") {
		t.Errorf("got %s", termtest.Show(view))
	}
	files := termtest.Must(filepath.Glob(home + "/.local/state/pty-mcp/sessions/*/" + idle.Opened.ID + ".json"))(t)
	if info := termtest.Must(os.Stat(files[0]))(t); info.Mode().Perm() != 0o600 {
		t.Errorf("the record's mode is %v", info.Mode())
	}
	if err := s.Close(t.Context()); err != nil || a.status(idle.Opened.ID) != "absent" {
		t.Errorf("closing a saved session gave %v", err)
	}
}

func TestDaemonOnDemandExitsWhenEmpty(t *testing.T) {
	testenv.Home(t)
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	if err := RunDaemon(ctx, DaemonConfig{IdleTimeout: 50 * time.Millisecond, OnDemand: true}); err != nil || ctx.Err() != nil {
		t.Errorf("got %v, %v", err, ctx.Err())
	}
}

func BenchmarkPersistentEcho(b *testing.B) {
	testenv.Home(b)
	runDaemon(b, 0)
	s := newAgent(b, "").open(sessions.Options{}, "")
	for b.Loop() {
		s.Line("echo hi").Prints("hi")
	}
}
