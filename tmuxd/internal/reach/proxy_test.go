package reach

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/call/order"
	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/wire"
)

// oldDaemon speaks as the first release does: it lists no features, and keeps no order. Each input takes a second.
type oldDaemon struct {
	*testing.T
	client *Client
	// info is nil if it can't be fetched.
	info    *sessions.Info
	workers sync.WaitGroup
	// features make it a later one. They must be set before the first call.
	features []wire.Feature

	mu     sync.Mutex
	inputs []sessions.Input
	opens  []wire.OpenParams
	conn   net.Conn // the client's end
	// printed is the session's output. A tap gets only what there is when it starts.
	printed string
	// down refuses connections, and deaf loses the requests on the present one.
	down, deaf bool
}

func withOldDaemon(t *testing.T, test func(*oldDaemon)) {
	testenv.Home(t) // away from the user's own pause and rules
	synctest.Test(t, func(t *testing.T) {
		d := &oldDaemon{T: t, info: &sessions.Info{}}
		d.client = NewClient(func(context.Context, bool) (io.ReadWriteCloser, error) {
			d.mu.Lock()
			defer d.mu.Unlock()
			if d.down {
				return nil, fault.Passing(fault.DaemonUnavailable, "the link is down")
			}
			near, far := net.Pipe()
			d.conn, d.deaf = near, false
			d.workers.Go(func() { d.serve(far) })
			return near, nil
		}, false)
		t.Cleanup(d.workers.Wait)
		t.Cleanup(d.client.Close)
		test(d)
	})
}

func (d *oldDaemon) serve(conn net.Conn) {
	_, _ = io.WriteString(conn, termtest.Show(wire.Greeting{Protocol: 1, Version: "1.0.0", PID: 1, Clock: 1, Features: d.features})+"\n")
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		var r wire.Request
		_ = json.Unmarshal(lines.Bytes(), &r)
		if answer, after := d.answer(r); answer != nil {
			d.workers.Go(func() {
				time.Sleep(after)
				_, _ = conn.Write(answer)
			})
		}
	}
}

func (d *oldDaemon) answer(r wire.Request) (line []byte, after time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.deaf {
		return nil, 0
	}
	head := wire.Response{ID: r.ID}
	switch r.Op {
	case wire.Info.Name:
		if d.info == nil {
			return nil, 0
		}
		return wire.Envelope(head, "result", d.info), 0
	case wire.Send.Name:
		d.inputs, after = appendParams(d.inputs, r), time.Second
	case wire.Open.Name:
		d.opens = appendParams(d.opens, r)
	case wire.Attach.Name:
		return wire.Envelope(head, "result", sessions.Opened{ID: r.Session}), 0
	case wire.Tap.Name:
		if d.printed == "" {
			return nil, 0
		}
		from := min(appendParams[wire.TapParams](nil, r)[0].From, int64(len(d.printed)))
		return wire.Envelope(head, "event", sessions.Chunk{Offset: from, Data: []byte(d.printed[from:]), Rows: 24, Cols: 80}), 0
	case wire.Read.Name:
	default:
		return nil, 0
	}
	return wire.Envelope(head, "result", wire.None{}), after
}

// set makes a change, once nothing more can happen without time passing.
func (d *oldDaemon) set(change func()) {
	synctest.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

// cut drops the connection, and keeps the link down until mend.
func (d *oldDaemon) cut() {
	d.set(func() {
		d.down = true
		_ = d.conn.Close()
	})
	synctest.Wait()
}

func (d *oldDaemon) mend() { d.set(func() { d.down = false }) }

func appendParams[P any](all []P, r wire.Request) []P {
	var params P
	_ = json.Unmarshal(r.Params, &params)
	return append(all, params)
}

func (d *oldDaemon) proxy(o sessions.Options) *proxy {
	x := newProxy(d.client.Session("s"), sessions.Opened{ID: "s"}, func(*proxy) {})
	x.start(d.Context(), o, false, nil)
	d.Cleanup(x.Detach)
	return x
}

func (d *oldDaemon) received() []sessions.Input {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.inputs)
}

