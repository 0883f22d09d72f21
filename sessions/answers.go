package sessions

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/typist"
	"pty-mcp/sessions/internal/wait"
)

const (
	maxAnswers    = 16
	maxAnswerKeys = 4 << 10
)

// Answer is keys that are typed as soon as new output matches a pattern, while a call waits.
type Answer struct {
	When string `json:"when"`
	// Keys are in vim's notation.
	Keys string `json:"keys"`
	// Times is how often it may be given; zero means once.
	Times int `json:"times,omitempty"`
}

// Answered is an Answer that was given, and the line that it was for.
type Answered = typist.Answered

func (s *Session) checkAnswers(list *[]Answer, notes *Notes) (*typist.Answers, error) {
	if list == nil {
		return nil, nil
	}
	if len(*list) > maxAnswers {
		return nil, fault.New(fault.InvalidParams, "answers has %d entries and the limit is %d; join patterns that take the same keys with |", len(*list), maxAnswers)
	}
	var checked []*typist.Answer
	for i, answer := range *list {
		name := fmt.Sprintf("answers[%d]", i)
		if answer.When == "" || answer.Keys == "" || len(answer.Keys) > maxAnswerKeys || answer.Times < 0 {
			return nil, fault.New(fault.InvalidParams, "%s needs a regexp in when, and up to %d bytes of keys such as y<Enter>; times can't be negative", name, maxAnswerKeys)
		}
		_, keysErr := typist.ParseKeys(name+".keys", answer.Keys)
		_, encodingErr := s.link.Codec.Encode([]byte(answer.Keys))
		pattern, err := compilePattern(name+".when", "", answer.When, notes)
		if err = cmp.Or(err, keysErr, encodingErr); err != nil {
			return nil, err
		}
		checked = append(checked, &typist.Answer{When: answer.When, Pattern: pattern, Keys: answer.Keys, Times: max(answer.Times, 1)})
	}
	return typist.NewAnswers(checked), nil
}

// startAnswering starts the answers of a call that has no input of its own. Its caller must call stop, unless it fails.
func (s *Session) startAnswering(ctx context.Context, answers *typist.Answers, deadline time.Time) (stop func(), err error) {
	if answers == nil {
		return func() {}, nil
	}
	if err := brake.Check(); err != nil {
		return nil, err
	}
	unpaused, release := brake.Watch(ctx)
	t := typist.New(unpaused, s.waiter, typist.Options{
		Deadline: deadline, Gate: gate.From(ctx), Judge: s.judge(ctx), Session: s.place(),
		BeforeFirstKey: func(stream.Situation) error {
			s.audience.lastAction = "gave an answer"
			return nil
		},
	})
	// A question that came between two calls still stands if its line has not ended. Older lines have had their moment.
	answers.Start(t, s.stream.LineStart(max(s.reader.Unread(), s.stream.Last().LastKey)))
	return func() {
		answers.AwaitStop()
		release()
	}, nil
}

// await is the observer's wait. While an answer is unused, the terminal has not settled until it is past all questions.
// isOld says of a prompt that it stood before the call.
func (o *observer) await(ctx context.Context, deadline time.Time, goal wait.Goal, isOld func(stream.Situation) bool) (wait.Outcome, error) {
	return o.answers.Await(ctx, o.s.waiter, deadline, func(d settle.Decision) monitor.Pause {
		if d.Done && o.answers.Unused() {
			prompts := d.At.Is(AtPrompt, PasswordPrompt) && (isOld == nil || !isOld(d.At))
			if !prompts && d.At.State != Exited && !o.turnsPage(d.At) {
				d.Pause, d.Ending = monitor.Pause{Limit: settle.LongQuiet}, "" // a kernel sends no events
			}
		}
		return goal(d)
	})
}

// standingPrompt returns a test for the prompt that is showing now, if there is one.
func (s *Session) standingPrompt() func(stream.Situation) bool {
	stood := s.waiter.AwaitQuickLook()
	feeds, inputs := s.stream.Feeds(), s.stream.Inputs()
	return func(at stream.Situation) bool {
		return at.State == stood.State && !stood.Unproven && inputs == s.stream.Inputs() && (at.Buried || feeds == s.stream.Feeds())
	}
}

func reportAnswers(answers *typist.Answers, notes *Notes) *[]Answered {
	given, warnings := answers.Report()
	for _, warning := range warnings {
		notes.Warn(warning)
	}
	return given
}
