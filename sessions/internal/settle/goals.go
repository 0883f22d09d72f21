package settle

import (
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
)

// questionPatience is how long a question may stand before no match is expected any more.
const questionPatience = 2 * time.Second

// UntilStarted is the wait of a new session: for its first prompt, or for the program to go idle.
// While promptDue is set, a shell's rc files may be silent for rcSilence.
func (d Decision) UntilStarted(promptDue bool, rcSilence time.Duration) monitor.Pause {
	if d.Done && d.Ending != EndedQuiet {
		return monitor.Done
	}
	facts := d.At.Facts
	starting := facts.Activity == link.Working || promptDue && (facts.Busy() || d.Quiet < rcSilence)
	if d.Quiet >= LongQuiet && !starting {
		return monitor.Done
	}
	return d.Within(LongQuiet - d.Quiet)
}

// UntilReady is the wait between the parts of one input: for the program to ask for more, or to be silent for so long.
// If it is patient, a mere pause in an unfinished line is not enough.
func (d Decision) UntilReady(silence time.Duration, patient bool) monitor.Pause {
	pausedInLine := d.Ending == EndedQuiet && !d.At.Painted && d.At.State != classify.AtPrompt
	switch {
	case patient && pausedInLine:
		return monitor.Pause{Done: d.At.Asks() && d.Quiet >= DoubtfulQuiet, Limit: LongQuiet}
	case d.Done, d.Quiet >= silence && !d.At.Facts.Busy():
		return monitor.Done
	}
	return d.Within(silence - d.Quiet)
}

// UntilPrompt is the wait before a command that may be typed only at a prompt. Some prompts are never more than a
// guess, but so is a banner that has paused, so such a one must stand for a while.
func (d Decision) UntilPrompt() monitor.Pause {
	if at := d.At; d.Done && at.State == classify.AtPrompt && !at.Unproven {
		return monitor.Pause{Done: d.Ending != EndedQuiet || at.Buried || d.Quiet >= DoubtfulQuiet, Limit: LongQuiet}
	}
	return d.UntilSure()
}

// UntilSure is the wait of a caller that takes a prompt for the end of its command, and may then hang up. So a guess
// ends it only where that leaves the command unfinished: at a question, a second prompt or a full-screen program.
// A prompt that is new, and has only its form to vouch for it, must stand for longer than usual.
func (d Decision) UntilSure() monitor.Pause {
	switch at := d.At; {
	case d.Ending == EndedPrompt && d.unseen && !at.Buried:
		return monitor.Pause{Done: d.Quiet >= DoubtfulQuiet, Limit: LongQuiet}
	case d.Ending != EndedQuiet:
		return d.Pause
	case !at.Asks() && !at.Continuation && at.State != classify.Fullscreen:
		return monitor.Pause{Limit: LongQuiet}
	}
	return monitor.Pause{Done: d.Quiet >= questionPatience, Limit: LongQuiet}
}

// UntilAsked is the wait before a secret is typed. It soon gives up on a command that is plainly running.
func (d Decision) UntilAsked(waited time.Duration) monitor.Pause {
	if d.Done || d.At.State == classify.Running && waited > LongQuiet {
		return monitor.Done
	}
	return d.Within(LikelyQuiet)
}

// UntilNoMatchCanCome is the wait for a pattern that hasn't matched so far.
// nothingCanPrint is set for a shell that is back at its prompt with no job.
func (d Decision) UntilNoMatchCanCome(nothingCanPrint bool) monitor.Pause {
	switch {
	case !d.Done:
		return d.Pause
	case d.At.State == classify.Exited, nothingCanPrint:
		return monitor.Done
	case d.At.Asks() && d.Ending != EndedQuiet && d.Quiet >= questionPatience:
		return monitor.Done
	case d.At.Asks():
		return monitor.Pause{}.Within(questionPatience - d.Quiet)
	case d.At.State == classify.AtPrompt && d.At.Facts.Local(): // a job may end without a word
		return monitor.Pause{Limit: LongQuiet}
	}
	return monitor.Pause{}
}
