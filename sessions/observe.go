package sessions

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/reader"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/typist"
	"pty-mcp/sessions/internal/wait"
)

const (
	defaultMatchTimeout = 10 * time.Second
	defaultTailLines    = 10
)

// observer waits for the terminal on behalf of one Send or Read, and makes its Observation.
type observer struct {
	s *Session
	Wait
	notes   Notes
	pattern *stream.Pattern
	stopOn  *stream.Pattern
	noGuess bool
	search  *wait.Search    // nil without a pattern
	typist  *typist.Typist  // nil for a Read
	answers *typist.Answers // nil without any
}

func (s *Session) newObserver(w Wait) (o *observer, err error) {
	if w.Screen != "" && w.Screen != "auto" && w.Screen != "full" && w.Screen != "none" {
		return nil, fault.New(fault.InvalidParams, "screen must be auto, full or none, not %.40q", w.Screen)
	}
	if w.Until != "" && w.Until != UntilOutput {
		return nil, fault.New(fault.InvalidParams, "until must be output or left out, not %.40q", w.Until)
	}
	w.MaxBytes = budget(w.MaxBytes)
	o = &observer{s: s, Wait: w}
	if o.answers, err = s.checkAnswers(w.Answers, &o.notes); err == nil && w.For != "" {
		o.pattern, err = compilePattern("wait_for", "", w.For, &o.notes)
	}
	return o, err
}

func budget(maxBytes int) int { return min(cmp.Or(max(maxBytes, 0), DefaultMaxBytes), MaxMaxBytes) }

// compilePattern reads an argument. An invalid expression is taken as plain text, with a warning.
func compilePattern(argument, flags, text string, notes *Notes) (*stream.Pattern, error) {
	if len(text) > MaxPattern {
		return nil, fault.New(fault.InputTooLarge, "%s is %d bytes and the limit is %d; use a shorter pattern", argument, len(text), MaxPattern)
	}
	pattern, valid := stream.Compile(flags, text)
	if !valid {
		notes.Warn(fmt.Sprintf("%s is not a valid regular expression, so it was matched as plain text", argument))
	}
	return pattern, nil
}

// startSearch looks for the pattern and the answers' patterns, if there are any, in the output from now on. Only its first call counts.
func (o *observer) startSearch() {
	o.answers.Start(o.typist, o.s.stream.End())
	if o.pattern != nil && o.search == nil {
		o.search = o.s.waiter.StartSearch(wait.SearchOptions{Pattern: o.pattern, From: o.s.stream.End(), Old: o.s.stream.Screen()})
	}
}

func (o *observer) awaitStop() {
	o.answers.AwaitStop()
	if o.search != nil {
		o.search.AwaitStop()
	}
}

// observe waits for the terminal's answer and reports it.
func (o *observer) observe(ctx context.Context, deadline time.Time, taken *reader.Receipt) (Observation, error) {
	outcome, err := o.awaitAnswer(ctx, deadline)
	if err != nil {
		return Observation{}, err
	}
	seen := Observation{Status: statusOf(outcome.At), IsComplete: outcome.Done, TimedOut: !outcome.Done, WaitEnded: outcome.Ending, Notes: o.notes}
	if !outcome.Done {
		seen.WaitEnded = EndedTimeout
	}
	if o.search != nil {
		found, warning, err := o.search.Result()
		if err != nil {
			return Observation{}, err
		}
		seen.Matched = new(found != nil)
		if found != nil {
			seen.MatchLine, seen.WaitEnded, seen.IsComplete, seen.TimedOut = found.Line, EndedMatch, true, false
		}
		seen.Warn(warning)
	}
	seen.Answered = reportAnswers(o.answers, &seen.Notes)
	o.report(&seen, outcome.At, taken)
	o.s.tellState(outcome.At, cmp.Or(outcome.Ending, seen.WaitEnded), taken)
	return seen, nil
}

// awaitAnswer waits for the terminal to settle or the pattern to match, turning pages on the way if asked to.
func (o *observer) awaitAnswer(ctx context.Context, deadline time.Time) (wait.Outcome, error) {
	if o.typist == nil {
		return o.awaitUnread(ctx, deadline)
	}
	waiter, goal := o.s.waiter, wait.Settled
	if o.noGuess {
		goal = settle.Decision.UntilSure
	}
	if o.search != nil {
		deadline, goal = deadlineAfter(o.ForTimeout, defaultMatchTimeout), o.awaitMatchOrGiveUp
	}
	outcome, err := o.await(ctx, deadline, goal, nil)
	for err == nil && outcome.Ending != "" && o.turnsPage(outcome.At) {
		if time.Now().After(deadline) || !o.turnPage(outcome.At) { // what was read so far is still the answer
			outcome, err = wait.Outcome{At: waiter.AwaitLook()}, ctx.Err()
			break
		}
		outcome, err = o.await(ctx, deadline, goal, nil)
	}
	if err == nil && !outcome.Done && o.search != nil {
		o.search.AwaitFinish(ctx)
		outcome.At, err = waiter.AwaitLook(), ctx.Err()
	}
	return outcome, err
}

