package wait

import (
	"context"
	"log/slog"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
)

const (
	// silenceFirst is how long a command may be silent after a finished line before the far kernel is asked. Each question
	// starts a few processes on the host, so most commands should end without one.
	silenceFirst = 150 * time.Millisecond
	// backlogQuiet takes its place after much output, since the answer comes on another channel than the rest of that.
	backlogQuiet = time.Second
	// While nothing changes, it is asked again after a quarter of the silence so far, within these bounds.
	minRefresh, maxRefresh = 100 * time.Millisecond, 5 * time.Second
	// askTimeout is when a question is given up, and the far kernel with it.
	askTimeout = 30 * time.Second
	// lookPatience is how much longer than a round trip a look outside a wait allows for an answer.
	lookPatience = 200 * time.Millisecond
)

// FarKernel holds the latest answer of the kernel at a link's far end. The monitor guards it.
// Each question runs in a goroutine of its own, so that a wait sees a shell's mark meanwhile.
type FarKernel struct {
	kernel link.FarKernel
	life   context.Context
	spawn  func(func())

	asking, failed bool
	facts          link.Facts
	// about is the moment that the facts are of.
	about               moment
	askedAt, answeredAt time.Time
}

// moment changes with any output or input.
type moment struct{ received, inputs, commands int64 }

// NewFarKernel returns nil if a link has none. Its questions run under spawn, and end with life.
func NewFarKernel(life context.Context, l *link.Link, spawn func(func())) *FarKernel {
	if kernel, ok := l.Transport.(link.FarKernel); ok {
		return &FarKernel{kernel: kernel, life: life, spawn: spawn}
	}
	return nil
}

func (w *Waiter) now() moment {
	return moment{w.Stream.Received(), w.Stream.Inputs(), w.Stream.CommandsEnded()}
}

// farFacts returns the far kernel's latest answer if nothing has happened since it was asked, and otherwise no facts.
func (w *Waiter) farFacts() link.Facts {
	if w.Far == nil || w.Far.about != w.now() || w.Keyboard.Writing() || w.Stream.Exited() {
		return link.Facts{}
	}
	if w.Stream.MayHaveBacklog() && w.Stream.IsOwnEditor(w.Far.facts) { // its mark is on the way, after the rest of the output
		return link.Facts{}
	}
	return w.Far.facts
}

// forgetOldFarFacts begins a wait. A program can stop reading without printing anything, and a secret must not be typed then.
func (w *Waiter) forgetOldFarFacts() {
	if w.Far != nil {
		w.Far.about.inputs = -1
	}
}

// consultFarKernel asks it if the screen is in doubt and it is time to. It reports whether a first answer about
// this moment is still to come, and in how long to call again if that is not signalled.
func (w *Waiter) consultFarKernel(at stream.Situation, now time.Time) (due bool, again time.Duration) {
	f, login := w.Far, w.Stream.LoginShell()
	if f == nil || f.failed || login == nil || !w.Stream.InDoubt(at) || w.Keyboard.Ended() || w.relayStillRuns() {
		return false, 0
	}
	due = f.about != w.now()
	quiet, gap := w.Stream.Quiet(now), w.Link.Pace().Gap
	switch {
	case f.asking: // the first answer takes a new channel as well
		left := settle.DoubtfulQuiet + 5*w.Link.Pace().RoundTrip - now.Sub(f.askedAt)
		return due && left > 0, max(left, 0)
	case w.Keyboard.Writing():
		return due, settle.LikelyQuiet
	case !due:
		again = min(max(quiet/4, minRefresh), maxRefresh) - now.Sub(f.answeredAt)
	case w.Stream.MayHaveBacklog():
		again = backlogQuiet - quiet
	case at.State == classify.Running:
		again = silenceFirst + gap - quiet
	default:
		again = settle.LikelyQuiet - quiet
	}
	if again <= 0 {
		w.askFarKernel(*login)
		again = settle.DoubtfulQuiet
	}
	return due, again
}

// relayStillRuns reports whether the far kernel has seen the keyboard passed on to another terminal, which it can't see into.
func (w *Waiter) relayStillRuns() bool {
	f := w.Far
	return f.facts.Relayed() && !f.facts.Canonical && !f.facts.Busy() && f.about.commands == w.now().commands
}

func (w *Waiter) askFarKernel(login link.LoginShell) {
	f, about := w.Far, w.now()
	f.asking, f.askedAt = true, time.Now()
	f.spawn(func() {
		ctx, cancel := context.WithTimeout(f.life, askTimeout)
		defer cancel()
		var facts link.Facts
		err := fault.Guard("asking the far kernel", func() (err error) {
			facts, err = f.kernel.ProbeFar(ctx, login)
			return err
		})
		if err != nil {
			slog.Debug("doing without the far kernel", "error", err)
			facts = link.Facts{}
		}
		w.Monitor.Lock()
		defer w.Monitor.Unlock()
		f.asking, f.failed, f.facts, f.about, f.answeredAt = false, err != nil, facts, about, time.Now()
		w.Monitor.Signal(monitor.Urgent)
	})
}

// awaitFarKernel gives it a moment to answer about text that looks like a question or a prompt, and reports whether it waited.
func (w *Waiter) awaitFarKernel(at stream.Situation) bool {
	if w.Far == nil || !at.Asks() && at.State != classify.AtPrompt && !at.Facts.Busy() {
		return false
	}
	if due, _ := w.consultFarKernel(at, time.Now()); !w.Far.asking || !due && at.Facts.Activity == link.Reading {
		return false
	}
	deadline := time.Now().Add(lookPatience + w.Link.Pace().RoundTrip)
	_, _ = w.Monitor.Await(w.Far.life, deadline, func(time.Time) monitor.Pause { // without an answer, the screen decides
		return monitor.Pause{Done: !w.Far.asking, WakeOn: monitor.Urgent}
	})
	return true
}
