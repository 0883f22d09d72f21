package settle

import (
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/vt"
)

// rule is one reason to end a wait or to go on with it.
type rule struct {
	name   string
	reason string
	// needs is the depth of the evidence that it reads. It never falls from one rule to the next.
	needs   Depth
	applies func(*inquiry) bool
	decide  func(*inquiry) Decision
}

// rules are in order of the strength of their evidence: an exit, our shell's marks, the kernel, the screen, silence.
var rules = []rule{
	{
		name: "exit", reason: "Nothing more can come.",
		applies: func(q *inquiry) bool { return q.At.State == classify.Exited },
		decide:  atOnce(EndedExit),
	},
	{
		name: "marked prompt", reason: "Our own shell's mark can't be faked by output.",
		applies: func(q *inquiry) bool { return q.FreshPrompt },
		decide:  atOnce(EndedPrompt),
	},
	{
		name: "output withheld", reason: "The screen lacks output that may be a secret's echo, or that waits for a slow follower.",
		applies: func(q *inquiry) bool { return q.Withheld },
		decide:  notYet,
	},
	{
		name: "streaming", reason: "Looking costs more than emulating, so a screen that is never still is looked at seldom.",
		applies: func(q *inquiry) bool { return q.Depth == Marks && q.streaming() && !q.lookDue() },
		decide: func(q *inquiry) Decision {
			limit := max(q.Pace.Gap-q.quiet, min(q.age()/16, 8*time.Millisecond))
			if q.eager() {
				return Decision{Pause: monitor.Pause{Limit: limit}}
			}
			return Decision{Pause: monitor.Pause{Limit: limit, WakeOn: monitor.Urgent}}
		},
	},
	{
		name: "working", reason: "A job that is on a processor wants no input, whatever the screen says.", needs: Kernel,
		applies: func(q *inquiry) bool {
			return q.activity() == link.Working && q.At.Facts.Local() && (!q.fullScreen() || q.eager())
		},
		decide: func(q *inquiry) Decision {
			d := notYet(q)
			if q.eager() { // it is still drawing
				q.At = q.memory.at
				return d
			}
			q.At.Verdict = classify.Verdict{State: classify.Running}
			if !d.OnlyPolls { // it may be printing a flood, and the next look is soon enough
				d.WakeOn = monitor.Urgent
			}
			return d
		},
	},
	{
		name: "running", reason: "Silence after a finished line is no sign that a command is over.", needs: Screen,
		applies: func(q *inquiry) bool { return q.At.State == classify.Running },
		decide:  notYet,
	},
	{
		name: "secret follows", reason: "The agent need not see a password prompt that a prepared secret answers.", needs: Screen,
		applies: func(q *inquiry) bool { return q.SecretFollows },
		decide:  notYet,
	},
	{
		name: "far kernel asked", reason: "Its answer is worth a round trip, since output can look like anything.", needs: Screen,
		applies: func(q *inquiry) bool { return q.FarAnswerDue },
		decide:  notYet,
	},
	{
		name: "page not finished", reason: "less shows its prompt again once its input has filled the page.", needs: Screen,
		applies: func(q *inquiry) bool { return q.Input.InLess && q.At.State == classify.Fullscreen },
		decide:  notYet,
	},
	{
		name: "drawing on a timer", reason: "A full-screen program may sleep, and look for keys in between.", needs: Screen,
		applies: func(q *inquiry) bool { return q.At.Facts.Busy() && q.At.Painted },
		decide:  guessAfter(long),
	},
	{
		name: "not reading", reason: "Text shaped like a prompt means nothing while the job waits for something else.", needs: Screen,
		applies: func(q *inquiry) bool { return q.At.Facts.Busy() },
		decide:  notYet,
	},
	{
		name: "far kernel ahead", reason: "It answers on another channel, which may overtake both Enter and the new line that follows.", needs: Screen,
		applies: func(q *inquiry) bool {
			f := q.At.Facts
			newLineDue := q.Input.Submits && !q.LineEnded && !q.At.Painted && (f.Echo || !f.Canonical)
			return f.Remote && f.Activity == link.Reading && newLineDue
		},
		decide: after(func(p link.Pace) time.Duration { return DoubtfulQuiet + p.RoundTrip }),
	},
	{
		name: "blocked reading", reason: "The job can do nothing until something is typed.", needs: Screen,
		applies: func(q *inquiry) bool { return q.activity() == link.Reading },
		decide: func(q *inquiry) Decision {
			if q.eager() && !q.At.Facts.Rest.Undisturbed { // another of its processes may be relaying the answer
				return after(oneGap)(q)
			}
			return after(noTime)(q)
		},
	},
	{
		name: "command in a pane", reason: "Inside tmux a running command leaves the cursor at the start of an empty line.", needs: Screen,
		applies: func(q *inquiry) bool {
			return q.At.State == classify.Fullscreen && q.Input.InPane && q.cursorOnNewLine()
		},
		decide: notYet,
	},
	{
		name: "shell listens on", reason: "fish has no second prompt, so one that listens again has an unfinished command.", needs: Screen,
		applies: func(q *inquiry) bool { return q.ownShellStillEditing() && q.activity() == link.Listening },
		decide:  after(func(p link.Pace) time.Duration { return 3 * likely(p) }),
	},
	{
		name: "shell started nothing", reason: "Without the kernel's word, only silence says that the command is unfinished.", needs: Screen,
		applies: (*inquiry).ownShellStillEditing,
		decide:  guessAfter(longAndRoundTrip),
	},
	{
		name: "answer owed", reason: "Enter at a prompt always draws something, so what is showing is still the old prompt.", needs: Screen,
		applies: func(q *inquiry) bool { return !q.Answered && (q.Input.MustAnswer || q.enteredLine()) },
		decide:  notYet,
	},
	{
		name: "key ignored", reason: "The program has read the key and gone back to sleep, and nothing is about to wake it.", needs: Screen,
		applies: func(q *inquiry) bool { return !q.Answered && q.At.Painted && q.soundAsleep() && !q.shortTimer() },
		decide:  after(noTime),
	},
	{
		name: "key taken silently", reason: "The program has read the key and listens again, without drawing.", needs: Screen,
		applies: func(q *inquiry) bool { return !q.Answered && q.activity() == link.Listening },
		decide: func(q *inquiry) Decision {
			return after(func(p link.Pace) time.Duration { return max(4*likely(p), q.pastTimer(p)) })(q)
		},
	},
	{
		name: "no answer", reason: "Many keys draw nothing, but the answer may also be on its way.", needs: Screen,
		applies: func(q *inquiry) bool { return !q.Answered },
		decide:  guessAfter(func(p link.Pace) time.Duration { return long(p) + 2*p.RoundTrip }),
	},
	{
		name: "echo", reason: "Text after the prompt, on a line that hasn't ended, is the input coming back.", needs: Screen,
		applies: func(q *inquiry) bool { return q.textAfterPrompt() && !q.At.Painted && !q.At.Buried && !q.LineEnded },
		decide:  notYet,
	},
	{
		name: "command still open", reason: "Our shell has not ended its command, so what looks like a prompt is probably output.", needs: Screen,
		applies: func(q *inquiry) bool { return q.At.Unproven || q.At.MayRunAhead },
		decide:  guessAfter(func(p link.Pace) time.Duration { return DoubtfulQuiet + p.RoundTrip }),
	},
	{
		name: "paused output", reason: "The prompt is known, and this unfinished line is neither that nor a question.", needs: Screen,
		applies: (*inquiry).pausedOutput,
		decide:  notYet,
	},
	{
		name: "text after the prompt", reason: "It may be input that was typed ahead and is about to run, or output that quotes a command.", needs: Screen,
		applies: func(q *inquiry) bool { return q.textAfterPrompt() && !q.At.Own },
		decide: func(q *inquiry) Decision {
			if q.onlyForm() {
				return guessAfter(func(p link.Pace) time.Duration { return usualPatience + p.Gap })(q)
			}
			return guessAfter(long)(q)
		},
	},
	{
		name: "editor not back", reason: "The line editor that shows this prompt would have turned pasting on.", needs: Screen,
		applies: func(q *inquiry) bool {
			return q.promptAfterEnter() && q.Input.EditorPrompt == q.At.Prompt && !q.Modes.BracketedPaste
		},
		decide: guessAfter(func(link.Pace) time.Duration { return DoubtfulQuiet }),
	},
	{
		name: "known prompt on the same line", reason: "It was redrawn during the echo, or the device sends no newline.", needs: Screen,
		applies: func(q *inquiry) bool { return q.stillOnEnteredLine() && q.knownPrompt() },
		decide:  after(longAndRoundTrip),
	},
	{
		name: "line not ended", reason: "Enter has yet to be answered with a new line.", needs: Screen,
		applies: (*inquiry).stillOnEnteredLine,
		decide:  guessAfter(func(p link.Pace) time.Duration { return DoubtfulQuiet + p.RoundTrip }),
	},
	{
		name: "unseen form", reason: "With nothing to vouch for it, it may be output that has paused after something like a prompt.", needs: Screen,
		applies: (*inquiry).unseenForm,
		decide:  standing,
	},
	{
		name: "weak form", reason: "It could as well be output that has paused.", needs: Screen,
		applies: func(q *inquiry) bool { return q.At.State == classify.Unknown || q.At.Confidence == classify.Weak },
		decide:  guessAfter(long),
	},
	{
		name: "under a log", reason: "Only log lines have followed it, but a command's output may be a log too.", needs: Screen,
		applies: func(q *inquiry) bool { return q.At.Buried },
		decide:  after(long),
	},
	{
		name: "prompt after typing ahead", reason: "It may be the earlier command's, with ours still to be read.", needs: Screen,
		applies: func(q *inquiry) bool {
			return q.At.State == classify.AtPrompt && (!q.At.Own || q.At.Facts.Far()) && q.Input.Ahead
		},
		decide: after(longAndRoundTrip),
	},
	{
		name: "new mode", reason: "It only resembles a known prompt, and so may a line in the middle of an answer.", needs: Screen,
		applies: func(q *inquiry) bool {
			return q.onlyForm() && q.knownPrompt() && !q.Familiar && q.Lines > fewLines && q.Input.Prompt.Text != ""
		},
		decide: after(func(p link.Pace) time.Duration { return rightAfterEcho + p.Gap }),
	},
	{
		name: "next page", reason: "A pager's marker has come again, after more lines.", needs: Screen,
		applies: func(q *inquiry) bool { return q.At.LinePager && q.Input.Prompt.Text == q.At.Prompt && q.LineEnded },
		decide:  after(twoGaps),
	},
	{
		name: "half drawn", reason: "A blank screen, or a cursor that is newly hidden, is a pause in the middle of drawing.", needs: Screen,
		applies: func(q *inquiry) bool {
			newlyHidden := q.Screen.CursorHidden && q.Input.Screen != nil && !q.Input.Screen.CursorHidden
			return q.At.Painted && (newlyHidden || q.Screen.Text() == "")
		},
		decide: after(long),
	},
	{
		name: "page not turned", reason: "After Enter, firmware draws a little, works, and only then paints its next page.", needs: Screen,
		applies: func(q *inquiry) bool {
			if !q.At.Painted || q.Screen.AltScreen || !q.At.Blind() || !q.Input.Submits || q.Input.Screen == nil {
				return false
			}
			return q.At.State == classify.Fullscreen || q.At.State == classify.Menu && q.Screen.SameSize(q.Input.Screen) &&
				len(q.Screen.Changed(q.Input.Screen, vt.Line.String)) <= maxTicking
		},
		decide: after(long),
	},
	{
		name: "known prompt", reason: "This session has shown it before.", needs: Screen,
		applies: func(q *inquiry) bool {
			return q.knownPrompt() && !q.TypedAhead && (q.Input.Submits || q.Input.Offset == 0)
		},
		decide: after(twoGaps),
	},
	{
		name: "timer set", reason: "The key has made a full-screen program set a short timer, after which it may draw the rest.", needs: Screen,
		applies: (*inquiry).keySetTimer,
		decide:  func(q *inquiry) Decision { return after(q.pastTimer)(q) },
	},
	{
		name: "back asleep", reason: "The program has taken the key and drawn, and only another key or a distant timer can wake it.", needs: Screen,
		applies: (*inquiry).soundAsleep,
		decide:  after(noTime),
	},
	{
		name: "frame done", reason: "The program has said that its update is complete, and this key has made just one before.", needs: Screen,
		applies: func(q *inquiry) bool { return q.FrameDone && q.At.Painted && !q.timerDue() },
		decide:  after(oneGap),
	},
	{
		name: "likely form", reason: "Ordinary output seldom ends in a prompt's or a question's form.", needs: Screen,
		applies: func(*inquiry) bool { return true },
		decide:  after(likely),
	},
}

