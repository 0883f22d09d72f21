// Package wait runs a session's waits. It gathers the evidence, with the monitor unlocked for whatever is slow,
// and leaves each decision to package settle.
package wait

import (
	"context"
	"log/slog"
	"time"

	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
)

// Waiter waits on one terminal. Its methods are called with the monitor locked.
type Waiter struct {
	Monitor  *monitor.Monitor
	Link     *link.Link
	Stream   *stream.Stream
	Keyboard *keyboard.Keyboard
	// Far is nil unless the link leads to a kernel that may be asked.
	Far *FarKernel

	watch kernelWatch
}

// Goal says what one kind of wait makes of each decision.
type Goal func(d settle.Decision) monitor.Pause

// Settled is the goal of a wait that ends when the terminal has answered.
func Settled(d settle.Decision) monitor.Pause { return d.Pause }

// Outcome is how a wait ended.
type Outcome struct {
	// Done is false if the time ran out.
	Done bool
	// Ending is empty unless the terminal had answered.
	Ending settle.Ending
	// At is where the terminal stands. The monitor has been locked since that was seen.
	At stream.Situation
}

// AwaitAnswer waits for the terminal to answer the latest input, as far as the goal wants. Its error is the context's.
func (w *Waiter) AwaitAnswer(ctx context.Context, deadline time.Time, goal Goal) (Outcome, error) {
	return w.awaitAnswer(ctx, deadline, goal, false)
}

// AwaitQuestion is AwaitAnswer for a caller that will itself answer a password prompt, so it ends at one even if a secret is staged.
func (w *Waiter) AwaitQuestion(ctx context.Context, deadline time.Time, goal Goal) (Outcome, error) {
	return w.awaitAnswer(ctx, deadline, goal, true)
}

func (w *Waiter) awaitAnswer(ctx context.Context, deadline time.Time, goal Goal, sendsSecret bool) (Outcome, error) {
	var memory settle.Memory
	var d settle.Decision
	w.forgetOldFarFacts()
	defer w.stopWatching(&memory)
	done, err := w.Monitor.Await(ctx, deadline, func(now time.Time) monitor.Pause {
		d = w.awaitDecision(&memory, now, sendsSecret)
		return w.sharePolling(&memory, d, goal)
	})
	slog.Debug("wait ended", "rule", d.Rule, "done", done, "settled", d.Done)
	o := Outcome{Done: done}
	if done && d.Done {
		o.Ending, o.At = d.Ending, d.At
		o.At.Unproven = false
		w.learn(o.At)
	} else {
		o.At = w.AwaitLook()
	}
	w.Stream.MarkDrawing(o.At)
	return o, err
}

func (w *Waiter) learn(at stream.Situation) {
	w.Stream.Settled(at)
	last, line := w.Stream.Last(), w.Keyboard.Line()
	if at.Typed != "" || line.Leftover != keyboard.NoLeftover || line.Moved {
		return
	}
	editorIsEmpty := at.State == classify.AtPrompt && at.Facts.Activity == link.Reading && !at.Facts.Canonical
	// A program that acts on a key by itself goes on to a new line, and asks anew.
	keyWasTaken := last.AtLine && !last.Submits && w.Stream.LineEndedSince(last) && !at.Facts.Local() && !at.Buried && at.Prompt != "" && !line.Edited
	if editorIsEmpty || keyWasTaken {
		w.Keyboard.LineTaken()
	}
}

// awaitDecision gathers as much evidence as the rules need.
func (w *Waiter) awaitDecision(memory *settle.Memory, now time.Time, sendsSecret bool) settle.Decision {
	e := w.evidence()
	for {
		e.QuestionExpected = sendsSecret
		d := settle.Decide(&e, memory, now)
		switch d.Needs {
		case settle.Marks:
			return d
		case settle.Kernel:
			facts, drained := w.AwaitFacts()
			e, now = w.evidence(), time.Now() // the rest may have changed meanwhile
			e.Drained = drained
			if !e.FreshPrompt {
				e.At.Facts = facts
			}
		case settle.Screen:
			e.At, e.Screen = w.Look(e.At.Facts), w.Stream.Screen()
			e.FarAnswerDue, e.AskFarIn = w.consultFarKernel(e.At, now)
			e.Familiar = w.Stream.Familiar(e.At)
			e.SecretFollows = !sendsSecret && w.Keyboard.WillSendSecret(e.At)
		}
		e.Depth = d.Needs
	}
}

func (w *Waiter) evidence() settle.Evidence {
	s, in := w.Stream, w.Stream.Last()
	e := settle.Evidence{
		Input: in, LastOutput: s.LastOutput(), Pace: w.Link.Pace(), HasKernel: w.Link.HasKernel, Modes: s.Modes(), FrameDone: s.FrameDone(),
		FreshPrompt: w.atFreshPrompt(), TypedAhead: s.TypedAhead(), Withheld: s.Withheld(),
		Answered: s.End() > in.LastKey, LineEnded: s.LineEndedSince(in), Lines: s.LinesSince(in), PromptKnown: s.PromptKnown(),
	}
	if e.FreshPrompt || s.Exited() {
		e.At = w.Look(link.Facts{})
	}
	return e
}

func (w *Waiter) atFreshPrompt() bool { return w.Stream.FreshPrompt() && w.Keyboard.Line().Typed == 0 }

// Look says where the terminal stands, given what the kernel has just said.
func (w *Waiter) Look(facts link.Facts) stream.Situation {
	return w.Stream.Look(facts, w.Keyboard.Line().Typed == 0)
}

// AwaitLook says where the terminal stands now, with all that the kernel knows.
func (w *Waiter) AwaitLook() stream.Situation {
	facts, _ := w.AwaitFacts()
	at := w.Look(facts)
	if w.awaitFarKernel(at) {
		facts, _ = w.AwaitFacts()
		at = w.Look(facts)
	}
	return at
}

// AwaitDrainedLook is AwaitLook, except that it waits briefly for all that a program wrote before it began to read.
// Until that is on the screen, the start of its last line would pass for a question.
func (w *Waiter) AwaitDrainedLook(ctx context.Context) (at stream.Situation, err error) {
	if !w.Link.HasKernel {
		return w.AwaitLook(), nil
	}
	_, err = w.Monitor.Await(ctx, time.Now().Add(settle.LongQuiet), func(time.Time) monitor.Pause {
		facts, drained := w.AwaitFacts()
		at = w.Look(facts)
		return monitor.Pause{Done: drained || facts.Activity != link.Reading}
	})
	return at, err
}

// AwaitQuickLook is AwaitLook, except that it doesn't look at the processes when our shell has just prompted.
func (w *Waiter) AwaitQuickLook() stream.Situation {
	if w.atFreshPrompt() {
		return w.Look(w.Link.Kernel.Flags())
	}
	return w.AwaitLook()
}
