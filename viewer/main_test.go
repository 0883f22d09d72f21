package viewer

import (
	"context"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"
	"go.uber.org/goleak"

	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

func TestMain(m *testing.M) {
	bin := testenv.Build()
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		_ = os.RemoveAll(bin)
		os.Exit(code)
	}))
}

// window is a simulated terminal that tells a test of each picture.
type window struct {
	tcell.SimulationScreen
	t     *testing.T
	text  atomic.Value
	drawn chan struct{}
	rings atomic.Int64
	title atomic.Value
}

func newWindow(t *testing.T, rows, cols int) *window {
	w := &window{SimulationScreen: tcell.NewSimulationScreen("UTF-8"), t: t, drawn: make(chan struct{}, 1)}
	if err := w.Init(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Fini)
	w.SetSize(cols, rows)
	w.text.Store("")
	return w
}

func (w *window) Show() {
	w.SimulationScreen.Show()
	cols, rows := w.Size()
	var text strings.Builder
	for y := range rows {
		for x := 0; x < cols; {
			cell, _, width := w.Get(x, y)
			text.WriteString(cell)
			x += max(width, 1)
		}
		text.WriteByte('\n')
	}
	w.text.Store(text.String())
	select {
	case w.drawn <- struct{}{}:
	default:
	}
}

func (w *window) Beep() error {
	w.rings.Add(1)
	return nil
}

func (w *window) SetTitle(title string) { w.title.Store(title) }

// run runs a viewer until the test ends.
func (w *window) run(first func(*app) page) *window {
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- newApp(ctx, w).run(first) }()
	w.t.Cleanup(func() {
		stop()
		if err := <-done; err != nil {
			w.t.Error(err)
		}
	})
	return w
}

func (w *window) shows(pattern string) *window {
	w.t.Helper()
	for limit := time.After(testenv.Patience); !regexp.MustCompile(pattern).MatchString(w.text.Load().(string)); {
		select {
		case <-w.drawn:
		case <-limit:
			w.t.Fatalf("the window never showed %q:\n%s", pattern, w.text.Load())
		}
	}
	return w
}

func (w *window) send(event tcell.Event) *window {
	w.PostEventWait(event) //nolint:staticcheck // the only way to post that never drops an event
	return w
}

func (w *window) key(key tcell.Key) *window { return w.send(tcell.NewEventKey(key, 0, 0)) }

func (w *window) keys(text string) *window {
	for _, r := range text {
		w.send(tcell.NewEventKey(tcell.KeyRune, r, 0))
	}
	return w
}

func (w *window) paste(text string) *window {
	return w.send(tcell.NewEventPaste(true)).keys(text).send(tcell.NewEventPaste(false))
}

// agent is a pty-mcp process as a viewer finds it.
type agent struct {
	t         *testing.T
	manager   *sessions.Manager
	published *tmuxd.Published
}

func newAgent(t *testing.T) agent {
	testenv.Need(t, "bash")
	testenv.Home(t)
	a := agent{t: t, manager: termtest.Manager(t)}
	a.published = termtest.Must(tmuxd.Publish(a.manager))(t)
	t.Cleanup(a.published.Close)
	return a
}

func (a agent) open(name string) termtest.Term {
	o := sessions.Options{Name: name, Rows: 12, Cols: 60, Timeout: testenv.Patience}
	opened, err := a.manager.OpenLocal(a.t.Context(), o, sessions.LocalOptions{})
	return termtest.Wrap(a.t, a.manager, opened, err)
}

// A viewer's times are set to these, so that no test depends on how fast it runs.
const (
	never  = time.Hour
	atOnce = time.Duration(0)
)

// pace sets how long hands must rest before a question opens, and how long it takes to see one.
func pace(still, beat time.Duration) func(*app) {
	return func(a *app) { a.hands.still, a.hands.beat = still, beat }
}

// view runs a viewer with a connection of its own, on the session with a name, or with none on the list.
func (a agent) view(name string, rows, cols int, options ...func(*app)) *window {
	directory := tmuxd.NewDirectory(tmuxd.Place{})
	a.t.Cleanup(directory.Close)
	var found tmuxd.Found
	if name != "" {
		found = termtest.Must(resolve(termtest.Must(directory.List(a.t.Context()))(a.t), name))(a.t)
	}
	return newWindow(a.t, rows, cols).run(supervising(directory, func(app *app) page {
		for _, set := range options {
			set(app)
		}
		if name == "" {
			return &listPage{app: app}
		}
		return newSessionPage(app, found, nil)
	})).shows("WATCHING|SESSIONS")
}

// watch shows the session named "work".
func (a agent) watch(rows, cols int, options ...func(*app)) *window {
	return a.view("work", rows, cols, options...)
}

// lacks waits for a picture without a text.
func (w *window) lacks(text string) *window {
	w.t.Helper()
	testenv.Eventually(w.t, "a window without "+text, func() bool { return !strings.Contains(w.text.Load().(string), text) })
	return w
}
