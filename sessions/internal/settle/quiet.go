package settle

import (
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
)

// span is how long a terminal must be quiet, on a transport with some pace.
type span func(link.Pace) time.Duration

func noTime(link.Pace) time.Duration             { return 0 }
func oneGap(p link.Pace) time.Duration           { return p.Gap }
func twoGaps(p link.Pace) time.Duration          { return 2 * p.Gap }
func likely(p link.Pace) time.Duration           { return LikelyQuiet + p.Gap }
func long(p link.Pace) time.Duration             { return LongQuiet + p.Gap }
func longAndRoundTrip(p link.Pace) time.Duration { return long(p) + p.RoundTrip }

// The ways in which a rule decides.

func atOnce(ending Ending) func(*inquiry) Decision {
	return func(*inquiry) Decision { return Decision{Pause: monitor.Done, Ending: ending} }
}

func notYet(q *inquiry) Decision {
	return Decision{Pause: q.poll(), OnlyPolls: q.At.Facts.Local() && q.At.Facts.Busy() && q.quiet >= 2*briskPoll}
}

// after believes the screen once it has been quiet for a span.
func after(quiet span) func(*inquiry) Decision {
	return func(q *inquiry) Decision {
		if q.At.State == classify.AtPrompt {
			return q.whenQuiet(quiet(q.Pace), EndedPrompt)
		}
		return q.whenQuiet(quiet(q.Pace), EndedInput)
	}
}

// guessAfter is after for a rule that has only silence to go by, and says so.
func guessAfter(quiet span) func(*inquiry) Decision {
	return func(q *inquiry) Decision { return q.whenQuiet(quiet(q.Pace), EndedQuiet) }
}

// whenQuiet ends the wait once the terminal has been quiet for long enough, and the kernel doesn't object.
// On a screen that is drawn, a clock or a spinner doesn't break the quiet, and neither does a log under a prompt.
func (q *inquiry) whenQuiet(need time.Duration, ending Ending) Decision {
	quiet, restless := q.quiet, false
	if q.At.Painted || q.At.Is(classify.Menu, classify.Fullscreen) {
		quiet, restless = q.memory.redraw.Quiet(q.Screen, q.lastActivity(), q.now)
		if q.Modes.Synchronized { // the program has said that it is not done drawing
			need, restless = max(need, DoubtfulQuiet), false
		}
	}
	if q.At.Buried {
		quiet = max(quiet, q.stoodUnderLog())
	}
	working := q.activity() == link.Working
	// cat of a recording also never stops drawing, but it ends by itself.
	playsRecording := working && q.At.Facts.Canonical
	switch {
	case restless && !playsRecording:
		return Decision{Pause: monitor.Done, Ending: ending, Rule: ", never still"}
	case working:
		return Decision{Pause: q.poll()}
	case quiet < need:
		return Decision{Pause: q.poll().Within(need - quiet)}
	case !q.Drained: // the kernel's word is newer than the screen
		return Decision{Pause: q.poll().Within(link.LocalGap)}
	}
	return Decision{Pause: monitor.Done, Ending: ending}
}
