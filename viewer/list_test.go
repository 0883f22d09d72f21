package viewer

import (
	"fmt"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

func TestList(t *testing.T) {
	a := newAgent(t)
	w := a.view("", 24, 120, pace(never, atOnce)).shows("No sessions yet")
	a.open("alpha").Line("echo first$((1+1)) TOKEN=hunter2")
	w.shows("first2").shows(`alpha .*@.*echo first.* TOKEN=\[REDACTED\]`)
	a.open("beta").Line("read -rsp 'Password: ' x")
	gamma := a.open("gamma")
	w.shows(`(?s)beta +\? password prompt.*alpha.*gamma.*─ alpha ─`).shows("1 waiting").keys("k").shows("─ beta ─")
	gives := a.approves(t.Context(), gamma.Now().ID, "reload")
	w.shows(`(?s)gamma +! needs approval.*beta.*alpha.*─ beta ─`).key(tcell.KeyTab).shows("y approves").keys("y")
	gives("true")
	w.lacks("pproval").keys("sS").shows(`(?s)NAME↓.*beta.*gamma.*alpha`)
	w.keys("/A !gam").lacks("gamma").keys("\r").shows("SESSIONS 2/3")
	w.keys("/ z\r").shows("No session matches").keys("x\r").key(tcell.KeyEsc).shows("SESSIONS 3")
	w.keys("g\r").shows("WATCHING  beta").key(tcell.KeyEsc).shows("SESSIONS 3")
}

func TestColumnsFitAnyWidth(t *testing.T) {
	row := tmuxd.Row{Summary: sessions.Summary{ID: "0123456789ab", Type: "ssh", Target: "admin@core-1", State: sessions.AtPrompt}, LastCommand: "show ip bgp summary"}
	rows := arrangement{}.apply([]tmuxd.Found{{Row: row}}, nil)
	for width := 24; width < 140; width++ {
		l, used := fit(rows, width), -fieldGap
		for _, w := range l {
			used += w + min(w, 1)*fieldGap
		}
		if used > width || l[idColumn] == 0 && l.cell(rows[0], nameColumn) != row.ID || l[stateColumn] == 0 {
			t.Errorf("width %d gave %v", width, l)
		}
		if width == 60 && (l[commandColumn] == 0 || l.cell(rows[0], whereColumn) != row.Target) {
			t.Errorf("60 columns lack the place or the command: %v", l)
		}
	}
}

func TestSortByIdleTime(t *testing.T) {
	var all []tmuxd.Found
	for i, idle := range []time.Duration{2 * time.Minute, 9 * time.Second, time.Hour} {
		all = append(all, tmuxd.Found{Row: tmuxd.Row{Summary: sessions.Summary{ID: fmt.Sprint(i), LastUsed: time.Now().Add(-idle)}}})
	}
	if rows := (arrangement{by: idleColumn}).apply(all, nil); rows[0].ID+rows[1].ID+rows[2].ID != "102" {
		t.Errorf("got %v", rows)
	}
}

func TestClosing(t *testing.T) {
	a := newAgent(t)
	s := a.open("work")
	w, other := a.view("", 24, 100, pace(atOnce, never)).shows("work"), a.watch(20, 90).keys("t").shows("YOU HAVE")
	w.shows("taken over").keys("x").shows("Close work").keys("y").shows("close failed: a viewer has control")
	other.key(tcell.KeyCtrlRightSq)
	w.lacks("taken over").keys("x\r").key(tcell.KeyEsc).keys("oxy").key(tcell.KeyEsc).keys("b").shows("Send a break").keys("y").shows("only on serial and SSH")
	s.Line("echo alive").Prints("alive")
	w.keys("xy").shows("(?s)No sessions yet.*closed work")
	_, err := a.manager.Get("work")
	termtest.Refused(t, fault.SessionNotFound, err)
}

func TestBrakeShowsInEveryView(t *testing.T) {
	a := newAgent(t)
	s := a.open("work")
	list, w := a.view("", 24, 100), a.watch(20, 90)
	list.keys("p").shows("PAUSED")
	_, err := s.Try(sessions.Input{Kind: sessions.Text, Text: "echo no"})
	termtest.Refused(t, fault.HumanInControl, err)
	w.shows("PAUSED").keys("t").shows("(?s)YOU HAVE CONTROL.*PAUSED").key(tcell.KeyCtrlRightSq)
	w.keys("p").shows("Let all agents type again").keys("y").lacks("PAUSED")
	if list.lacks("PAUSED"); brake.Engaged() {
		t.Error("the brake is still on")
	}
}
