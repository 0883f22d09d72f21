package viewer

import (
	"context"
	"slices"
	"strings"

	"pty-mcp/tmuxd"
)

const maxReply = 2000

// callForm shows an agent's call for help, and takes a reply.
type callForm struct {
	dialog *dialog
	reply  *entry // set while it is being written
}

func (*callForm) title() string { return "An agent asks for help" }

func (f *callForm) details() []detail {
	c := f.dialog.asked.Call
	return []detail{{label: "Session", text: c.Session}, {label: "Target", text: c.Target}, {label: "Agent says", text: c.Message}}
}

func (f *callForm) drawEntry(c canvas) string {
	if f.reply != nil {
		f.reply.draw(c, c.text(0, "Reply: ", bold), plain)
		return "Enter sends, Esc goes back. The agent reads it, so give no secret."
	}
	c.text(0, "t takes over, r replies", bold)
	return "Esc answers later. Handing the session back ends the call."
}

func (f *callForm) startReply() { f.reply, f.dialog.touched = &entry{limit: maxReply}, true }

func (f *callForm) handle(input any) {
	d, app, name := f.dialog, f.dialog.queue.app, nameOf(input)
	if f.reply != nil {
		f.edit(input)
		return
	}
	// While another session is on show, a t that was on its way was meant for that one.
	watched, watching := app.page.(*sessionPage)
	unambiguous := !d.unasked || !watching || watched.found.ID == d.asked.Call.SessionID
	switch {
	case name == "escape" || name == "ctrl+c" || name == "q":
		d.queue.close()
	case name == "":
	case app.hands.stray:
	case name == "r":
		f.startReply()
	case name == "t" && (unambiguous || d.deliberate()):
		d.queue.close()
		app.takeCaller(d.asked)
	default:
		app.hands.stray = true
	}
}

func (f *callForm) edit(input any) {
	d, text := f.dialog, strings.TrimSpace(f.reply.text)
	switch name := nameOf(input); {
	case name == "escape" || name == "ctrl+c":
		f.reply, d.touched = nil, false
	case name == "enter" && text != "":
		d.send(func(ctx context.Context) error { return d.asked.Reply(ctx, text) })
	default:
		f.reply.edit(input)
	}
}

// takeCaller shows the session that a call is about, and takes it over.
func (a *app) takeCaller(asked tmuxd.Asked) {
	known, back := a.questions.sessions, page(nil)
	switch p := a.page.(type) {
	case *listPage:
		known, back = slices.Concat(p.all, known), p
	case *sessionPage:
		if back = p.back; p.found.ID == asked.Call.SessionID {
			p.tryTakeOver()
			return
		}
	}
	i := slices.IndexFunc(known, subjectOf(asked).concerns)
	if i < 0 {
		a.notice = "not listed here; if it is on another machine, run pty-mcp view --host HOST " + asked.Call.SessionID
		a.hands.stray = true
		return
	}
	caller := newSessionPage(a, known[i], back)
	a.show(caller)
	caller.tryTakeOver()
}
