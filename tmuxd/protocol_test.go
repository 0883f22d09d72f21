package tmuxd

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/wire"
)

// raw speaks the protocol by hand.
type raw struct {
	*net.UnixConn
	lines    *bufio.Reader
	greeting wire.Greeting
}

func rawClient(t testing.TB) *raw {
	conn := termtest.Must(net.DialUnix("unix", nil, &net.UnixAddr{Name: socketPath(t)}))(t)
	t.Cleanup(func() { _ = conn.Close() })
	r := &raw{UnixConn: conn, lines: bufio.NewReader(conn)}
	_ = json.Unmarshal(termtest.Must(wire.ReadLine(r.lines, wire.MaxLine))(t), &r.greeting)
	return r
}

func (r *raw) send(t testing.TB, op, session string, params any) {
	termtest.Must(r.Write(wire.Envelope(wire.Request{ID: rand.Text(), Op: op, Session: session}, "params", params)))(t)
}

func (r *raw) receive(t testing.TB) (answer wire.Response) {
	if err := json.Unmarshal(termtest.Must(wire.ReadLine(r.lines, wire.MaxLine))(t), &answer); err != nil {
		t.Fatal(err)
	}
	return answer
}

// hangUp returns once the server has noticed.
func (r *raw) hangUp(t testing.TB) {
	_ = r.CloseWrite()
	termtest.Must(io.Copy(io.Discard, r))(t)
}

// fragile is a connection that breaks after a number of bytes in one direction.
type fragile struct {
	io.ReadWriteCloser
	reads, writes int
	cuts          *atomic.Int64
}

func (f *fragile) pass(left *int, do func([]byte) (int, error), p []byte) (int, error) {
	n, err := do(p[:min(len(p), *left)])
	*left -= n
	if *left == 0 && f.Close() == nil {
		f.cuts.Add(1)
		return n, io.ErrClosedPipe
	}
	return n, err
}

func (f *fragile) Read(p []byte) (int, error)  { return f.pass(&f.reads, f.ReadWriteCloser.Read, p) }
func (f *fragile) Write(p []byte) (int, error) { return f.pass(&f.writes, f.ReadWriteCloser.Write, p) }

func TestCuttingTheLinkAnywhereTypesOnceAndLosesNothing(t *testing.T) {
	typed := filepath.Join(testenv.Home(t), "typed")
	runDaemon(t, 0)
	id := newAgent(t, "").open(sessions.Options{}, "").Opened.ID
	var cuts atomic.Int64
	r := mathrand.New(mathrand.NewPCG(9, 9))
	client := NewClient(func(ctx context.Context, again bool) (io.ReadWriteCloser, error) {
		conn, err := DialSocket(socketPath(t))(ctx, again)
		if !again {
			return &fragile{conn, 200, 1 << 30, &cuts}, err
		}
		limits := []int{1 + r.IntN(900), 1 << 30}
		r.Shuffle(2, func(i, j int) { limits[i], limits[j] = limits[j], limits[i] })
		return &fragile{conn, limits[0], limits[1], &cuts}, err
	}, false)
	defer client.Close()
	s, n := client.Session(id), 0
	for cuts.Load() < 200 {
		n++
		ctx, asked := t.Context(), 0
		if n%2 == 1 {
			ctx = gate.With(ctx, func(context.Context, gate.Entry) error { asked++; return nil })
		}
		got := termtest.Must(s.Send(ctx, text(fmt.Sprintf("echo %d | tee -a %s", n, typed))))(t)
		if got.Output != fmt.Sprint(n) || got.EarlierOutput != "" || got.ExitCode == nil || asked != n%2 {
			t.Fatalf("input %d passed the gate %d times, and gave %s", n, asked, termtest.Show(got))
		}
	}
	if got := testenv.Read(t, typed); got != termtest.Numbers(n)+"\n" {
		t.Errorf("the shell ran %q", got)
	}
}

