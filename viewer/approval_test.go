package viewer

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/internal/person"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/vt"
)

func (a agent) approves(ctx context.Context, id, text string) (gives func(string)) {
	return asking(ctx, a.t, func(ctx context.Context) (string, error) {
		yes, err := a.published.Approve(ctx, person.Approval{
			SessionID: id, Session: "work", Target: "core-1", Prompt: "core#", Question: "Enter this?", Text: text, Reason: "Production.",
		})
		return fmt.Sprint(yes), err
	})
}

func (a agent) calls(ctx context.Context, s termtest.Term, message string) (gives func(string)) {
	info := s.Now()
	return asking(ctx, a.t, func(ctx context.Context) (string, error) {
		return a.published.Call(ctx, person.Call{SessionID: info.ID, Session: info.Name, Message: message})
	})
}

func TestApprovalShowsAllAndRingsOnce(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	w := a.watch(24, 90, pace(atOnce, time.Millisecond))
	gives := a.approves(t.Context(), "", "rm\u00a0a\x1b[2J\u202e\u200b\rb\nreload")
	w.shows(`(?s)Target +core-1.*Prompt +core#.*Reason +Production.*Line 1 +rm<U\+00A0>a\^\[\[2J<U\+202E><U\+200B>\^Mb.*Line 2 +reload.*y approves`)
	if title := w.title.Load(); title != "pty-mcp: work needs approval" {
		t.Errorf("the title is %q", title)
	}
	w.key(tcell.KeyEsc).shows("WAITING 1").key(tcell.KeyTab).shows("y approves").keys("y")
	gives("true")
	testenv.Eventually(t, "the title to be put back", func() bool { return w.title.Load() == "" })
	if rings := w.rings.Load(); rings != 1 {
		t.Errorf("it rang %d times", rings)
	}
}

func TestOnlyADeliberateKeyApproves(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	hasty, calm := a.watch(24, 90, pace(atOnce, never)), a.watch(24, 90, pace(atOnce, atOnce))
	gives := a.approves(t.Context(), "", "reload")
	hasty.shows("Read it first").keys("y").key(tcell.KeyEsc).shows("WAITING 1")
	calm.shows("y approves").key(tcell.KeyEnter).paste("y").paste("y\r").keys("n")
	gives("false")
	hasty.lacks("WAITING")
}

func TestLongTextMustBeScrolledThrough(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	w := a.watch(16, 50, pace(atOnce, atOnce))
	long := strings.Repeat("echo 中文; ", 200) + "reboot"
	gives := a.approves(t.Context(), "", long)
	w.shows("scroll to the end").keys("yn")
	gives("false")
	w.lacks("Approval")
	gives = a.approves(t.Context(), "", long)
	w.shows("scroll to the end").key(tcell.KeyEnd).shows("y approves").keys("y")
	gives("true")
}

func TestWrapDropsNothing(t *testing.T) {
	line := "a 中文e\u0301 " + strings.Repeat("long中", 9) + "  end "
	for width := 2; width < 30; width++ {
		for _, atSpaces := range []bool{false, true} {
			rows := wrap(line, width, atSpaces)
			for _, row := range rows {
				if vt.Width(row) > width || strings.Join(rows, "") != line {
					t.Fatalf("width %d gave %q", width, rows)
				}
			}
		}
	}
}

func TestAQuestionNeverReplacesAnother(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	w := a.watch(24, 90, pace(atOnce, atOnce))
	ctx, withdraw := context.WithCancel(t.Context())
	first := a.approves(ctx, "", "show version")
	w.shows("Text +show version")
	second := a.approves(t.Context(), "", "reload")
	w.shows("2 questions")
	withdraw()
	first(context.Canceled.Error())
	w.shows("WAITING 1 .*reload").keys("y").shows("read-only").key(tcell.KeyTab).shows("y approves").keys("n")
	second("false")
}

func TestCallIsAnsweredOrTakenOver(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	core := a.open("core")
	list, other := a.view("", 24, 90).shows("core"), a.watch(24, 90, pace(atOnce, never))
	ctx, handedBack := context.WithCancel(t.Context())
	gives := a.calls(ctx, core, "Plug it in")
	// The viewer of another session might have meant that one.
	other.shows("Agent says +Plug it in").keys("t").key(tcell.KeyEsc).shows("(?s)WATCHING  work.*core needs help: Plug it in")
	list.shows("Agent says +Plug it in").keys("techo in$((1+1))\r").shows("(?s)in2.*YOU HAVE CONTROL  core.*Plug it in")
	handedBack()
	gives(context.Canceled.Error())

	other.lacks("WAITING")
	gives = a.calls(t.Context(), core, "Which port?")
	other.shows("Agent says +Which port").key(tcell.KeyEsc).key(tcell.KeyEsc).keys("r\rthe third\r")
	gives("the third")
}
