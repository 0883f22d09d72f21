// Package typist knows how to put one input into a program: which keys to send, when it is ready for the next, and
// when to stop. It writes through the keyboard, and asks the call's gate before each line, and its judge before any key that may run something.
//
// Its methods are called with the session's monitor locked, and all of them may unlock it to wait.
package typist

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/wait"
)

// leastTime is how long the first keys have to go in, however short the timeout.
const leastTime = 300 * time.Millisecond

// Options describe one input.
type Options struct {
	Source keyboard.Source
	// Deadline bounds the typing, and the waits between keys.
	Deadline time.Time
	// AutoPage answers a line pager between lines.
	AutoPage bool
	// MayHoldPassword is false for the name of a key or an option.
	MayHoldPassword bool
	// Gate may be nil.
	Gate gate.Gate
	// Judge may be nil. Session says what it is told of the session; the rest of that place is filled in.
	Judge   *gate.Judge
	Session gate.Place
	// Place is the input's in the keyboard's queue, if it has one.
	Place *order.Place
	// Answers may be nil. Once started, they are given in the waits between lines too.
	Answers *Answers
	// FlushOutput has the pump feed the stream although nothing has arrived. It is called with the monitor unlocked.
	// Without it, no hooks are typed.
	FlushOutput func()
	// BeforeFirstKey, unless nil, is called as the first key is about to go in. An error keeps it from being typed.
	BeforeFirstKey func(at stream.Situation) error
}

// Typist types one input.
type Typist struct {
	*wait.Waiter
	Options
	// ctx ends when the typing must stop: its call is cancelled, ctrl+c is pressed, or a person takes over.
	ctx context.Context
	// limit is when the typing must stop.
	limit time.Time
	first *stream.Input
	sent  int
	// stops is set for ctrl+c or a signal, which goes in wherever the terminal stands.
	stops bool
	// reopenings is the keyboard's count as the input began.
	reopenings int
	// lineNumber and lineCount say how far an input of several lines has got.
	lineNumber, lineCount int
	// pending is the agent's own text that stood on the line, until it has been entered.
	pending bool
	judging judging
	// reply is set if the input is one of a call's Answers.
	reply *reply

	// Warnings and StoppedAt are for the answer.
	Warnings  []string
	StoppedAt *StoppedAt
}

// New returns a typist that stops when ctx ends.
func New(ctx context.Context, w *wait.Waiter, o Options) *Typist {
	t := &Typist{Waiter: w, Options: o, ctx: ctx, limit: o.Deadline, reopenings: w.Keyboard.Reopenings()}
	t.allowLeastTime()
	return t
}

func (t *Typist) allowLeastTime() { t.allow(leastTime) }

// allow lets the typing go on for d, whatever the deadline.
func (t *Typist) allow(d time.Duration) {
	if least := time.Now().Add(d); t.limit.Before(least) {
		t.limit = least
	}
}

// First returns the input's first write, or nil if nothing has been typed.
func (t *Typist) First() *stream.Input { return t.first }

// press types keys. at is where the terminal stood when they were chosen.
func (t *Typist) press(keys stream.Keys, at stream.Situation) error {
	_, err := t.pressPart(keys, at, false)
	return err
}

// pressPart is press for keys that may have more to follow.
func (t *Typist) pressPart(keys stream.Keys, at stream.Situation, more bool) (keyboard.Intent, error) {
	t.separateFromEscape(keys.Bytes)
	at, err := t.judgeKeys(keys, at)
	w := keyboard.Intent{Keys: keys, Data: []byte(keys.Bytes), At: at, More: more}
	if err != nil {
		return w, err
	}
	if !keys.Binary {
		if w.Data, err = t.Link.Codec.Encode(w.Data); err != nil {
			return w, t.failure(err)
		}
	}
	err = t.write(&w)
	return w, err
}

// write sends bytes, and leaves the intent ready to be continued.
func (t *Typist) write(w *keyboard.Intent) error {
	ctx, cancel := context.WithDeadline(t.ctx, t.limit)
	defer cancel()
	in, n, err := t.Keyboard.Write(ctx, t.sign(*w))
	w.Continues, t.sent = in, t.sent+n
	t.judging.step++
	if t.first == nil {
		t.first = in
	}
	if err != nil {
		return t.failure(err)
	}
	return nil
}