func TestLateCopyOfARequestTypesNothing(t *testing.T) {
	testenv.Home(t)
	runDaemon(t, 0)
	s := newAgent(t, "").open(sessions.Options{}, "")
	c := rawClient(t)
	send := `{"id":"a","op":"send","session":"` + s.Opened.ID + `","novel":1,"params":{"kind":"text","text":"n=$((n+1))","timeout":60000000000,"novel":[]}}` + "\n"
	termtest.Must(io.WriteString(c, send))(t)
	c.receive(t)
	termtest.Must(io.WriteString(c, `{"id":"a","op":"ack"}`+"\n"+send))(t)
	termtest.Refused(t, fault.WriteFailed, c.receive(t).Error)
	s.Line("echo $n").Prints("1")
}

func TestStalledOrGarbledClientHarmsNoOther(t *testing.T) {
	testenv.Home(t)
	runDaemon(t, 0)
	s := newAgent(t, "").open(sessions.Options{}, "")
	stalled, garbled := rawClient(t), rawClient(t)
	stalled.send(t, wire.Watch.Name, s.Opened.ID, wire.None{})
	stalled.send(t, wire.Tap.Name, s.Opened.ID, wire.None{})
	for line, code := range map[string]fault.Code{
		"\x00\xff": fault.InvalidParams, `{"id":"1","op":"novel"}`: fault.DaemonUnavailable,
		`{"id":"2","op":"send","params":7}`: fault.InvalidParams, `{"id":"3","op":"info","session":"../x"}`: fault.SessionNotFound,
	} {
		termtest.Must(io.WriteString(garbled, line+"\n"))(t)
		termtest.Refused(t, code, garbled.receive(t).Error)
	}
	_, _ = io.WriteString(garbled, strings.Repeat("x", wire.MaxLine+1<<20)) // the server hangs up part way
	termtest.Refused(t, fault.InputTooLarge, garbled.receive(t).Error)
	s.Line("seq 500000").Exits(0)
}

func TestWatchPushesChanges(t *testing.T) {
	testenv.Home(t)
	runDaemon(t, 0)
	s := newAgent(t, "").open(sessions.Options{}, "")
	client := Place{}.Client()
	defer client.Close()
	var last sessions.Frame
	watching, done := make(chan struct{}), make(chan error)
	go func() {
		done <- client.Session(s.Opened.ID).Watch(t.Context(), func(f sessions.Frame) {
			if last.Screen == nil {
				close(watching)
			}
			last = f
		}, nil)
	}()
	<-watching
	s.Line(`printf '\033[31mred 中\033[m\n'; seq 3`)
	s.Line("exit 4")
	want := termtest.Must(s.Screen(t.Context(), sessions.ScreenRequest{Format: "ansi"}))(t)
	if err := <-done; err != nil || last.Screen.ANSI() != *want.Screen || *last.Info.ExitCode != 4 {
		t.Errorf("%v; the last frame is %s", err, termtest.Show(last))
	}
}

func TestAProcessOwnSocketServesOnlyViewers(t *testing.T) {
	testenv.Home(t)
	m := termtest.Manager(t)
	opened, err := m.OpenLocal(t.Context(), sessions.Options{Timeout: testenv.Patience}, sessions.LocalOptions{})
	near := termtest.Wrap(t, m, opened, err)
	t.Cleanup(termtest.Must(Publish(m))(t).Close)
	directory := NewDirectory(Place{})
	defer directory.Close()
	far := termtest.Must(directory.List(t.Context()))(t)[0].Remote

	_, err = far.Send(t.Context(), sessions.Input{Kind: sessions.Text, Text: "X=typed"})
	termtest.Refused(t, fault.InvalidParams, err)
	termtest.Refused(t, fault.InvalidParams, far.Close(t.Context()))
	termtest.Refused(t, fault.InvalidParams, far.Type(t.Context(), []sessions.HumanInput{{Paste: "X=typed\n"}}))
	near.Line("echo X is $X.").Prints("X is .")
	if past := termtest.Must(far.Peek(t.Context(), 0))(t); !strings.Contains(past.Screen.ANSI(), "X is .") {
		t.Errorf("a viewer sees %s", termtest.Show(past))
	}
}
