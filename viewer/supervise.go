package viewer

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/tmuxd"
)

// superviseKeys work both in the list and in a session's view.
var superviseKeys = []binding{
	{"Tab", "open a waiting question"},
	{"r", "reply to a call for help"},
	{"b", "send a break (serial, SSH)"},
	{"x Ctrl+D", "close the session"},
	{"p", "pause all agents, or resume"},
}

// supervising has a viewer take agents' questions and show the brake, from before its first page starts.
func supervising(directory *tmuxd.Directory, first func(*app) page) func(*app) page {
	return func(a *app) page {
		a.directory, a.paused = directory, brake.Engaged()
		a.questions.follow()
		a.spawn(func() {
			poll(a.ctx, func() { a.inbox.post(a.ctx, "brake", func() { a.paused = brake.Engaged() }) })
		})
		return first(a)
	}
}

// focus returns the session on show, or the one that is chosen in the list.
func (a *app) focus() (tmuxd.Found, bool) {
	switch p := a.page.(type) {
	case *sessionPage:
		return p.found, true
	case *listPage:
		return p.choice()
	}
	return tmuxd.Found{}, false
}

func (a *app) inControl() bool {
	p, watching := a.page.(*sessionPage)
	return watching && p.control != nil
}

// supervise reports whether it has acted on a key.
func (a *app) supervise(name string) bool {
	found, focused := a.focus()
	switch {
	case a.hands.stray:
		return false
	case name == "tab":
		if asked, waits := a.questions.first(anyKind); waits {
			a.questions.open(asked)
			return true
		}
		return false
	case name == "r":
		if asked, waits := a.questions.first(isCall); waits {
			a.questions.open(asked).form.(*callForm).startReply()
			return true
		}
		return false
	case name == "p" && a.paused:
		a.confirm("Resume", "Let all agents type again?", func() { a.setBrake(brake.Release) })
	case name == "p":
		a.setBrake(brake.Engage)
	case name == "b" && focused:
		a.confirm("Break", "Send a break to "+describe(found)+"? It can halt a device.", func() {
			a.perform(found.Remote.Break, "break", func() { a.notice = "sent a break to " + nameOfSession(found) })
		})
	case (name == "x" || name == "ctrl+d") && focused:
		a.confirm("Close", "Close "+describe(found)+"? What runs in it is ended.", func() {
			a.perform(found.Remote.Dismiss, "close", func() { a.closed(found) })
		})
	default:
		return false
	}
	return true
}

func nameOfSession(f tmuxd.Found) string { return cmp.Or(f.Name, f.ID) }

func describe(f tmuxd.Found) string {
	return fmt.Sprintf("%s (%s)", nameOfSession(f), cmp.Or(f.Where, f.Target))
}

func (a *app) setBrake(set func() error) {
	if err := set(); err != nil {
		a.notice = err.Error()
	}
	a.paused = brake.Engaged()
}

// perform runs an action that has been confirmed to its end, even if the person goes to another page.
func (a *app) perform(action func(context.Context) error, what string, done func()) {
	a.spawn(func() {
		if err := action(a.ctx); err != nil {
			a.inbox.post(a.ctx, "failed", func() { a.notice = what + " failed: " + fault.From(err).Message })
			return
		}
		a.inbox.post(a.ctx, "performed", done)
	})
}

func (a *app) closed(found tmuxd.Found) {
	if p, watching := a.page.(*sessionPage); watching && p.found.ID == found.ID && p.back != nil {
		a.show(p.back)
	}
	a.notice = "closed " + nameOfSession(found)
}

// confirmation is an overlay that does something on y, and nothing on any other key.
type confirmation struct {
	app             *app
	title, question string
	do              func()
}

func (a *app) confirm(title, question string, do func()) {
	a.overlay = &confirmation{a, title, question, do}
}

func (c *confirmation) draw(window canvas) {
	rows := layOut([]detail{{text: c.question}}, min(dialogWidth, window.w-4))
	inside := window.dialog(c.title, dialogWidth, len(rows)+2)
	for y, row := range rows {
		inside.row(y).text(0, row.text, plain)
	}
	inside.row(max(inside.h-1, 1)).text(0, "y confirms, any other key cancels", bold)
}

func (c *confirmation) handle(input any) {
	if _, isMouse := input.(*tcell.EventMouse); isMouse {
		return
	}
	c.app.overlay = nil
	if name := nameOf(input); name == "y" {
		c.do()
	} else {
		c.app.hands.stray = name != "n" && name != "escape"
	}
}
