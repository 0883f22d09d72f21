package daemon

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// bench is a reaper with an hour's idle time, and real shells.
type bench struct {
	*reaper
	t       *testing.T
	manager *sessions.Manager
	// orphansCancelled lists the sessions for which that was asked.
	orphansCancelled []string
}

func newBench(t *testing.T) *bench {
	testenv.Need(t, "bash")
	testenv.Home(t)
	b := &bench{t: t, manager: termtest.Manager(t)}
	b.reaper = newReaper(openArchive(t.TempDir(), time.Now()), time.Hour, func(id string) { b.orphansCancelled = append(b.orphansCancelled, id) })
	t.Cleanup(func() { b.shutDown(b.manager.Shutdown) })
	return b
}

// shell returns a tracked session that is idle at its prompt.
func (b *bench) shell() *breakable {
	opened, err := b.manager.OpenLocal(b.t.Context(), sessions.Options{Timeout: testenv.Patience}, sessions.LocalOptions{})
	s := &breakable{Session: termtest.Wrap(b.t, b.manager, opened, err).Handle.(*sessions.Session)}
	testenv.Eventually(b.t, "an idle shell", func() bool { idle, _ := s.Idle(); return idle })
	if err := b.add(s); err != nil {
		b.t.Fatal(err)
	}
	return s
}

// savedAs returns the warning in a session's record.
func (b *bench) savedAs(s session) string {
	r, err := b.archive.read(s.ID())
	if err != nil {
		return "absent"
	}
	return r.Info.Warning
}

// breakable is a session whose classifier can be made to panic.
type breakable struct {
	*sessions.Session
	broken atomic.Bool
}

func (s *breakable) classify() {
	if s.broken.Load() {
		panic("a bug in the classifier")
	}
}

func (s *breakable) Idle() (bool, time.Time) {
	s.classify()
	return s.Session.Idle()
}

func (s *breakable) Remains(ctx context.Context) sessions.Remains {
	s.classify()
	return s.Session.Remains(ctx)
}

func TestSweepReapsTheIdleAndLaterExpiresThem(t *testing.T) {
	b, now := newBench(t), time.Now()
	idle, held := b.shell(), b.shell()
	b.hold(held.ID())
	b.sweep(now.Add(59 * time.Minute))
	if !idle.Alive() {
		t.Fatal("it was reaped early")
	}
	b.sweep(now.Add(2 * time.Hour))
	if idle.Alive() || !strings.Contains(b.savedAs(idle), "reaped") || !slices.Equal(b.orphansCancelled, []string{idle.ID()}) {
		t.Fatalf("it was saved as %q, with the orphans of %q cancelled", b.savedAs(idle), b.orphansCancelled)
	}
	b.sweep(now.Add(keepFor + time.Hour))
	if b.savedAs(idle) != "absent" || b.savedAs(held) != killedReason || !held.Alive() {
		t.Errorf("after a week the records say %q and %q", b.savedAs(idle), b.savedAs(held))
	}
}

func TestPanicInOneSessionAffectsNoOther(t *testing.T) {
	b := newBench(t)
	broken, ending, idle, held := b.shell(), b.shell(), b.shell(), b.shell()
	b.hold(held.ID())
	broken.broken.Store(true)
	ending.broken.Store(true)
	termtest.Term{Handle: ending, T: t}.Line("exit")
	b.sweep(time.Now().Add(2 * time.Hour))
	if idle.Alive() || !held.Alive() {
		t.Errorf("the idle session is alive: %v; the held one: %v", idle.Alive(), held.Alive())
	}
	b.shutDown(b.manager.Shutdown)
	if b.savedAs(held) != "the daemon was stopped" || b.savedAs(broken) != killedReason {
		t.Errorf("the records say %q and %q", b.savedAs(held), b.savedAs(broken))
	}
}

func TestSilentSessionIsSavedAgainEachDay(t *testing.T) {
	b := newBench(t)
	s := b.shell()
	b.hold(s.ID())
	savedAfter := func(d time.Duration) time.Time {
		b.sweep(time.Now().Add(d))
		return termtest.Must(b.archive.read(s.ID()))(t).SavedAt
	}
	first, sameDay, nextDay := savedAfter(time.Hour), savedAfter(23*time.Hour), savedAfter(25*time.Hour)
	if !sameDay.Equal(first) || !nextDay.After(first) {
		t.Errorf("the record is dated %v, then %v, then %v", first, sameDay, nextDay)
	}
}
