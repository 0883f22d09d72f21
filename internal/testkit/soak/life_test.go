package soak

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"reflect"
	"runtime"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret/cred"
	"pty-mcp/internal/testkit/mcptest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// life is one session, from opening to closing.
type life struct {
	termtest.Term
	world  *world
	kind   kind
	random *rand.Rand
}

// step is one checked operation. It finds the session at its prompt, and leaves it there.
type step func(*life)

func (s step) String() string {
	return path.Ext(runtime.FuncForPC(reflect.ValueOf(s).Pointer()).Name())[1:]
}

// args are those of all the tools. A tool only warns of one that it doesn't take.
type args struct {
	Session          string            `json:"session_id,omitempty"`
	TimeoutMs        int64             `json:"timeout_ms,omitempty"`
	Timeout          float64           `json:"timeout,omitempty"`
	Host             string            `json:"host,omitempty"`
	Device           string            `json:"device,omitempty"`
	Persistent       bool              `json:"persistent,omitempty"`
	ShellIntegration string            `json:"shell_integration,omitempty"`
	Encoding         string            `json:"encoding,omitempty"`
	BaudRate         int               `json:"baud_rate,omitempty"`
	Rows             int               `json:"rows,omitempty"`
	Cols             int               `json:"cols,omitempty"`
	Input            string            `json:"input,omitempty"`
	Key              string            `json:"key,omitempty"`
	Keys             string            `json:"keys,omitempty"`
	Option           string            `json:"option,omitempty"`
	Answers          []sessions.Answer `json:"answers,omitempty"`
	WaitFor          string            `json:"wait_for,omitempty"`
	SinceCursor      *int64            `json:"since_cursor,omitempty"`
	Format           string            `json:"format,omitempty"`
	Command          string            `json:"command,omitempty"`
	Hosts            []string          `json:"hosts,omitempty"`
	Sessions         []string          `json:"sessions,omitempty"`
	Message          string            `json:"message,omitempty"`
	SealedBox        *cred.Box         `json:"sealed_box,omitempty"`
	Direction        string            `json:"direction,omitempty"`
	Method           string            `json:"method,omitempty"`
	LocalPath        string            `json:"local_path,omitempty"`
	RemotePath       string            `json:"remote_path,omitempty"`
}

// try calls a tool on the session, with a patient timeout unless the arguments have their own.
func try[R any](l *life, tool string, a args) (R, error) {
	a.Session = l.Opened.ID
	if a.TimeoutMs == 0 {
		a.Timeout = testenv.Patience.Seconds()
	}
	l.world.server.called.Store(tool, true)
	return mcptest.Call[R](l.world.server.client, tool, a)
}

// call is try for a call that must succeed.
func call[R any](l *life, tool string, a args) R {
	l.T.Helper()
	result, err := try[R](l, tool, a)
	if err != nil {
		l.T.Fatalf("%s %s: %v", tool, termtest.Show(a), err)
	}
	return result
}

// do calls a tool whose answer says no more than that it succeeded.
func (l *life) do(tool string, a args) {
	l.T.Helper()
	call[json.RawMessage](l, tool, a)
}

// observe calls a tool that types.
func (l *life) observe(tool string, a args) termtest.Result {
	l.T.Helper()
	return l.Saw(call[sessions.Observation](l, tool, a))
}

// open starts a session, or reattaches to the one with an id.
func (l *life) open(t testing.TB, id string) {
	t.Helper()
	l.Term = termtest.Term{T: t, Opened: sessions.Opened{ID: id}}
	var opened sessions.Opened
	var err error
	testenv.Eventually(t, "a free port", func() bool {
		opened, err = try[sessions.Opened](l, l.kind.tool, l.kind.opening)
		// A console server turns a client away until it has seen the last one go.
		return l.kind.console == nil || !failedWith(err, fault.SerialOpenFailed)
	})
	l.Term = termtest.Wrap(t, l.world.server.manager, opened, err)
	if l.kind.opening.Device != "" {
		l.wake()
	}
}

// wake presses Enter until a console, which may still be connecting, shows its prompt.
func (l *life) wake() {
	l.T.Helper()
	testenv.Eventually(l.T, "the console's prompt", func() bool {
		seen, err := l.Try(sessions.Input{Wait: sessions.Wait{Timeout: 5 * time.Second}})
		return err == nil && seen.State == sessions.AtPrompt && !seen.Disconnected
	})
}

func (l *life) close() {
	if l.Handle != nil {
		l.do("close_session", args{})
	}
}

func failedWith(err error, code fault.Code) bool {
	failure, ok := errors.AsType[*mcptest.Failure](err)
	return ok && failure.Code == string(code)
}

func (l *life) succeeds(err error) {
	l.T.Helper()
	if err != nil {
		l.T.Fatal(err)
	}
}

// word is new each time, so that earlier output can't pass for an answer.
func (l *life) word() string { return fmt.Sprintf("w%08x", l.random.Uint32()) }

// cancelled checks that a call which would wait for long fails when it is cancelled.
func (l *life) cancelled(call func(context.Context) error) {
	l.T.Helper()
	ctx, cancel := context.WithCancel(l.T.Context())
	defer cancel()
	time.AfterFunc(time.Duration(l.random.IntN(30))*time.Millisecond, cancel)
	if call(ctx) == nil {
		l.T.Fatal("a cancelled call succeeded")
	}
}

func (l *life) interrupt() {
	l.T.Helper()
	l.observe("send_control", args{Key: "ctrl+c", WaitFor: `box\$ ?$`})
	l.Await(sessions.AtPrompt)
}
