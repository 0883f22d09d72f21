// Package settle decides when a terminal has answered an input. It is a function of the evidence and the time, with no
// lock, clock or I/O. rules.go holds the rules, and goals.go what each kind of wait makes of a decision.
package settle

import (
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/vt"
)

// How long a terminal must be quiet, beyond the transport's own gaps, for each strength of evidence.
const (
	// LikelyQuiet is for a prompt or question that only its form vouches for, and for a redraw.
	LikelyQuiet = 30 * time.Millisecond
	// LongQuiet is for a guess from silence.
	LongQuiet = 300 * time.Millisecond
	// DoubtfulQuiet is for a prompt that some other evidence speaks against.
	DoubtfulQuiet = 2 * time.Second
)

// Ending says why a wait ended. The values are part of the MCP contract.
type Ending string

// The reasons for a wait to end.
const (
	EndedPrompt  Ending = "prompt"
	EndedInput   Ending = "input"
	EndedExit    Ending = "exit"
	EndedMatch   Ending = "match"
	EndedQuiet   Ending = "quiet"
	EndedTimeout Ending = "timeout"
)

// Depth says how much evidence has been gathered. Each step costs more, so it is taken only when a rule needs it.
type Depth int

const (
	// Marks is what the session knows without looking.
	Marks Depth = iota
	// Kernel adds At.Facts and Drained.
	Kernel
	// Screen adds the rest.
	Screen
)

// Evidence is what is known of a terminal at one moment.
type Evidence struct {
	Depth Depth
	// Input is the latest. Evidence counts only if it is newer.
	Input      *stream.Input
	LastOutput time.Time
	Pace       link.Pace
	HasKernel  bool
	Modes      vt.Modes
	// At is complete at any depth if the program has exited or FreshPrompt is set.
	At stream.Situation
	// FreshPrompt is set if our shell has marked a prompt since the input, and nothing is typed at or ahead of it.
	FreshPrompt bool
	// TypedAhead is set while input that was typed ahead may follow the latest prompt.
	TypedAhead bool
	// Withheld is set while output is held back.
	Withheld bool
	// Answered is set if output has come since the input's last key, and LineEnded if a new line has since its first.
	Answered, LineEnded bool
	// Lines counts the new lines since its first key.
	Lines int64
	// FrameDone is set if the input has been answered with one synchronized update, as it was before.
	FrameDone bool
	// PromptKnown is set if the session has a command prompt that it would recognise.
	PromptKnown bool
	// QuestionExpected is set if the caller has an answer ready, and so takes any unfinished line for a question.
	QuestionExpected bool

	// Drained is set if the screen has all that the program had written when the kernel was asked.
	Drained bool

	Screen *vt.Screen
	// SecretFollows is set at a password prompt that is about to be answered without the agent.
	SecretFollows bool
	// Familiar is set if keys have been typed at this prompt or question before.
	Familiar bool
	// FarAnswerDue is set if the far kernel has been asked, or is about to be. AskFarIn is when to ask it next, or zero.
	FarAnswerDue bool
	AskFarIn     time.Duration
}

// Memory is what one wait carries from each decision to the next. The zero value is ready.
type Memory struct {
	input *stream.Input
	// at is the latest situation that was looked at.
	at stream.Situation
	// lookedAt is how long after the input the screen was last looked at while output was streaming.
	lookedAt time.Duration
	redraw   Redraw
	buried   buriedSince
}

// Decision says whether the wait is over, or else when to decide again.
type Decision struct {
	monitor.Pause
	// Needs is set, and nothing else, if there can be no decision without more evidence.
	Needs Depth
	// Ending is set if it is done.
	Ending Ending
	// Rule names the rule that decided.
	Rule string
	// At is the latest situation that was looked at, and Quiet the time since the latest output or input.
	At    stream.Situation
	Quiet time.Duration
	// OnlyPolls is set if Limit is only there to ask this machine's kernel about a silent job again.
	OnlyPolls bool
	// unseen is set if it rests on the form of a prompt or a question that nobody has answered in this session.
	unseen bool
}

// inquiry is one decision in the making.
type inquiry struct {
	*Evidence
	memory *Memory
	now    time.Time
	quiet  time.Duration
}

// Decide applies the first rule that fits.
func Decide(e *Evidence, m *Memory, now time.Time) Decision {
	if m.input != e.Input { // a key from another call: what counts is the answer to that
		*m = Memory{input: e.Input, at: m.at}
	}
	q := &inquiry{Evidence: e, memory: m, now: now, quiet: now.Sub(e.lastActivity())}
	if e.Withheld {
		q.quiet = 0
	}
	for _, r := range rules {
		if r.needs > e.Depth {
			if q.streaming() {
				m.lookedAt = q.age()
			}
			return Decision{Needs: r.needs}
		}
		if r.applies(q) {
			d := r.decide(q)
			if d.Done || e.Depth > Marks {
				m.at = e.At
			}
			d.Rule, d.At, d.Quiet = r.name+d.Rule, m.at, q.quiet
			return d
		}
	}
	panic("the last rule applies to everything")
}

func (e *Evidence) lastActivity() time.Time {
	if e.LastOutput.After(e.Input.At) {
		return e.LastOutput
	}
	return e.Input.At
}

// age is the time since the input.
func (q *inquiry) age() time.Duration { return q.now.Sub(q.Input.At) }

func (q *inquiry) streaming() bool { return q.quiet < q.Pace.Gap && (!q.eager() || !q.Answered) }

// eagerFor is how long after a key the kernel is asked at each piece of a full-screen program's answer, without waiting for a gap.
const eagerFor = 5 * time.Millisecond

func (q *inquiry) eager() bool { return q.HasKernel && q.Input.Screen != nil && q.age() < eagerFor }

// fullScreen reports whether a program may be drawing, without looking at the screen.
func (q *inquiry) fullScreen() bool {
	return q.Modes.AltScreen || q.Input.OnDrawing || q.memory.at.Painted
}

// A kernel is asked at least every briskPoll at first. In a long silence it is asked after a quarter of that, up to slowestPoll.
// Output wakes a wait at once, so this delays only a question that prints nothing.
const (
	briskPoll   = 40 * time.Millisecond
	slowestPoll = 4 * time.Second
)

// poll goes on waiting. A kernel sends no events, so where there is one it is asked again, ever less often.
func (q *inquiry) poll() monitor.Pause {
	if !q.At.Facts.Local() {
		return monitor.Pause{Limit: q.AskFarIn}
	}
	return monitor.Pause{Limit: min(max(q.quiet/2, time.Millisecond), max(briskPoll, q.quiet/4), slowestPoll)}
}
