package viewer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"pty-mcp/tmuxd"
)

// questions is the queue of what agents ask the person: secrets, approvals and calls for help.
//
// A question has one chance to open by itself: as it arrives, if the person is doing nothing. Otherwise it is only
// flagged until they open it. Opening it later would catch them just as they go on.
type questions struct {
	app     *app
	waiting []tmuxd.Asked
	arrived []tmuxd.Asked // those that have not had their chance yet
	dialog  *dialog       // takes all input while it is set
	// answered is the secret that was given last, and answeredAt the time of the key that sent it.
	answered   tmuxd.Asked
	answeredAt time.Time
	// lapsedAt is when a secret's question was last withdrawn from the screen.
	lapsedAt time.Time
	// sessions is the list as it was at the latest call, so that taking the caller over never has to wait.
	sessions []tmuxd.Found
	title    string
}

// follow returns once the running processes know of this viewer, so that whoever sees it watching can ask it.
func (q *questions) follow() {
	ready, done := context.WithCancel(q.app.ctx)
	q.app.spawn(func() {
		tmuxd.FollowAllQuestions(q.app.ctx, done, func(open []tmuxd.Asked) {
			q.app.inbox.post(q.app.ctx, "questions", func() { q.update(open) })
		})
	})
	<-ready.Done()
}

func (q *questions) update(open []tmuxd.Asked) {
	fresh := slices.DeleteFunc(slices.Clone(open), func(a tmuxd.Asked) bool { return slices.Contains(q.waiting, a) })
	q.waiting, q.arrived = open, append(q.arrived, fresh...)
	if len(fresh) > 0 {
		_ = q.app.screen.Beep() // the flag shows anyway
	}
	if slices.ContainsFunc(fresh, isCall) {
		q.listSessions()
	}
	q.retitle()
	if d := q.dialog; d != nil && !d.sending && d.stopped == "" && !slices.Contains(open, d.asked) {
		d.withdraw()
		if isSecret(d.asked) {
			q.lapsedAt = time.Now()
		}
	}
	q.offer()
}

func isCall(a tmuxd.Asked) bool   { return a.Call != nil }
func isSecret(a tmuxd.Asked) bool { return a.Call == nil && a.Approval == nil }

func (q *questions) listSessions() {
	q.app.spawn(func() {
		all, _ := q.app.directory.List(q.app.ctx) // taking over says so if the session wasn't found
		q.app.inbox.post(q.app.ctx, "callers", func() { q.sessions = all })
	})
}

// offer gives the questions that have arrived their chance to open.
func (q *questions) offer() {
	if q.dialog != nil && q.dialog.sending { // what follows from an answer may come before its receipt
		return
	}
	for _, a := range q.arrived {
		busy := q.dialog != nil || q.app.overlay != nil || q.app.decoder.pasting || q.app.inControl()
		if !busy && slices.Contains(q.waiting, a) && (q.app.hands.resting() || q.followsAnswer(a)) {
			q.open(a).unasked = true
		}
	}
	q.arrived = nil
}

// followsAnswer reports whether a question is the next step of a login whose last one the person has just answered.
// They expect it, and would type its answer into the page if it stayed closed.
func (q *questions) followsAnswer(a tmuxd.Asked) bool {
	return isSecret(a) && a.Session == q.answered.Session && a.Target == q.answered.Target && q.app.hands.last.Equal(q.answeredAt)
}

// yieldTo puts a question that opened by itself back, if a key was pressed before it could be seen.
func (q *questions) yieldTo(pressed time.Time) {
	if d := q.dialog; d != nil && d.unasked && !d.touched && (d.shown.IsZero() || pressed.Before(d.shown)) {
		q.close()
	}
}

func (q *questions) open(a tmuxd.Asked) *dialog {
	q.close()
	q.dialog = newDialog(q, a)
	return q.dialog
}

// close leaves the dialog's question flagged, if it is still waiting.
func (q *questions) close() {
	if q.dialog != nil {
		q.wipe()
		q.dialog.end()
		q.dialog = nil
	}
}

func (q *questions) secretForm() *secretForm {
	if q.dialog == nil {
		return nil
	}
	form, _ := q.dialog.form.(*secretForm)
	return form
}

// wipe zeroes what has been typed of a secret.
func (q *questions) wipe() {
	if form := q.secretForm(); form != nil {
		form.wipe()
	}
}

// first returns the question of a kind that a key means: one about the session on show, or else the oldest.
func (q *questions) first(kind func(tmuxd.Asked) bool) (first tmuxd.Asked, found bool) {
	shown, _ := q.app.focus()
	for _, a := range q.waiting {
		switch {
		case !kind(a):
		case subjectOf(a).concerns(shown):
			return a, true
		case !found:
			first, found = a, true
		}
	}
	return first, found
}

// fetchTime is how long a person who has seen a question may be away to look its secret up.
const fetchTime = 5 * time.Minute

func (q *questions) expectsSecret() bool {
	return slices.ContainsFunc(q.waiting, isSecret) || time.Since(q.lapsedAt) < fetchTime
}

func anyKind(tmuxd.Asked) bool { return true }

// subject is what every kind of question has.
type subject struct {
	id, session, target string
	// needs completes "core needs …".
	needs, gist string
}

func subjectOf(a tmuxd.Asked) subject {
	switch {
	case a.Approval != nil:
		return subject{a.Approval.SessionID, a.Approval.Session, a.Approval.Target, "approval", a.Approval.Text}
	case a.Call != nil:
		return subject{a.Call.SessionID, a.Call.Session, a.Call.Target, "help", a.Call.Message}
	}
	return subject{"", a.Session, a.Target, "a secret", cmp.Or(a.Reason, a.Prompt)}
}

// concerns reports whether the question is about a session. A secret's gives only a name, which others may share.
func (s subject) concerns(f tmuxd.Found) bool {
	if s.id != "" {
		return s.id == f.ID
	}
	sameTarget := s.target == f.Target || f.Type == "remote" // a daemon and its client may describe it differently
	return s.session != "" && (s.session == f.ID || s.session == f.Name && f.IsAlive && sameTarget)
}

func (s subject) headline() string {
	return fmt.Sprint(cmp.Or(s.session, s.target, "an agent"), " needs ", s.needs)
}
