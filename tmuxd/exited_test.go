package tmuxd

import (
	"runtime"
	"testing"

	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestExitedSessionsAreLetGoAndTheUnreadOneStays(t *testing.T) {
	testenv.Home(t)
	runDaemon(t, 0)
	a := newAgent(t, "")
	run := func(command string) termtest.Term {
		opened, err := a.pool.Open(t.Context(), a.manager, a.place, sessions.Options{Timeout: testenv.Patience}, sessions.LocalOptions{Command: command}, "")
		return termtest.Wrap(t, a.manager, opened, err)
	}
	var first string
	runAndRead := func(count int) {
		for range count {
			s := run("seq 3000")
			for alive := true; alive; {
				alive = s.Unread().IsAlive
			}
			if first == "" {
				first = s.Opened.ID
			}
		}
	}
	const size = 300_000 // more than a saved session keeps
	unread := run("seq 100000 | head -c 300000")
	runAndRead(100)
	before := liveHeap()
	runAndRead(50)
	if each := (liveHeap() - before) / 50; each > 20<<10 {
		t.Errorf("each exited session beyond the limit keeps %d bytes", each)
	}

	s := termtest.Term{Handle: termtest.Must(a.manager.Get(unread.Opened.ID))(t), T: t}
	got := termtest.Must(s.Read(t.Context(), sessions.Wait{MaxBytes: sessions.MaxMaxBytes}))(t)
	if len(got.Output) < size-1 {
		t.Errorf("the unread session has %d bytes left", len(got.Output))
	}
	saved := a.open(sessions.Options{}, first)
	saved.Unread().Prints("").Exits(0)
	saved.Shows("^3000$")
}