// input is named by its text.
func input(kind sessions.InputKind, text, after string, timeout time.Duration) sessions.Input {
	return sessions.Input{Kind: kind, Text: text, Token: text, After: after, Wait: sessions.Wait{Timeout: timeout}}
}

// start sends an input, and returns once it is waiting. result waits for its error.
func start(ctx context.Context, x *proxy, in sessions.Input) (result func() error) {
	done := make(chan error, 1)
	go func() {
		_, err := x.Send(ctx, in)
		done <- err
	}()
	synctest.Wait()
	return func() error { return <-done }
}

func TestProxyKeepsOrderAndTakesTheWaitOffTheTimeout(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		x := d.proxy(sessions.Options{})
		cancelled, cancel := context.WithCancel(d.Context())
		cancel()
		impatient := start(d.Context(), x, input(sessions.Text, "impatient", "second", time.Second/2))
		second := start(d.Context(), x, input(sessions.Text, "second", "cancelled", time.Minute))
		givenUp := start(cancelled, x, input(sessions.Text, "cancelled", "first", time.Minute))
		first := start(d.Context(), x, input(sessions.Text, "first", "", time.Minute))
		key := start(d.Context(), x, input(sessions.Key, "y", "impatient", time.Minute))
		termtest.Refused(d, fault.Timeout, impatient())
		if err := errors.Join(first(), second(), key()); err != nil || !errors.Is(givenUp(), context.Canceled) {
			d.Fatal(err)
		}
		want := []sessions.Input{
			input(sessions.Text, "first", "", time.Minute), input(sessions.Key, "y", "first", time.Minute), input(sessions.Text, "second", "", 59*time.Second),
		}
		got := d.received()
		got[len(got)-1].After = "" // the key may or may not have been answered by then
		if !slices.Equal(got, want) {
			d.Errorf("the daemon received %s", termtest.Show(got))
		}
	})
}

func TestDetachingSaysWhichInputsWentOut(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		x := d.proxy(sessions.Options{})
		sent := start(d.Context(), x, input(sessions.Text, "sent", "", time.Minute))
		waiting := start(d.Context(), x, input(sessions.Text, "waiting", "sent", time.Minute))
		x.Detach()
		termtest.Refused(d, fault.WriteFailed, sent())
		termtest.Refused(d, fault.SessionClosed, waiting())
	})
}

func TestGateIsAskedHereForAnOldDaemon(t *testing.T) {
	password := &sessions.Info{Status: sessions.Status{State: sessions.PasswordPrompt, LastPrompt: "Password:", AwaitingSecret: true}}
	for name, c := range map[string]struct {
		info   *sessions.Info
		kind   sessions.InputKind
		text   string
		hidden bool
	}{
		"at a prompt":               {&sessions.Info{Status: sessions.Status{State: sessions.AtPrompt, LastPrompt: "$"}}, sessions.Text, "a\nb", false},
		"at a password prompt":      {password, sessions.Text, "word", true},
		"with a password begun":     {&sessions.Info{SecretHalfTyped: true}, sessions.Keys, "rd<CR>", true},
		"in an unknown state":       {nil, sessions.Text, "word", true},
		"a character of a password": {password, sessions.Key, "é", true},
		"a named key":               {password, sessions.Key, "enter", false},
		"an option":                 {password, sessions.Option, "yes", false},
	} {
		t.Run(name, func(t *testing.T) {
			withOldDaemon(t, func(d *oldDaemon) {
				d.info = c.info
				var seen []gate.Entry
				ctx := gate.With(d.Context(), func(_ context.Context, e gate.Entry) error {
					seen = append(seen, e)
					time.Sleep(3 * time.Second) // longer than the input's timeout
					return nil
				})
				in := input(c.kind, c.text, "", 2*time.Second)
				termtest.Must(d.proxy(sessions.Options{}).Send(ctx, in))(d)
				want := gate.Entry{Line: 1, Text: c.text, Blind: true, Hidden: c.hidden}
				if c.info != nil {
					want.State, want.Prompt = string(c.info.State), c.info.LastPrompt
				}
				if !slices.Equal(seen, []gate.Entry{want}) || !slices.Equal(d.received(), []sessions.Input{in}) {
					d.Errorf("the gate saw %+v, and the daemon %+v", seen, d.received())
				}
			})
		})
	}
}