func (q *inquiry) activity() link.Activity { return q.At.Facts.Activity }

// lookDue spaces out the looks at a screen that is never still.
func (q *inquiry) lookDue() bool {
	interval := 100 * time.Millisecond
	if q.fullScreen() {
		interval = 10 * time.Millisecond
	}
	return q.age()-q.memory.lookedAt >= interval
}

func (q *inquiry) ownShellStillEditing() bool { return q.At.Own && q.At.Confidence == classify.Weak }

func (q *inquiry) knownPrompt() bool {
	return q.At.State == classify.AtPrompt && q.At.Confidence == classify.Known
}

func (q *inquiry) enteredLine() bool { return q.Input.Submits && q.Input.AtLine }

func (q *inquiry) stillOnEnteredLine() bool { return q.enteredLine() && !q.LineEnded && !q.At.Painted }

func (q *inquiry) promptAfterEnter() bool { return q.At.State == classify.AtPrompt && q.Input.Submits }

func (q *inquiry) textAfterPrompt() bool { return q.promptAfterEnter() && q.At.Typed != "" }

// cursorOnNewLine reports whether the cursor has gone on from where it was to the start of an empty line.
func (q *inquiry) cursorOnNewLine() bool {
	now, before := q.Screen, q.Input.Screen
	return before != nil && now.CursorRow >= before.CursorRow && now.CursorCol == 0 && !now.CursorHidden && now.Lines[now.CursorRow].String() == ""
}
