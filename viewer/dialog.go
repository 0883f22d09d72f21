package viewer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/tmuxd"
	"pty-mcp/vt"
)

const (
	dialogWidth   = 76
	labelWidth    = 14
	footerRows    = 3
	replyPatience = 5 * time.Second
)

// form is the part of a dialog that depends on the kind of question.
type form interface {
	title() string
	details() []detail
	// drawEntry draws the row in which the person answers, and returns the keys to show below it.
	drawEntry(c canvas) (keys string)
	handle(input any)
}

// dialog shows one question, in full however long it is, and sends its answer.
type dialog struct {
	queue *questions
	asked tmuxd.Asked
	form  form
	ctx   context.Context // ends when it closes
	end   context.CancelFunc

	unasked bool      // it opened by itself
	shown   time.Time // zero until it has been drawn
	// armedAt is when a key can first be a considered answer.
	armedAt  time.Time
	stopWake context.CancelFunc
	touched  bool // part of an answer has been typed
	sending  bool
	stopped  string // why no answer can be given any more

	rows               []detail
	width, top, height int
	seenToEnd          bool
}

func newDialog(q *questions, asked tmuxd.Asked) *dialog {
	d := &dialog{queue: q, asked: asked, stopWake: func() {}}
	d.ctx, d.end = context.WithCancel(q.app.ctx)
	switch {
	case asked.Approval != nil:
		d.form = approvalForm{d}
	case asked.Call != nil:
		d.form = &callForm{dialog: d}
	default:
		d.form = &secretForm{dialog: d}
	}
	return d
}

// disarm has answers wait for a beat from the question's appearing and the latest key, and the window drawn again then.
func (d *dialog) disarm() {
	app := d.queue.app
	d.stopWake()
	var ctx context.Context
	ctx, d.stopWake = context.WithCancel(d.ctx)
	d.armedAt = slices.MaxFunc([]time.Time{d.shown, app.hands.last}, time.Time.Compare).Add(app.hands.beat)
	app.after(ctx, app.hands.beat, "armed", func() {})
}

func (d *dialog) armed(at time.Time) bool { return !d.shown.IsZero() && !at.Before(d.armedAt) }

// deliberate reports whether the key that is being handled was pressed with the question in view.
func (d *dialog) deliberate() bool { return d.armed(d.queue.app.hands.last) }

func (d *dialog) stop(why string) {
	d.queue.wipe()
	d.stopped = why
}

// withdraw keeps the dialog up for a beat, or until it is dismissed if the person has begun to answer, since the
// rest of a password must not fall through to the page.
func (d *dialog) withdraw() {
	d.stop("This question was withdrawn or answered elsewhere. Nothing was sent.")
	d.queue.app.after(d.ctx, d.queue.app.hands.beat, "withdrawn", func() {
		if !d.touched {
			d.queue.close()
		}
	})
}

// send keeps the dialog up until the outcome is known.
func (d *dialog) send(answer func(context.Context) error) {
	q := d.queue
	d.sending = true
	q.app.spawn(func() {
		ctx, cancel := context.WithTimeout(q.app.ctx, replyPatience)
		defer cancel()
		err := answer(ctx)
		q.app.inbox.post(q.app.ctx, "reply", func() {
			if d.sending = false; err == nil {
				q.close()
			} else {
				d.stop("Not delivered: " + fault.From(err).Message)
			}
			q.offer()
		})
	})
}

func (d *dialog) handle(input any) {
	switch name, waiting := nameOf(input), d.queue.waiting; {
	case d.sending:
	case d.stopped != "" && slices.Contains([]string{"enter", "ctrl+j", "escape", "ctrl+c"}, name):
		d.queue.close()
	case d.stopped != "":
		_, isKey := input.(vt.Key)
		d.touched = d.touched || isKey
	case d.scroll(name):
	case name == "tab" && !d.touched && len(waiting) > 1:
		d.queue.open(waiting[(slices.Index(waiting, d.asked)+1)%len(waiting)])
	default:
		d.form.handle(input)
	}
}

// scroll reports whether the key was for scrolling.
func (d *dialog) scroll(name string) bool {
	rows, scrolls := map[string]int{
		"up": -1, "down": 1, "wheelup": -wheelRows, "wheeldown": wheelRows,
		"pageup": -d.height, "pagedown": d.height, "home": -len(d.rows), "end": len(d.rows),
	}[name]
	d.top = clamp(d.top+rows, 0, len(d.rows)-d.height)
	return scrolls
}

func (d *dialog) draw(window canvas) {
	width := min(dialogWidth, window.w-4)
	labels := min(labelWidth, width/3)
	if width != d.width {
		d.width, d.rows, d.seenToEnd = width, layOut(d.form.details(), width-labels), false
	}
	if d.shown.IsZero() { // only now, since a long text takes a while to lay out
		d.shown = time.Now()
		d.disarm()
	}
	title := d.form.title()
	if n := len(d.queue.waiting); n > 1 {
		title += fmt.Sprintf(" (%d questions, Tab for the next)", n)
	}
	c := window.dialog(title, dialogWidth, len(d.rows)+footerRows)
	d.height = max(c.h-footerRows, 0)
	d.top = clamp(d.top, 0, len(d.rows)-d.height)
	for y, row := range d.rows[d.top : d.top+d.height] {
		c.part(0, y, labels-1, 1).text(0, row.label, faint)
		c.row(y).text(labels, row.text, plain.Bold(row.exact))
	}
	d.seenToEnd = d.seenToEnd || d.height > 0 && d.top+d.height == len(d.rows)
	if d.height < len(d.rows) && c.h >= footerRows {
		c.row(d.height).text(0, fmt.Sprintf("Rows %d-%d of %d. ↑ ↓ PgUp PgDn scroll.", d.top+1, d.top+d.height, len(d.rows)), heedStyle)
	}
	entry, keys := c.row(max(c.h-2, 0)), ""
	switch {
	case d.sending:
		keys = "Sending…"
	case d.stopped != "":
		entry.text(0, d.stopped, heedStyle)
		keys = "Keys are ignored until Enter or Esc."
	default:
		keys = d.form.drawEntry(entry)
	}
	c.row(max(c.h-1, 1)).text(0, keys, faint)
}