func TestInputAtTheGateIsDroppedByARefusalOrCtrlC(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		x, refusal := d.proxy(sessions.Options{}), fault.New(fault.AuditUnavailable, "no")
		refusing := gate.With(d.Context(), func(context.Context, gate.Entry) error { return refusal })
		if _, err := x.Send(refusing, input(sessions.Text, "erase", "", time.Minute)); !errors.Is(err, refusal) {
			d.Errorf("a refusal gave %v", err)
		}
		slow := gate.With(d.Context(), func(ctx context.Context, _ gate.Entry) error {
			<-ctx.Done()
			return nil
		})
		reload := start(slow, x, input(sessions.Text, "reload", "", time.Minute))
		termtest.Must(x.Send(d.Context(), input(sessions.Key, "ctrl+c", "reload", time.Minute)))(d)
		if err, got := reload(), d.received(); !errors.Is(err, order.ErrInterrupted) || len(got) != 1 || got[0].After != "" {
			d.Errorf("it gave %v, and the daemon received %+v", err, got)
		}
	})
}

func TestFileWarningComesBackWhenItsAnswerIsUndone(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		x := d.proxy(sessions.Options{LogFile: filepath.Join(d.TempDir(), "no/such/folder")})
		for i, step := range []struct {
			warns  bool
			settle func(*receipt.Holder)
		}{{true, (*receipt.Holder).Undo}, {true, (*receipt.Holder).Commit}, {false, (*receipt.Holder).Commit}} {
			ctx, holder := receipt.Hold(d.Context())
			if got := termtest.Must(x.Read(ctx, sessions.Wait{}))(d).Warning; strings.Contains(got, "log_file") != step.warns {
				d.Errorf("answer %d warns %q", i+1, got)
			}
			step.settle(holder)
		}
	})
}

// An old daemon would ignore a spec, and start a shell in its place.
func TestOldDaemonIsSentOnlyLocalSpecs(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		_, err := d.client.OpenSpec(d.Context(), sessions.Options{}, sessions.Spec{Serial: &sessions.SerialOptions{Device: "/dev/ttyUSB0"}})
		if e := termtest.Refused(d, fault.DaemonUnavailable, err); e.Retryable || !strings.Contains(e.Message, "too old") {
			d.Errorf("got %+v", e)
		}
		termtest.Must(d.client.OpenSpec(d.Context(), sessions.Options{}, sessions.Spec{Local: &sessions.LocalOptions{Command: "top"}}))(d)
		if len(d.opens) != 1 || d.opens[0].Program.Command != "top" {
			d.Errorf("the daemon received %d requests to open", len(d.opens))
		}
	})
}

func TestOldDaemonIsNotGivenLinesThatItWouldPaste(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		remote := d.client.Session("s")
		for _, in := range []sessions.Input{{Text: "a\nb", StopOn: "^%"}, {Text: "a\nb", LineByLine: true}} {
			_, err := remote.Send(d.Context(), in)
			termtest.Refused(d, fault.DaemonUnavailable, err)
		}
		if _, err := remote.Send(d.Context(), sessions.Input{Text: "a\n", LineByLine: true}); err != nil || len(d.inputs) != 1 {
			d.Errorf("one line gave %v, and the daemon got %+v", err, d.inputs)
		}
	})
}
