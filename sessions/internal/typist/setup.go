package typist

import (
	"context"
	"strings"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/sessions/internal/stream"
)

const (
	// setUpTime bounds a whole set-up. It takes some seconds at 9600 baud.
	setUpTime = time.Minute
	// setUpSilence is how long a shell may say nothing in the course of one.
	setUpSilence = 5 * time.Second
)

// setUpShell puts our hooks into the shell at whose prompt a command is about to be typed, if it is one that lacks them.
// It returns where the terminal stands then. Its time doesn't count against the input's.
func (t *Typist) setUpShell(command string, at stream.Situation) (stream.Situation, error) {
	if strings.TrimSpace(command) == "" || !t.maySetUp(at) {
		return at, nil
	}
	at, err := t.judgeHooks(at)
	if err == nil && t.maySetUp(at) {
		at, _, err = t.setUp(shell.Start{}, at)
	} else if fault.Is(err, fault.NotAllowed) {
		err = nil
	}
	return at, err
}

// setUp runs a whole set-up, and returns it unless nothing was typed.
func (t *Typist) setUp(start shell.Start, at stream.Situation) (_ stream.Situation, _ *stream.SetUp, err error) {
	if at, err = t.passEntry(gate.Entry{Text: start.Probe(), SetUp: true}, at); err != nil {
		return at, nil, err
	}
	began := time.Now()
	setUp, err := t.exchange(start, at)
	if setUp == nil {
		return at, nil, err
	}
	t.judging.step++
	t.allow(setUpSilence)
	patience := settle.DoubtfulQuiet
	if setUp.Answered() {
		patience = setUpSilence
	}
	at = t.awaitBriefly(patience)
	if !setUp.Took() {
		setUp.Refuse()
		at, err = t.recoverFrom(setUp, at)
	}
	if err == nil {
		at, err = t.discardUnreadReply(at)
	}
	took := time.Since(began)
	t.Deadline = t.Deadline.Add(took)
	t.limit = t.Deadline
	t.allowLeastTime()
	switch {
	case t.ctx.Err() != nil || t.Stream.Exited():
		return at, setUp, t.stopped()
	case err == nil && (at.State != classify.AtPrompt || at.Typed != "" || at.Continuation):
		err = t.failure(fault.New(fault.NotAtPrompt, "the prompt has not come back after the line that sets up shell integration, so the command was not typed; "+
			"look at the screen, and send it again at a prompt"))
	}
	return at, setUp, err
}

func (t *Typist) maySetUp(at stream.Situation) bool {
	last := t.Stream.Last()
	answered := at.Own || last.Settled || !last.Submits
	return t.FlushOutput != nil && answered && t.Keyboard.Line() == (keyboard.Line{}) && t.Stream.WantsHooks(at)
}

// exchange types the probe, and the hooks if a shell answers it. It returns nil if it has typed nothing. Once begun it goes on
// even if the call is cancelled, since a shell that is left reading would run whatever came next.
func (t *Typist) exchange(start shell.Start, at stream.Situation) (*stream.SetUp, error) {
	end, inputs := t.Stream.End(), t.Stream.Inputs()
	waiting, cancel := context.WithDeadline(t.ctx, t.limit)
	defer cancel()
	write, release, err := t.Keyboard.Reserve(waiting, t.Source)
	if err != nil {
		return nil, t.failure(err)
	}
	defer release()
	if end != t.Stream.End() || inputs != t.Stream.Inputs() || t.reopenings != t.Keyboard.Reopenings() || !t.maySetUp(at) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), setUpTime)
	defer cancel()
	probe := start.Probe()
	if t.Stream.Modes().BracketedPaste { // which keeps plug-ins from closing its quotes
		keys, _ := keyboard.Paste("", probe)
		probe = keys.Bytes
	}
	setUp := t.Stream.BeginSetUp(start, at, time.Now())
	if write(ctx, probe+t.Link.Enter()) == nil && t.awaitSetUp(ctx, setUp, setUp.Answered) && write(ctx, setUp.Reply(t.Link.Traits().Console)) == nil {
		t.awaitSetUp(ctx, setUp, setUp.Over)
	}
	if !setUp.Over() {
		setUp.End()
		t.Monitor.Unlocked(t.FlushOutput)
	}
	return setUp, nil
}

// awaitSetUp waits for a step of it, and gives up if the old prompt comes back instead, or nothing does.
func (t *Typist) awaitSetUp(ctx context.Context, setUp *stream.SetUp, reached func() bool) bool {
	start, pace := time.Now(), t.Link.Pace()
	_, _ = t.Monitor.Await(ctx, time.Time{}, func(now time.Time) monitor.Pause { // reached says how it ended
		quiet := min(t.Stream.Quiet(now), now.Sub(start)) - pace.RoundTrip - pace.Gap
		switch {
		case reached(), setUp.Over(), t.Keyboard.Ended(), quiet >= setUpSilence, quiet >= settle.LongQuiet && setUp.Prompted():
			return monitor.Done
		case quiet < settle.LongQuiet:
			return monitor.Pause{Limit: settle.LongQuiet - quiet}
		}
		return monitor.Pause{Limit: setUpSilence - quiet}
	})
	return reached() && !setUp.Over()
}

// recoverFrom leaves the far end as it was before a set-up that hasn't taken.
func (t *Typist) recoverFrom(setUp *stream.SetUp, at stream.Situation) (_ stream.Situation, err error) {
	switch {
	case t.ctx.Err() != nil || t.Stream.Exited():
	case setUp.SpoiltPrompts():
		if at, err = t.passEntry(gate.Entry{Text: shell.RestorePrompts, SetUp: true}, at); err != nil {
			return at, err
		}
		keys := stream.Keys{Bytes: shell.RestorePrompts + t.Link.Enter(), Submits: true, Unseen: true}
		return t.tidy(at, func(helper *Typist) error { return helper.press(keys, at) })
	case !setUp.Greeted():
		t.warn("this prompt looked like a Unix shell's, but shell integration could not be set up there, and will not be tried again")
		return t.clearLateProbe(at)
	}
	return at, nil
}

// clearLateProbe keeps an input from being read by a probe that is still out.
func (t *Typist) clearLateProbe(at stream.Situation) (stream.Situation, error) {
	switch out, answered := t.Stream.LateProbe(at); {
	case answered:
		return t.abandonLine(at)
	case out:
		return at, t.failure(fault.New(fault.NotAtPrompt, "the line that sets up shell integration has had no answer yet, so nothing more was typed; "+
			"send this again later, or ctrl+c with send_control"))
	}
	return at, nil
}
