package typist

import (
	"errors"
	"fmt"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
)

const (
	// readPatience is how long a local program that has printed its question has to get as far as reading.
	readPatience = 4 * time.Millisecond
	// markPatience is how long our shell has to mark a command's end. It is short, since a loop of builtins may want the key.
	markPatience = 30 * time.Millisecond
	// replyTime is how long one answer's keys have to go in, even if the wait's time is nearly over.
	replyTime = 5 * time.Second
)

// reply is the typing of one of a call's Answers.
type reply struct {
	*Typist
	// call types the input, if any, during whose wait this is given.
	call  *Typist
	found *stream.Found
	// earlier is the last key of the answer before, and number counts the answers from 1.
	earlier *stream.Input
	number  int

	// begun is set once a key has been let in.
	begun bool
	// obstacle is why the keys, or the rest of them, were held back.
	obstacle error
}

// newReply gives an answer a typist of its own, so that nothing of the call's input carries over but how far it has got.
// Its port may have been reopened, since a board may leave the bus as it is reset.
func (t *Typist) newReply(found *stream.Found, earlier *stream.Input, number int) *reply {
	o := t.Options
	if least := time.Now().Add(replyTime); o.Deadline.Before(least) {
		o.Deadline = least
	}
	o.Answers = nil
	r := &reply{Typist: New(t.ctx, t.Waiter, o), call: t, found: found, earlier: earlier, number: number}
	r.reply, r.first, r.sent = r, t.first, t.sent
	r.judging = judging{step: t.judging.step + 1, acted: t.sent > 0}
	return r
}

// give types the keys as an input of their own, which is judged by itself. An obstacle is no error.
func (r *reply) give(keys string) error {
	if r.admit(r.awaitQuestion()); r.obstacle != nil {
		return nil
	}
	t, call, deadline := r.Typist, r.call, r.Deadline
	err := t.Keys(keys)
	call.first, call.sent, call.judging.step, call.judging.acted = t.first, t.sent, t.judging.step+1, true
	call.extend(t.Deadline.Sub(deadline))
	call.allowLeastTime()
	for _, warning := range t.Warnings {
		call.warn(warning)
	}

	if r.obstacle == nil && err != nil && (t.ctx.Err() != nil || t.Keyboard.MayType(t.Source) != nil) {
		r.obstacle = err
	}
	if r.obstacle != nil {
		return nil
	}
	if err != nil {
		refusal := *fault.From(err)
		refusal.Message = fmt.Sprintf("at the answer to %.80q: %s", r.found.Line, refusal.Message)
		return &refusal
	}
	return nil
}

// awaitQuestion lets the program finish asking, as far as that takes no time or may show that it wants a password.
func (r *reply) awaitQuestion() stream.Situation {
	if r.mentionsSecret() {
		return r.awaitBriefly(settle.DoubtfulQuiet)
	}
	r.awaitReading(readPatience)
	return r.AwaitQuickLook()
}

// awaitReading gives a local program that is at work some time to get as far as reading. Our shell gets markPatience,
// since it may be on its way to the mark which says that the command has ended.
func (r *reply) awaitReading(patience time.Duration) {
	start := time.Now()
	r.await(markPatience, func(now time.Time) monitor.Pause {
		facts, drained := r.AwaitFacts()
		working := facts.Local() && facts.Activity == link.Working
		goesOn := working && now.Sub(start) < patience || (working || !drained) && r.Stream.BackFromCommand(facts)
		return monitor.Pause{Done: !goesOn, Limit: readPatience / 4, WakeOn: monitor.Urgent}
	})
}

// awaitAfter does something slow that may come before the first key, in which time the command that asked may end.
// It reports whether the terminal's mode has changed, as it does without any output when a password is to be read.
func (r *reply) awaitAfter(slow func()) (modeChanged bool) {
	if r == nil || r.begun {
		slow()
		return false
	}
	before := r.Link.Kernel.Flags()
	slow()
	r.awaitReading(0)
	return before != r.Link.Kernel.Flags()
}

func (r *reply) mentionsSecret() bool {
	before, _ := classify.CursorLine(r.Stream.Screen())
	return classify.MentionsSecret(before)
}

// admit notes any obstacle to a key that is about to be typed.
func (r *reply) admit(at stream.Situation) {
	last := r.Stream.Last()
	switch {
	case r.Link.Disconnected():
		r.obstacle = errors.New("the port had gone away")
	// A kernel may say that the program is busy, between its question and its read.
	case r.Keyboard.ReadsPassword(at), r.mentionsSecret() && r.Look(link.Facts{}).State == classify.PasswordPrompt:
		r.obstacle = errors.New("a password is being read")
	case r.begun:
	case last.LastKey >= r.found.End && last != r.earlier:
		r.obstacle = errors.New("something else had been typed since")
	case r.Stream.CommandEndedSince(r.found.End, at):
		r.obstacle = errors.New("the command had finished")
	default:
		r.obstacle = r.Keyboard.MayType(r.Source)
	}
}

// admitKey is asked with each of the answer's keys, when nothing else stands in its way.
func (r *reply) admitKey(at stream.Situation) error {
	r.admit(at)
	r.begun = r.begun || r.obstacle == nil
	return r.obstacle
}

// replyObstacle says why the answer that is being typed, if any, must be held back.
func (t *Typist) replyObstacle(at stream.Situation) error {
	if t.reply == nil {
		return nil
	}
	t.reply.admit(at)
	return t.reply.obstacle
}

// answerNumber is that of the answer that is being typed, or zero.
func (t *Typist) answerNumber() int {
	if t.reply == nil {
		return 0
	}
	return t.reply.number
}
