package viewer

import (
	"cmp"
	"context"
	"time"

	"github.com/gdamore/tcell/v2"
)

// approvalForm takes a yes or a no. Either must be a key on its own, pressed a beat after the question appeared
// and after any other key, so that neither typing nor a paste can give it.
type approvalForm struct{ dialog *dialog }

func (approvalForm) title() string { return "Approval is needed" }

func (f approvalForm) details() []detail {
	a := f.dialog.asked.Approval
	return []detail{
		{label: "Session", text: a.Session}, {label: "Target", text: a.Target}, {label: "Prompt", text: a.Prompt},
		{label: "Reason", text: a.Reason}, {label: "Question", text: cmp.Or(a.Question, "Allow this?")},
		{label: "Text", text: a.Text, exact: true},
	}
}

func (f approvalForm) drawEntry(c canvas) string {
	switch d := f.dialog; {
	case !d.armed(time.Now()):
		c.text(0, "Read it first…", faint)
	case !d.seenToEnd:
		c.text(0, "n refuses. To approve, scroll to the end.", bold)
	default:
		c.text(0, "y approves, n refuses", bold)
	}
	return "Esc decides later."
}

func (f approvalForm) handle(input any) {
	d := f.dialog
	_, isMouse := input.(*tcell.EventMouse)
	switch name := nameOf(input); {
	case isMouse:
	case name == "escape" || name == "ctrl+c":
		d.queue.close()
	case d.deliberate() && (name == "n" || name == "y" && d.seenToEnd):
		d.send(func(ctx context.Context) error { return d.asked.Decide(ctx, name == "y") })
	default:
		d.disarm()
	}
}
