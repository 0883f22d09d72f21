package reader

import (
	"slices"
	"testing"
	"time"

	"pty-mcp/vt"
)

func screenOf(text string) *vt.Screen {
	term := vt.New(vt.Config{Rows: 2, Cols: 10})
	term.Write([]byte(text))
	return term.Screen()
}

func TestUndoPutsEverythingBack(t *testing.T) {
	r := New(5, "")
	r.Tell(Events{HumanIntervened: true})
	r.Warn("the disk is full")
	other := r.Begin()
	other.Show(screenOf("a"), "other")
	other.Commit()
	take := func() (*Receipt, bool) {
		c := r.Begin()
		c.Show(screenOf("a"), "me")
		return c, c.TakeOutput(20) == 5 && c.TakeEvents(time.Time{}).HumanIntervened && slices.Equal(c.TakeWarnings(), []string{"the disk is full"})
	}
	lost, _ := take()
	if r.Pins() != [2]int64{20, 5} {
		t.Errorf("output that may be wanted again is not pinned: %v", r.Pins())
	}
	if lost.Undo(); r.LastSeenBy("me") != nil || r.LastSeenBy("other") == nil {
		t.Error("only the screen that was lost must be forgotten")
	}
	delivered, again := take()
	if delivered.Commit(); !again || r.Pins() != [2]int64{20, 20} || r.LastSeenBy("me") == nil {
		t.Errorf("the next answer had it all: %v; the pins are %v", again, r.Pins())
	}
	if next := r.Begin(); next.TakeEvents(time.Time{}).HumanIntervened || len(next.TakeWarnings()) > 0 || !next.Empty() {
		t.Error("a notice was told twice")
	}
}

func TestUndoingAnEarlierAnswerLosesNothing(t *testing.T) {
	r := New(0, "")
	first, second := r.Begin(), r.Begin()
	first.TakeOutput(10)
	second.TakeOutput(20)
	first.Undo()
	if second.Undo(); r.Unread() != 0 {
		t.Errorf("unread starts at %d", r.Unread())
	}
}

func TestVersionsRiseOnlyWithChangesAndOldOnesGo(t *testing.T) {
	r := New(0, "")
	show := func(text, client string) int64 { return r.Begin().Show(screenOf(text), client) }
	if got := []int64{show("a", "x"), show("a", "y"), show("b", "x")}; !slices.Equal(got, []int64{1, 1, 2}) || r.ScreenOfVersion(1).Text() != "a" {
		t.Fatalf("the versions are %v", got)
	}
	for i := range keptScreens {
		show(string(rune('c'+i)), "x")
	}
	if r.ScreenOfVersion(2) != nil || r.LastSeenBy("y") != nil {
		t.Error("screens are kept without bound")
	}
}
