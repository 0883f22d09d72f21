package sessions

import (
	"context"
	"time"

	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/wait"
)

// With Until set to UntilOutput, output has paused after outputPause. If it never does, the wait ends outputLimit after its start.
const (
	outputPause = 100 * time.Millisecond
	outputLimit = time.Second
)

// awaitUnread is the wait of a Read. It goes on past a terminal that has settled if more output is to be expected.
func (o *observer) awaitUnread(ctx context.Context, deadline time.Time) (wait.Outcome, error) {
	s := o.s
	r := &unreadWait{s: s, untilOutput: o.Until == UntilOutput && o.answers == nil, ended: s.stream.CommandsEnded(), seenTo: -1}
	stop, err := s.startAnswering(ctx, o.answers, deadline)
	if err != nil {
		return wait.Outcome{}, err
	}
	defer stop()
	var isOld func(stream.Situation) bool
	if o.answers != nil {
		isOld = s.standingPrompt()
	}
	outcome, err := o.await(ctx, deadline, r.goal, isOld)
	switch {
	case outcome.Done && outcome.Ending == "":
		outcome.Ending = EndedQuiet
	case !outcome.Done && r.settled != "" && !r.untilOutput: // nothing has come, so it stands as it did
		outcome.Done, outcome.Ending = true, r.settled
	}
	return outcome, err
}

type unreadWait struct {
	s           *Session
	untilOutput bool
	// ended is the count of commands that had ended as it began.
	ended int64
	// settled is how it would have ended, while it goes on only in case more comes.
	settled Ending
	// waited is set once it has gone on like that.
	waited bool
	// personHad is set once it has waited for a person to hand the session back.
	personHad bool
	// seenTo is how far the output has been looked at, and textAt when some was first seen to be unread.
	seenTo int64
	textAt time.Time
}

func (r *unreadWait) goal(d settle.Decision) monitor.Pause {
	s := r.s
	r.settled = ""
	switch {
	case s.personHasControl():
		r.personHad = true
		return monitor.Pause{WakeOn: monitor.Rare}
	case r.personHad && d.Done:
		return monitor.Done
	case d.At.State == Exited, !d.Done && !r.untilOutput, d.Done && s.stream.CommandsEnded() != r.ended:
		return d.Pause
	case r.hasText(d.At):
		if d.Done && !r.waited || d.Quiet >= outputPause || time.Since(r.textAt) >= outputLimit {
			return monitor.Done
		}
		return d.Within(outputPause - d.Quiet)
	case !d.Done:
		return d.Pause
	case r.untilOutput, d.Ending == EndedQuiet && s.reader.LastWasGuess():
		r.settled, r.waited = d.Ending, true
		return monitor.Pause{}
	case s.waiter.AwaitJobMayPrint(d.At):
		r.settled, r.waited = d.Ending, true
		return monitor.Pause{Limit: settle.LongQuiet} // a job may end without a word
	}
	return monitor.Done
}

// hasText reports whether an answer would have any output now. Marks, prompts and echoes are none.
func (r *unreadWait) hasText(at stream.Situation) bool {
	if s := r.s; r.textAt.IsZero() && r.seenTo != s.stream.End() {
		r.seenTo = s.stream.End()
		if text, _ := s.stream.Output(s.stream.SkipEcho(s.reader.Unread()), r.seenTo, stream.MaxPrompt, at.ClosingPrompt()); text != "" {
			r.textAt = time.Now()
		}
	}
	return !r.textAt.IsZero()
}