// turnPage reports whether it could, and otherwise warns of the reason.
func (o *observer) turnPage(at stream.Situation) bool {
	err := o.typist.TurnPage(at)
	if err != nil && time.Now().Before(o.typist.Deadline) {
		o.notes.Warn("no more pages were turned: " + err.Error())
	}
	return err == nil
}

func (o *observer) turnsPage(at stream.Situation) bool {
	return o.typist != nil && o.typist.AutoPage && at.Pages() && (o.search == nil || !o.search.Over())
}

func (o *observer) awaitMatchOrGiveUp(d settle.Decision) monitor.Pause {
	switch {
	case o.search.Over():
		return monitor.Done
	case d.Done && !o.search.CaughtUp():
		return monitor.Pause{}
	case d.Done && o.turnsPage(d.At):
		return monitor.Done
	}
	return d.UntilNoMatchCanCome(d.Done && o.s.waiter.AwaitNothingCanPrint(d.At))
}

// report fills in the output and the notices, and takes them from the reader.
func (o *observer) report(seen *Observation, at stream.Situation, taken *reader.Receipt) {
	s := o.s
	var first *stream.Input
	if o.typist != nil {
		first = o.typist.First()
	}
	unread, end := s.reader.Unread(), s.stream.End()
	from := unread
	if first != nil {
		from = first.Offset
	}
	seen.CursorStart, seen.Cursor = from, end
	if first == s.stream.Last() {
		seen.CursorStart = first.OutputStart()
	}
	seen.CursorEnd = s.stream.OutputEnd(seen.CursorStart, at)
	switch {
	case o.search != nil && seen.TimedOut:
		seen.Tail, seen.Cursor, seen.CursorEnd = s.stream.Tail(from, defaultTailLines, o.MaxBytes), unread, seen.CursorStart
	case first != nil && o.typist.Place.DuringAnotherTurn():
		// A key that passes a waiting input leaves the reading to that input, which may yet be cancelled.
		seen.Output, seen.Omitted = s.stream.Output(s.stream.SkipEcho(from), end, o.MaxBytes, at.ClosingPrompt())
	default:
		if unread < from {
			share := max(o.MaxBytes/4, o.MaxBytes-int(min(end-from, MaxMaxBytes)))
			seen.EarlierOutput, _ = s.stream.Output(unread, from, share, stream.ClosingPrompt{})
		}
		rest := max(from, unread) // a read in the meantime may have returned the start
		left := max(o.MaxBytes/4, o.MaxBytes-len(seen.EarlierOutput))
		seen.Output, seen.Omitted = s.stream.Output(s.stream.SkipEcho(rest), end, left, at.ClosingPrompt())
		seen.Taken = Taken{taken.TakeOutput(end), true}
		s.stream.TookForPrompt(rest, at)
		s.reader.Observed(seen.WaitEnded == EndedQuiet)
	}
	seen.ExitCode = s.stream.ExitCodeSince(from, at)
	if seen.ExitCode != nil || first == nil {
		seen.Cwd = s.stream.Cwd(at)
	}
	if where := s.stream.Where(); where != "" {
		seen.Where = taken.TakeWhere(where)
	}
	seen.Continuation = at.State == AtPrompt && at.Continuation
	if seen.Continuation {
		seen.Warn("the command is unfinished: send the rest of it, or ctrl+c with send_control")
	}
	if from < end && s.stream.ScrolledOutOfPane(at) {
		seen.Warn("the start of the output has scrolled out of the pane, so it is not shown, and wait_for may have missed it; " +
			"in tmux, read it with: tmux capture-pane -p -S - | less")
	}
	if o.typist != nil {
		seen.StoppedAt = o.typist.StoppedAt
		for _, warning := range o.typist.Warnings {
			seen.Warn(warning)
		}
	}
	seen.PendingInput, seen.HumanInControl, seen.Disconnected = s.pendingInput(at), s.personHasControl(), s.link.Disconnected()
	events := taken.TakeEvents(time.Now())
	seen.SecretSent, seen.HumanIntervened, seen.Reconnected = events.SecretSent, events.HumanIntervened, events.Reconnected
	seen.Display = s.displayOnce(at, o.Wait, &seen.Output, &seen.Notes, taken)
	s.warn(&seen.Notes, taken)
}
