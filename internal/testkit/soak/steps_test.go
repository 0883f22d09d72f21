package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
	"pty-mcp/vt"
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

func (l *life) open(t testing.TB, reattach string) {
	t.Helper()
	opened, err := l.kind.open(reattach)
	l.Term = termtest.Wrap(t, l.world.manager, opened, err)
}

func (l *life) close() { l.succeeds(l.Close(l.T.Context())) }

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
	l.Do(sessions.Input{Kind: sessions.Key, Text: "ctrl+c", Wait: sessions.Wait{For: `box\$ ?$`}})
	l.Await(sessions.AtPrompt)
}

func echo(l *life) {
	word := l.word()
	l.Line("echo " + word).Prints(word).Is(sessions.AtPrompt)
}

func exitCode(l *life) {
	code := l.random.IntN(100)
	l.Line(fmt.Sprintf("(exit %d)", code)).Exits(code)
}

func flood(l *life) {
	n := 1000 + l.random.IntN(10000)
	r := l.Line(fmt.Sprint("seq ", n)).Is(sessions.AtPrompt)
	r.Check(strings.HasPrefix(r.Output, "1\n2\n") && strings.HasSuffix(r.Output, fmt.Sprintf("\n%d\n%d", n-1, n)), "both ends of the flood")
}

func resize(l *life) {
	rows, cols := 10+l.random.IntN(50), 80+l.random.IntN(120)
	l.succeeds(l.Resize(l.T.Context(), rows, cols))
	if view := l.Shows(""); view.Rows != rows || view.Cols != cols {
		l.T.Fatalf("the screen is %d by %d, want %d by %d", view.Rows, view.Cols, rows, cols)
	}
}

func cancelSearch(l *life) {
	l.cancelled(func(ctx context.Context) error {
		_, err := l.Search(ctx, sessions.SearchRequest{Pattern: l.word(), Timeout: testenv.Patience})
		return err
	})
	echo(l)
}

func cancelCommand(l *life) {
	word := l.word()
	l.Until(fmt.Sprintf("sh -c 'echo %s; exec sleep 600'", word), "^"+word+"$")
	l.cancelled(func(ctx context.Context) error {
		wait := sessions.Wait{Timeout: testenv.Patience, For: l.word(), ForTimeout: testenv.Patience}
		_, err := l.Send(ctx, sessions.Input{Kind: sessions.Key, Text: "enter", Wait: wait})
		return err
	})
	l.interrupt()
	echo(l)
}

func interruptFlood(l *life) {
	word := l.word()
	l.Until("yes "+word, "^"+word+"$")
	l.interrupt()
	echo(l)
}

func waitForPattern(l *life) {
	word := l.word()
	r := l.Until("sleep 0.02; echo "+word, "^"+word+"$")
	r.Check(r.MatchLine == word, "a match")
	l.Await(sessions.AtPrompt)
}

func sendSecret(l *life) {
	word := l.word()
	l.Line(`read -rsp 'Password: ' p; echo; echo "` + word + ` $p ${#p}"`).Is(sessions.PasswordPrompt)
	l.Answer().Find("^" + word + ` \*+ 16$`)
	l.Await(sessions.AtPrompt)
}

// takeOver is a viewer that finds the session, types a command, sees the answer and leaves.
func takeOver(l *life) {
	directory := tmuxd.NewDirectory(tmuxd.Place{})
	defer directory.Close()
	var viewing sync.WaitGroup
	defer viewing.Wait()
	ctx, leave := context.WithCancel(l.T.Context())
	defer leave()

	found := termtest.Must(directory.List(ctx))(l.T)
	i := slices.IndexFunc(found, func(f tmuxd.Found) bool { return f.ID == l.Opened.ID })
	if i < 0 {
		l.T.Fatal("the directory doesn't list the session")
	}
	remote := found[i].Remote
	var granted, shown atomic.Bool
	// A failure of either shows as a wait that never ends.
	viewing.Go(func() {
		_ = remote.Watch(ctx, func(f sessions.Frame) { shown.Store(f.Info.HumanInControl) }, nil)
	})
	viewing.Go(func() { _ = remote.Control(ctx, func() { granted.Store(true) }) })
	testenv.Eventually(l.T, "control, and a frame that shows it", func() bool { return granted.Load() && shown.Load() })

	word := l.word()
	l.succeeds(remote.Type(ctx, []sessions.HumanInput{{Paste: "echo " + word}, {Key: &vt.Key{Name: "enter"}}}))
	l.Shows("^" + word + "$")
	leave()
	testenv.Eventually(l.T, "control coming back", func() bool { return !l.Now().HumanInControl })
	l.Await(sessions.AtPrompt)
}

func reattach(l *life) {
	word := l.word()
	l.Line("kept=" + word)
	l.Handle.(sessions.Far).Detach()
	l.open(l.T, l.Opened.ID)
	l.Line("echo $kept").Prints(word)
}

func cutLink(l *life) {
	l.world.flaky.Cut()
	echo(l)
}
