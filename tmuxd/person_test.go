package tmuxd

import (
	"context"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/mcptest"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/vt"
)

// placed is a shell, with a viewer's way to it.
type placed struct {
	termtest.Term
	viewer Remote
	// openAnother opens a session in the same place.
	openAnother func() error
	far         bool
}

func viewerOfOnlySession(t *testing.T) Remote {
	directory := NewDirectory(Place{})
	t.Cleanup(directory.Close)
	return termtest.Must(directory.List(t.Context()))(t)[0].Remote
}

func inDaemon(t *testing.T, host string) placed {
	a := newAgent(t, host)
	s := a.open(sessions.Options{}, "")
	client := NewClient(DialSocket(socketPath(t)), false)
	t.Cleanup(client.Close)
	return placed{s, client.Session(s.Now().ID), func() error {
		_, err := a.pool.Open(t.Context(), a.manager, a.place, sessions.Options{}, sessions.LocalOptions{}, "")
		return err
	}, host != ""}
}

// everywhere runs a test in this process, in this machine's daemon, and in a daemon that can't see our pause.
func everywhere(t *testing.T, test func(*testing.T, placed)) {
	testenv.Need(t, "bash")
	t.Run("local", func(t *testing.T) {
		testenv.Home(t)
		m := termtest.Manager(t)
		t.Cleanup(termtest.Must(Publish(m))(t).Close)
		opened, err := m.OpenLocal(t.Context(), sessions.Options{Timeout: testenv.Patience}, sessions.LocalOptions{})
		s := termtest.Wrap(t, m, opened, err)
		test(t, placed{s, viewerOfOnlySession(t), func() error {
			_, err := m.OpenLocal(t.Context(), sessions.Options{}, sessions.LocalOptions{})
			return err
		}, false})
	})
	t.Run("persistent", func(t *testing.T) {
		testenv.Home(t)
		runDaemon(t, 0)
		test(t, inDaemon(t, ""))
	})
	t.Run("far", func(t *testing.T) {
		testenv.Home(t)
		daemon := termtest.Must(mcptest.StartDaemon())(t)
		t.Cleanup(func() {
			_ = daemon.Process.Signal(syscall.SIGTERM)
			_ = daemon.Wait()
		})
		sshtest.Serve(t, "lab", sshtest.Shell)
		p := inDaemon(t, "lab")
		if host := p.Handle.(interface{ ViewHost() string }).ViewHost(); host != "lab" {
			t.Errorf("a viewer is sent to %q", host)
		}
		testenv.Home(t)
		test(t, p)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// later runs a call in the background. result waits for it.
func later[R any](call func() (R, error)) (result func() (R, error)) {
	result = sync.OnceValues(call)
	go func() { _, _ = result() }()
	return result
}

func (p placed) takeOver(t *testing.T) (handBack func()) {
	ctx, cancel := context.WithCancel(t.Context())
	granted := make(chan struct{})
	ended := later(func() (struct{}, error) { return struct{}{}, p.viewer.Control(ctx, func() { close(granted) }) })
	<-granted
	return func() {
		cancel()
		termtest.Must(ended())(t)
		testenv.Eventually(t, "the hand-back", func() bool { return !p.Now().HumanInControl })
	}
}

func (p placed) personRuns(t *testing.T, line string) {
	must(t, p.viewer.Type(t.Context(), []sessions.HumanInput{{Paste: line}, {Key: new(termtest.Must(vt.ParseKey("enter"))(t))}}))
}

func (p placed) refusesChanges(t *testing.T) {
	t.Helper()
	_, err := p.Try(text("echo refused"))
	termtest.Refused(t, fault.HumanInControl, err)
	_, err = p.AwaitsSecret(t.Context())
	termtest.Refused(t, fault.HumanInControl, err)
	termtest.Refused(t, fault.HumanInControl, p.Resize(t.Context(), 10, 40))
	termtest.Refused(t, fault.HumanInControl, p.Handle.(sessions.AgentCloser).CloseForAgent(t.Context()))
}

func TestPauseRefusesAgentsButNotPeople(t *testing.T) {
	everywhere(t, func(t *testing.T, p placed) {
		must(t, brake.Engage())
		p.refusesChanges(t)
		termtest.Refused(t, fault.HumanInControl, p.openAnother())
		handBack := p.takeOver(t)
		p.personRuns(t, "echo mine$?")
		p.Find("^mine0")
		handBack()
		must(t, brake.Release())
		p.Unread()
		p.Line("echo hi").Prints("hi")
		must(t, p.Handle.(sessions.AgentCloser).CloseForAgent(t.Context()))
	})
}

func TestPauseStopsAnInputBetweenItsLines(t *testing.T) {
	everywhere(t, func(t *testing.T, p placed) {
		wait, open := termtest.Gate(t)
		in := text("echo first$?; " + wait + "\necho second$?")
		in.LineByLine = true
		typing := later(func() (sessions.Observation, error) { return p.Send(t.Context(), in) })
		p.Shows("first0")
		queued := later(func() (sessions.Observation, error) { return p.Send(t.Context(), text("echo second$?")) })
		must(t, brake.Engage())
		_, err := typing()
		if e := termtest.Refused(t, fault.WriteFailed, err); !strings.Contains(e.Message, "bytes went in") || !strings.Contains(e.Message, "paused") {
			t.Errorf("got %s", e.Message)
		}
		_, err = queued()
		termtest.Refused(t, fault.HumanInControl, err)
		must(t, brake.Release())
		open()
		r := p.Await(sessions.AtPrompt).Line("echo last")
		r.Check(!strings.Contains(r.EarlierOutput+r.Output, "second"), "no second line")
	})
}

func TestPauseWithdrawsAnInputThatWaitsAtItsGate(t *testing.T) {
	everywhere(t, func(t *testing.T, p placed) {
		in := text("echo approved")
		_, err := p.Send(gate.With(t.Context(), func(ctx context.Context, _ gate.Entry) error {
			err := brake.Engage()
			<-ctx.Done()
			return err
		}), in)
		termtest.Refused(t, fault.HumanInControl, err)
	})
}

func TestPauseHoldsBackAPreparedSecret(t *testing.T) {
	everywhere(t, func(t *testing.T, p placed) {
		req := termtest.Secret()
		req.AutoSend = true
		must(t, p.StageSecret(t.Context(), req))
		must(t, brake.Engage())
		handBack := p.takeOver(t)
		p.personRuns(t, `read -rsp 'Password: ' p; echo "got ${#p}."`)
		p.Await(sessions.PasswordPrompt)
		if p.far {
			testenv.Eventually(t, "word of the dropped secret", func() bool {
				return strings.Contains(termtest.Must(p.Page(t.Context(), sessions.PageRequest{}))(t).Warning, "dropped")
			})
		}
		handBack()
		r := p.Unread().Is(sessions.PasswordPrompt)
		r.Check(!r.SecretSent, "nothing sent")
		must(t, brake.Release())
		if p.far {
			p.Answer()
		}
		p.Find(`got 16\.`)
	})
}

func TestWhileAPersonHasControl(t *testing.T) {
	everywhere(t, func(t *testing.T, p placed) {
		p.Unread()
		handBack := p.takeOver(t)
		p.refusesChanges(t)
		if o := termtest.Must(p.Read(t.Context(), sessions.Wait{Timeout: 20 * time.Millisecond}))(t); !o.TimedOut || !o.HumanInControl {
			t.Errorf("got %s", termtest.Show(o))
		}
		reading := later(func() (sessions.Observation, error) {
			return p.Read(t.Context(), sessions.Wait{Timeout: testenv.Patience})
		})
		p.personRuns(t, "echo one$?")
		p.Shows("one0")
		p.personRuns(t, "echo two$?")
		p.Shows("two0")
		handBack()
		if o := termtest.Must(reading())(t); o.TimedOut || o.HumanInControl || !strings.Contains(o.Output, "one0") || !strings.Contains(o.Output, "two0") {
			t.Errorf("got %s", termtest.Show(o))
		}

		defer p.takeOver(t)()
		p.personRuns(t, "echo three$?; sleep 0.05")
		p.Shows("three0")
		if m := termtest.Must(p.Search(t.Context(), sessions.SearchRequest{Pattern: "four", Timeout: 300 * time.Millisecond}))(t); !m.TimedOut || !m.HumanInControl {
			t.Errorf("got %s", termtest.Show(m))
		}
	})
}
