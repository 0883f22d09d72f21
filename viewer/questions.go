package viewer

import (
	"context"
	"slices"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/tmuxd"
)

const replyPatience = 5 * time.Second

// questions is the queue of what agents ask the person.
type questions struct {
	app     *app
	waiting []tmuxd.Asked
	dialog  *secretDialog // takes all input while it is set, even from an overlay
}

// follow returns once the running processes know of this viewer, so that whoever sees it watching can ask it.
func (q *questions) follow() {
	ready, done := context.WithCancel(q.app.ctx)
	q.app.spawn(func() {
		tmuxd.FollowQuestions(q.app.ctx, done, func(open []tmuxd.Asked) {
			q.app.inbox.post(q.app.ctx, "questions", func() { q.update(open) })
		})
	})
	<-ready.Done()
}

func (q *questions) update(open []tmuxd.Asked) {
	q.waiting = open
	switch d := q.dialog; {
	case d == nil:
		q.next()
	case d.sending || slices.Contains(open, d.asked):
	case d.touched: // the rest of a password must not fall through to the page
		d.stop("This question was withdrawn. Nothing was sent.")
	default:
		q.next()
	}
}

// next closes the dialog, and opens one for the oldest other question.
func (q *questions) next() {
	if d := q.dialog; d != nil {
		d.wipe()
		if d.sending {
			q.waiting = slices.DeleteFunc(q.waiting, func(a tmuxd.Asked) bool { return a == d.asked })
		}
	}
	if q.dialog = nil; len(q.waiting) > 0 {
		q.dialog = &secretDialog{queue: q, asked: q.waiting[0]}
	}
}

// reply keeps the dialog up until the outcome is known.
func (q *questions) reply(send func(context.Context) error) {
	d := q.dialog
	d.sending = true
	q.app.spawn(func() {
		ctx, cancel := context.WithTimeout(q.app.ctx, replyPatience)
		defer cancel()
		err := send(ctx)
		q.app.inbox.post(q.app.ctx, "reply", func() {
			if err == nil {
				q.next()
				return
			}
			d.sending = false
			d.stop("Not delivered: " + fault.From(err).Message)
		})
	})
}