var errReopened = fault.New(fault.NotAtPrompt, "the port was reopened meanwhile, and may now be another device")

// sign fills in who is typing, and by what right.
func (t *Typist) sign(w keyboard.Intent) keyboard.Intent {
	w.Source, w.Keys.Early = t.Source, t.reply != nil
	w.Admit = func() error {
		if t.reopenings != t.Keyboard.Reopenings() {
			return errReopened
		}
		if t.Place != nil {
			if err := t.Place.Begin(); err != nil {
				return err
			}
		}
		if t.reply != nil {
			if err := t.reply.admitKey(w.At); err != nil {
				return err
			}
		}
		if t.first == nil && t.BeforeFirstKey != nil {
			return t.BeforeFirstKey(w.At)
		}
		return nil
	}
	return w
}

// failure says what went in before an error. If nothing did, a coded error and keyboard.ErrClosed stay as they are.
func (t *Typist) failure(err error) error {
	_, coded := errors.AsType[*fault.Error](err)
	switch {
	case t.Keyboard.Ended():
		if err = keyboard.ErrClosed; t.sent == 0 {
			return err
		}
	case t.sent == 0 && coded:
		return err
	case errors.Is(err, order.ErrInterrupted):
		err = errors.New("ctrl+c stopped the typing")
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("the program did not take the rest within timeout_ms")
	}
	if t.lineCount > 1 {
		err = fmt.Errorf("at line %d of %d %w", t.lineNumber, t.lineCount, err)
	}
	e := fault.New(fault.WriteFailed, "%d bytes went in, then %v; look at the screen before sending more, and don't repeat what went in", t.sent, err)
	e.Retryable = t.sent == 0
	return e
}

// stopped is the failure of a wait that was cut short.
func (t *Typist) stopped() error {
	if t.ctx.Err() != nil {
		return t.failure(context.Cause(t.ctx))
	}
	return t.failure(context.DeadlineExceeded)
}

// within returns the time after d, or the limit if that is sooner.
func (t *Typist) within(d time.Duration) time.Time {
	if until := time.Now().Add(d); until.Before(t.limit) {
		return until
	}
	return t.limit
}

// await waits for a condition for up to d. The next write finds out whether the typing has been stopped.
func (t *Typist) await(d time.Duration, condition func(now time.Time) monitor.Pause) (done bool) {
	done, err := t.Monitor.Await(t.ctx, t.within(d), condition)
	return done && err == nil
}

// awaitBriefly waits up to d for the terminal to settle, and says where it stands either way.
func (t *Typist) awaitBriefly(d time.Duration) stream.Situation {
	outcome, _ := t.AwaitAnswer(t.ctx, t.within(d), wait.Settled) // the next write finds a cancellation
	return outcome.At
}

// awaitReady waits for the program to ask for more, turning pages on the way if it should. See Decision.UntilReady.
func (t *Typist) awaitReady(silence time.Duration, patient bool) (stream.Situation, error) {
	return t.awaitGoal(t.AutoPage, func(d settle.Decision) monitor.Pause { return d.UntilReady(silence, patient) })
}

func (t *Typist) awaitGoal(turnPages bool, goal wait.Goal) (stream.Situation, error) {
	for {
		outcome, err := t.Answers.Await(t.ctx, t.Waiter, t.Deadline, goal)
		if err != nil && t.ctx.Err() == nil { // an answer was refused
			return outcome.At, err
		}
		if !outcome.Done || err != nil || t.Stream.Exited() {
			return outcome.At, t.stopped()
		}
		if !turnPages || !outcome.At.Pages() {
			return outcome.At, nil
		}
		if err := t.TurnPage(outcome.At); err != nil {
			return outcome.At, err
		}
	}
}

// awaitKeyboard waits for a write from elsewhere to end, and then says where the terminal stands.
func (t *Typist) awaitKeyboard() (stream.Situation, error) {
	if t.Keyboard.Writing() {
		ctx, cancel := context.WithDeadline(t.ctx, t.limit)
		defer cancel()
		if err := t.Keyboard.AwaitIdle(ctx); err != nil {
			return stream.Situation{}, t.failure(err)
		}
	}
	return t.AwaitQuickLook(), nil
}
