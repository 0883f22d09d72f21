package viewer

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/record/cast"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

func TestWatchingChangesNothing(t *testing.T) {
	a := newAgent(t)
	s := a.open("work")
	w := a.watch(20, 120).shows(`box\$ +│`).shows("─┘")
	w.paste("techo no\r").keys("z").shows("read-only")
	s.Line("echo 中文 $((6*7))").Prints("中文 42")
	w.keys("?").shows("hand back").keys("q").shows("work .*at prompt  60x12  agent typed echo")
	s.Line("exit 3")
	w.shows("(?s)中文 42.*EXITED 3").keys("t").shows("no live session")
}

func TestTakingOver(t *testing.T) {
	a := newAgent(t)
	s := a.open("work")
	w, other := a.watch(13, 40), a.watch(13, 80)
	w.keys("techo quick$((1+1))\r").shows("quick2").shows(`YOU HAVE CONTROL .*Ctrl\+\] hands back`)
	other.shows("OTHER VIEWER").keys("t").shows("another viewer has control")
	_, err := s.Try(sessions.Input{Text: "x"})
	termtest.Refused(t, fault.HumanInControl, err)
	w.keys("sh -c 'echo up$((1+2)); exec cat'\r").shows("up3").key(tcell.KeyCtrlC).shows(`\^C *\nbox\$`)
	w.paste("echo pasted$((2+2))").keys("\r").key(tcell.KeyCtrlRightSq).shows("pasted4").shows("WATCHING")
	testenv.Eventually(t, "control to be handed back", func() bool { return !s.Now().HumanInControl })
}

func TestMouse(t *testing.T) {
	a := newAgent(t)
	a.open("work").Until(`printf '\e[?1002h\e[?1006hon%s\n' 1; cat`, "on1")
	w := a.watch(13, 60).keys("t").shows("YOU HAVE")
	w.send(tcell.NewEventMouse(4, 2, tcell.ButtonPrimary, 0)).send(tcell.NewEventMouse(5, 2, tcell.ButtonPrimary, 0))
	w.send(tcell.NewEventMouse(5, 2, tcell.ButtonNone, 0)).shows(`<0;5;3M.*<32;6;3M.*<0;6;3m`)
}

func TestHistoryAndSearch(t *testing.T) {
	a := newAgent(t)
	s := a.open("work")
	s.Line("seq -f row%g 200; printf '%57s%s\\n' wrap ped-up")
	w := a.watch(13, 80).key(tcell.KeyPgUp).shows("(?s)row181.*HISTORY")
	w.keys("/ROW5\r").shows("no match").keys("/row5\r").shows("(?s)row59.*match 11/11")
	w.keys("N").shows("(?s)row5 .*match 1/11").keys("n").shows("match 11/11")
	s.Line("seq 5")
	w.shows("(?s)row59.*6 new rows").keys("/wrapped-up\r").shows("match 1/1:").keys("q").shows("WATCHING")
	w.send(tcell.NewEventMouse(0, 0, tcell.WheelUp, 0)).shows("HISTORY  3/")
	w.send(tcell.NewEventMouse(0, 0, tcell.WheelDown, 0)).shows("WATCHING")
}

func TestSmallWindowFollowsAndPans(t *testing.T) {
	a := newAgent(t)
	s := a.open("work")
	s.Line("clear; echo top; seq 7; printf '%55s\\n' right")
	w := a.watch(5, 40).shows(`box\$`).shows(`work.*\? help`)
	w.keys("lll").shows("right").keys("hhhkkkkkkkk").shows("^top").keys("f").shows(`box\$`)
	if info := s.Now(); info.Rows != 12 || info.Cols != 60 {
		t.Errorf("the session became %dx%d", info.Cols, info.Rows)
	}
}

func TestLostLink(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	w := a.watch(13, 80)
	a.published.Close()
	w.shows(`(?s)box\$.*LINK LOST`)
}

func TestResolve(t *testing.T) {
	var all []tmuxd.Found
	for _, s := range []sessions.Summary{{ID: "ab1", Name: "web"}, {ID: "ab2", Name: "web", IsAlive: true}, {ID: "cd3", Name: "old"}} {
		all = append(all, tmuxd.Found{Row: tmuxd.Row{Summary: s}})
	}
	for wanted, id := range map[string]string{"ab1": "ab1", "web": "ab2", "old": "cd3", "c": "cd3", "ab": "", "zz": ""} {
		if found, err := resolve(all, wanted); found.ID != id || id == "" && !strings.Contains(fmt.Sprint(err), "ab2") {
			t.Errorf("%s gave %q, %v", wanted, found.ID, err)
		}
	}
}

func TestPlay(t *testing.T) {
	path := testenv.Write(t, filepath.Join(testenv.Home(t), "run.cast"), `{"version":2,"width":30,"height":4}
[0.01,"o","one"]
[1000,"o"," two"]
[2000,"o"," three"]
[2001,"o","cu`)
	recording := termtest.Must(cast.Load(path))(t)
	t.Cleanup(func() { recording.Close() })
	w := newWindow(t, 6, 100).run(func(a *app) page { return newPlayer(a, "run.cast", recording) })
	w.shows("(?s)^one  .*PLAYING.*cut off").keys(" ").shows("PAUSED").keys(".").shows("(?s)^one two  .*16:40/33:20")
	w.key(tcell.KeyLeft).shows("(?s)^one  .*16:35").keys("+").shows("2x").key(tcell.KeyEnd).shows("(?s)three.*END")
}

type panicking struct{ *listPage }

func (p panicking) start(context.Context) { p.app.spawn(func() { panic("broken") }) }

func TestPanicInATaskEndsTheLoop(t *testing.T) {
	err := newApp(t.Context(), newWindow(t, 5, 40)).run(func(a *app) page { return panicking{&listPage{app: a}} })
	if !strings.Contains(fmt.Sprint(err), "panic: broken") {
		t.Errorf("got %v", err)
	}
}

func TestRealBinary(t *testing.T) {
	a := newAgent(t)
	person := termtest.Local(t, "", sessions.Options{Rows: 20, Cols: 100})
	person.Line("pty-mcp ls --json").Prints("[]")
	s := a.open("work")
	person.Line("pty-mcp view nothing").Exits(1)
	person.Line("pty-mcp view work")
	person.Shows("WATCHING")
	person.Keys("techo hi$((6*7))<CR>")
	s.Shows("hi42")
	person.Key("ctrl+]")
	person.Shows("WATCHING")
	person.Key("q")
	if after := person.Await(sessions.AtPrompt).Shows(`view work`); after.AltScreen || after.CursorHidden {
		t.Errorf("the terminal was left as %s", termtest.Show(after))
	}
}
