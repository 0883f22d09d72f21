package mcp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
	"pty-mcp/vt"
)

const callForHelp = `{"session_id":"s","message":"Plug it in","timeout":60}`

// helpDesk is a client with a shell named "s", on a server that viewers can reach.
type helpDesk struct {
	*client
	service *service
	session *sessions.Session
}

func newHelpDesk(t *testing.T, s *service) helpDesk {
	published := termtest.Must(tmuxd.Publish(s.manager))(t)
	t.Cleanup(published.Close)
	WithViewers(published)(s)
	c := connect(t, s)
	c.shell(testenv.Need(t, "bash"))
	return helpDesk{c, s, s.manager.Near()[0]}
}

// openViewer returns a function that waits until a number of calls are shown.
func (d helpDesk) openViewer() (shown func(count int) []tmuxd.Asked) {
	var open atomic.Pointer[[]tmuxd.Asked]
	open.Store(new([]tmuxd.Asked))
	var viewer sync.WaitGroup
	viewer.Go(func() { tmuxd.FollowAllQuestions(d.Context(), func() {}, func(all []tmuxd.Asked) { open.Store(&all) }) })
	d.Cleanup(viewer.Wait)
	return func(count int) (all []tmuxd.Asked) {
		d.Helper()
		testenv.Eventually(d, fmt.Sprint(count, " calls"), func() bool { all = *open.Load(); return len(all) == count })
		return all
	}
}

func (d helpDesk) takeOver() (handBack func()) {
	ctx, cancel := context.WithCancel(d.Context())
	granted := make(chan struct{})
	var control sync.WaitGroup
	control.Go(func() { _ = d.session.Control(ctx, func() error { close(granted); return nil }) })
	receive(d, granted)
	return func() {
		cancel()
		control.Wait()
	}
}

// personRuns types a line, and waits for the screen to show something.
func (d helpDesk) personRuns(line, shows string) {
	d.Helper()
	inputs := []sessions.HumanInput{{Paste: line}, {Key: new(termtest.Must(vt.ParseKey("enter"))(d))}}
	if err := d.session.Type(d.Context(), inputs); err != nil {
		d.Fatal(err)
	}
	d.call("get_screen", fmt.Sprintf(`{"session_id":"s","wait_for":%q,"timeout":60}`, shows), `"matched":true`)
}

func TestAskPersonEndsAtTheHandBack(t *testing.T) {
	for _, already := range []bool{false, true} {
		t.Run(fmt.Sprint("already in control: ", already), func(t *testing.T) {
			d := newHelpDesk(t, testService(t))
			var handBack func()
			if already {
				handBack = d.takeOver()
			}
			call := d.start("ask_person", callForHelp)
			shown := d.openViewer()
			if asked := shown(1)[0].Call; asked.Message != "Plug it in" || asked.SessionID != d.session.ID() {
				t.Errorf("the viewer got %+v", asked)
			}
			if !already {
				handBack = d.takeOver()
			}
			d.personRuns("echo plugged$?", "plugged0")
			handBack()
			d.has(d.expect(call, "plugged0", `"human_intervened":true`), map[string]int{"timed_out": 0, "human_in_control": 0})
			shown(0)
		})
	}
}

func TestAskPersonGivesAReplyBrieflyAndRecordsIt(t *testing.T) {
	s, trail := auditedService(t)
	WithBriefAnswers()(s)
	d := newHelpDesk(t, s)
	defer d.takeOver()()
	call := d.start("ask_person", callForHelp)
	if err := d.openViewer()(1)[0].Reply(t.Context(), "use port 2"); err != nil {
		t.Fatal(err)
	}
	d.has(d.expect(call, `"reply":"use port 2"`, `"human_in_control":true`), map[string]int{"timed_out": 0, "cursor": 0})
	trail.recorded("Plug it in")
	trail.recorded("reply: use port 2")
}

func TestAskPersonWithoutAnAnswer(t *testing.T) {
	d := newHelpDesk(t, testService(t))
	note := filepath.Join(t.TempDir(), "note")
	t.Setenv("PTY_MCP_NOTIFY", testenv.Write(t, note+".sh", "#!/bin/sh\necho \"$1\" >"+note+"\n"))
	const soon = `{"session_id":"s","message":"Hello?","timeout_ms":1}`
	view := "pty-mcp view " + d.session.ID()
	d.call("ask_person", soon, `"timed_out":true`, "no viewer was open", view)
	testenv.Eventually(t, "the notification", func() bool { text, _ := os.ReadFile(note); return strings.Contains(string(text), view) })
	t.Setenv("PTY_MCP_NOTIFY", "off")
	d.refused(d.start("ask_person", `{"session_id":"s","message":" "}`), fault.InvalidParams, "message")

	call := d.start("ask_person", callForHelp)
	d.openViewer()(1)
	d.has(d.call("ask_person", soon, `"timed_out":true`), map[string]int{"no viewer": 0})
	d.start("send_input", `{"session_id":"s","input":"exit"}`)
	d.has(d.expect(call, `"state":"exited"`), map[string]int{"timed_out": 0})
}

func TestCancelledAskPersonLosesNothing(t *testing.T) {
	d := newHelpDesk(t, testService(t))
	shown, handBack := d.openViewer(), d.takeOver()
	cancelled := d.start("ask_person", callForHelp)
	shown(1)
	d.personRuns("echo plugged$?", "plugged0")
	d.cancel(cancelled)
	shown(0)
	handBack()
	d.call("read_output", `{"session_id":"s"}`, "plugged0", `"human_intervened":true`)

	// The reply arrives, and its answer is never delivered.
	replyIsUndone := func() {
		ctx, receipts := receipt.Hold(t.Context())
		c := &call{service: d.service, session: d.session}
		var asking sync.WaitGroup
		asking.Go(func() { _, _ = askPerson(ctx, c, &askPersonArgs{Message: "Plug it in"}) })
		if err := shown(1)[0].Reply(t.Context(), "done"); err != nil {
			t.Error(err)
		}
		asking.Wait()
		receipts.Undo()
		shown(0)
	}
	replyIsUndone()
	d.call("ask_person", callForHelp, `"reply":"done"`)
	replyIsUndone()
	d.call("get_session_state", `{"session_id":"s"}`, `replied \"done\"`)
	d.has(d.call("get_session_state", `{"session_id":"s"}`), map[string]int{"replied": 0})
}

func TestAgentCannotCloseUnderAPersonOrDuringAPause(t *testing.T) {
	d := newHelpDesk(t, testService(t))
	handBack := d.takeOver()
	d.refused(d.start("close_session", `{"session_id":"s"}`), fault.HumanInControl, "taken over")
	handBack()
	if err := brake.Engage(); err != nil {
		t.Fatal(err)
	}
	d.refused(d.start("close_session", `{"session_id":"s"}`), fault.HumanInControl, "paused")
	d.refused(d.start("prepare_secret", `{"session_id":"s"}`), fault.HumanInControl, "paused")
	d.refused(d.start("list_remote_sessions", `{"ai_tmux_path":"/bin/true"}`), fault.HumanInControl, "paused")
	defer d.takeOver()()
	d.personRuns("echo mine$?", "mine0")
}
