package typist

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/wait"
	"pty-mcp/vt"
)

// maxListed bounds the answers that a result lists.
const maxListed = 100

// Answer is keys for output that matches a pattern.
type Answer struct {
	// When is how the caller wrote the Pattern.
	When    string
	Pattern *stream.Pattern
	Keys    string
	// Times is how often it may still be given.
	Times int
	// muted is set while the line that it last matched has not ended. A redraw of that is no new question.
	muted bool
}

// Answered is an answer that was given, and the line that it was for.
type Answered struct {
	When string `json:"when"`
	Line string `json:"line"`
}

// Answers gives the answers of one call. They are typed only inside Await, so never in the middle of the call's
// other keys, or after it has returned. A nil *Answers has none.
type Answers struct {
	unused []*Answer
	// t is nil until Start.
	t *Typist
	// search is nil unless there is an answer to give.
	search *wait.Search
	// latest is the last key of the latest answer.
	latest   *stream.Input
	listed   []Answered
	count    int
	warnings []string
	// failure ends every later wait too, since some waits between lines ignore their errors.
	failure error
}

// NewAnswers returns nil for an empty list. Where several match a line, the first is given.
func NewAnswers(list []*Answer) *Answers {
	if len(list) == 0 {
		return nil
	}
	return &Answers{unused: list}
}

// Start watches the output from an offset on. Only its first call counts. The caller must call AwaitStop.
func (a *Answers) Start(t *Typist, from int64) {
	if a != nil && a.t == nil {
		a.t = t
		a.watch(from, t.Stream.Screen())
	}
}

func (a *Answers) watch(from int64, old *vt.Screen) {
	patterns := make([]*stream.Pattern, len(a.unused))
	for i, answer := range a.unused {
		patterns[i] = answer.Pattern
	}
	from, _ = a.t.Stream.Clamp(from)
	a.search = a.t.StartSearch(wait.SearchOptions{Pattern: stream.AnyOf(patterns), From: from, Old: old, AtOnce: true})
}

// AwaitStop ends the watch. It may be called again.
func (a *Answers) AwaitStop() {
	if a != nil && a.search != nil {
		a.search.AwaitStop()
		a.search = nil
	}
}

// Unused reports whether an answer may yet be given.
func (a *Answers) Unused() bool { return a != nil && a.search != nil && a.t.ctx.Err() == nil }

// Report returns the answers that were given, or nil, and what the caller should know of the others.
func (a *Answers) Report() (given *[]Answered, warnings []string) {
	if a == nil || a.t == nil {
		return nil, nil
	}
	if a.count > 0 {
		given = &a.listed
	}
	if a.count > maxListed {
		a.warn(fmt.Sprintf("%d answers were given, and the first %d are listed", a.count, maxListed))
	}
	return given, a.warnings
}

func (a *Answers) warn(text string) {
	if !slices.Contains(a.warnings, text) {
		a.warnings = append(a.warnings, text)
	}
}

// Await is w.AwaitAnswer, and gives answers on the way. Its goal is met only once the output so far has been tried.
func (a *Answers) Await(ctx context.Context, w *wait.Waiter, deadline time.Time, goal wait.Goal) (wait.Outcome, error) {
	if a != nil && a.failure != nil {
		return wait.Outcome{}, a.failure
	}
	for {
		metAt := int64(-1)
		outcome, err := w.AwaitAnswer(ctx, deadline, func(d settle.Decision) monitor.Pause {
			if a.due() {
				return monitor.Done
			}
			pause := goal(d)
			switch {
			case !a.Unused():
				return pause
			case !pause.Done:
				metAt, pause.WakeOn = -1, min(pause.WakeOn, monitor.Urgent)
				return pause
			case metAt < 0:
				metAt = w.Stream.End()
			}
			return monitor.Pause{Done: a.search.Passed(metAt)}
		})
		if a != nil && a.search != nil && !a.Unused() {
			a.warn("no more answers were given after ctrl+c or a person stopped the typing")
		}
		if err != nil || !outcome.Done || !a.due() {
			return outcome, err
		}
		before := a.t.Deadline
		if a.failure = a.giveNext(); a.failure != nil {
			return outcome, a.failure
		}
		if deadline = deadline.Add(a.t.Deadline.Sub(before)); time.Now().After(deadline) { // a person's time doesn't count
			return wait.Outcome{At: w.AwaitLook()}, ctx.Err()
		}
	}
}

func (a *Answers) due() bool { return a.Unused() && a.search.Over() }

// giveNext answers the line that the search has found, and watches on from there.
func (a *Answers) giveNext() error {
	found, missed, err := a.search.Result()
	if a.AwaitStop(); err != nil {
		return err
	}
	if missed != "" {
		a.warn("the output was too fast for answers, and some of it was not tried; use simpler patterns")
	}
	var answer *Answer
	old := a.t.Stream.Screen()
	a.t.Monitor.Unlocked(func() { answer = a.choose(found) })
	if answer != nil {
		err = a.give(answer, found)
	}
	if len(a.unused) > 0 {
		a.watch(found.End, old)
	}
	return err
}

// give only warns if the answer's moment has passed, since the wait may have more to tell.
func (a *Answers) give(answer *Answer, found *stream.Found) error {
	reply := a.t.newReply(found, a.latest, a.count+1)
	err := reply.give(answer.Keys)
	if reply.obstacle != nil {
		a.warn(fmt.Sprintf("the answer to %.80q was not given%s: %v", answer.When, map[bool]string{true: " whole"}[reply.begun], reply.obstacle))
	}
	if !reply.begun {
		return err
	}
	a.latest = a.t.Stream.Last()
	if a.count++; a.count <= maxListed {
		a.listed = append(a.listed, Answered{answer.When, runes.Last(strings.TrimSpace(found.Line), maxQuoted)})
	}
	answer.Times--
	a.unused = slices.DeleteFunc(a.unused, func(other *Answer) bool { return other.Times == 0 })
	return err
}

// choose returns the first answer that matches a line and has not matched it before, or nil.
func (a *Answers) choose(found *stream.Found) (chosen *Answer) {
	for _, answer := range a.unused {
		muted, matches := answer.muted && found.OnFirstLine, found.Matches(a.t.ctx, answer.Pattern)
		if chosen == nil && matches && !muted {
			chosen = answer
		}
		answer.muted = !found.Ended && (muted || matches)
	}
	return chosen
}
