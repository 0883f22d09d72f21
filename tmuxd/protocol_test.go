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

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// raw speaks the protocol by hand.
type raw struct {
	*net.UnixConn
	lines    *bufio.Reader
	greeting greeting
}

func rawClient(t testing.TB) *raw {
	conn := termtest.Must(net.DialUnix("unix", nil, &net.UnixAddr{Name: socketPath(t)}))(t)
	t.Cleanup(func() { _ = conn.Close() })
	r := &raw{UnixConn: conn, lines: bufio.NewReader(conn)}
	_ = json.Unmarshal(termtest.Must(readLine(r.lines, maxLine))(t), &r.greeting)
	return r
}

func (r *raw) send(t testing.TB, op, session string, params any) {
	termtest.Must(r.Write(envelope(request{ID: rand.Text(), Op: op, Session: session}, "params", params)))(t)
}

func (r *raw) receive(t testing.TB) (answer response) {
	if err := json.Unmarshal(termtest.Must(readLine(r.lines, maxLine))(t), &answer); err != nil {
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
	if *left -= n; *left == 0 && f.Close() == nil {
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
			return &fragile{conn, 100, 1 << 30, &cuts}, err
		}
		limits := []int{1 + r.IntN(900), 1 << 30}
		r.Shuffle(2, func(i, j int) { limits[i], limits[j] = limits[j], limits[i] })
		return &fragile{conn, limits[0], limits[1], &cuts}, err
	}, false)
	defer client.Close()
	s, n := termtest.Term{Handle: client.Session(id), T: t}, 0
	for cuts.Load() < 200 {
		n++
		got := s.Line(fmt.Sprintf("echo %d | tee -a %s", n, typed)).Prints(fmt.Sprint(n)).Exits(0)
		got.Check(got.EarlierOutput == "", "nothing repeated")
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
	stalled.send(t, opWatch, s.Opened.ID, none{})
	stalled.send(t, opTap, s.Opened.ID, none{})
	for line, code := range map[string]fault.Code{
		"\x00\xff": fault.InvalidParams, `{"id":"1","op":"novel"}`: fault.DaemonUnavailable,
		`{"id":"2","op":"send","params":7}`: fault.InvalidParams, `{"id":"3","op":"info","session":"../x"}`: fault.SessionNotFound,
	} {
		termtest.Must(io.WriteString(garbled, line+"\n"))(t)
		termtest.Refused(t, code, garbled.receive(t).Error)
	}
	_, _ = io.WriteString(garbled, strings.Repeat("x", maxLine+1<<20)) // the server hangs up part way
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

// emptyHost has one session, which has ended, so that the fuzzer can start nothing.
type emptyHost struct{ *sessions.Session }

func (h emptyHost) get(string) (*sessions.Session, error) { return h.Session, nil }
func (emptyHost) list(context.Context) []Row              { return nil }
func (emptyHost) hold(string) func()                      { return func() {} }
func (emptyHost) closed(*sessions.Session)                {}
func (emptyHost) open(context.Context, openParams) (sessions.Opened, error) {
	return sessions.Opened{}, fault.New(fault.PTYOpenFailed, "no")
}

func FuzzProtocol(f *testing.F) {
	for op := range operations {
		f.Add(`{"id":"1","op":"` + op + `","params":{"pattern":"a","since":-1,"rows":9,"max_bytes":3,"scrollback":2}}` + "\n" + `{"id":"1","op":"cancel"}`)
	}
	f.Add(`{"rows":2,"lines":{"1":{"text":"é","runs":[{"start":9,"style":"1"}]}},"screen":{"cursor_row":7}}`)
	f.Fuzz(func(t *testing.T, input string) {
		var d delta
		if json.Unmarshal([]byte(input), &d) == nil {
			screen := d.apply(nil).Screen
			_, _ = screen.ANSI(), screen.Lines[screen.CursorRow].Cells()
		}
		ctx, cancel := context.WithCancel(t.Context())
		s := newServer(ctx, emptyHost{sessions.Restore(sessions.Remains{Unread: "a\nb"}, func() {})})
		near, far := net.Pipe()
		s.workers.Go(func() { s.serve(far) })
		s.workers.Go(func() { _, _ = io.WriteString(near, input+"\n"+`{"id":"the last","op":"novel"}`+"\n") })
		for lines := bufio.NewScanner(near); !strings.Contains(lines.Text(), "the last"); {
			if !lines.Scan() || !json.Valid(lines.Bytes()) || strings.Contains(lines.Text(), string(fault.Internal)) {
				t.Fatalf("the server answered %q", lines.Text())
			}
		}
		cancel()
		s.workers.Wait()
	})
}
