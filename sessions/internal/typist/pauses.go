package typist

import (
	"strings"
	"time"

	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
)

const (
	// escapePause is longer than the time that programs allow for the rest of a sequence (vim: 100 ms).
	escapePause = 150 * time.Millisecond
	// sequencePause is for a key that does continue a sequence, for which vim and curses allow a second.
	sequencePause = 1100 * time.Millisecond
	// farShellStart is ample for a shell on a busy host to get from its prompt to reading.
	farShellStart = 100 * time.Millisecond
	// burstPause is longer than the 120 ms in which some programs take Enter for part of a paste.
	burstPause = 150 * time.Millisecond
)

// pauseAfterKeys waits until the program has had what was last typed for a time.
func (t *Typist) pauseAfterKeys(d time.Duration) {
	pace, taken := t.Link.Pace(), t.Stream.Last().At
	t.await(d+settle.LongQuiet+pace.RoundTrip, func(now time.Time) monitor.Pause {
		if t.Link.Kernel.Untaken() {
			taken = now
			return monitor.Pause{Limit: pace.Gap, WakeOn: monitor.Urgent}
		}
		// Across a link, the first answer is the only sign of when the keys arrived.
		if answered := t.Stream.Last().AnsweredAt; !t.Link.HasKernel && d > link.LocalGap && answered.After(taken) {
			taken = answered
		}
		left := d - now.Sub(taken)
		return monitor.Pause{Done: left <= 0 || t.Stream.Exited(), Limit: left, WakeOn: monitor.Urgent}
	})
}

// awaitQuiet waits a moment for output to have paused for a time.
func (t *Typist) awaitQuiet(d time.Duration) {
	t.await(settle.LongQuiet, func(now time.Time) monitor.Pause {
		left := d - t.Stream.Quiet(now)
		return monitor.Pause{Done: left <= 0, Limit: left}
	})
}

// separateFromEscape keeps a lone Esc from being read together with the next keys, as Alt or a sequence.
func (t *Typist) separateFromEscape(next string) {
	last := t.Stream.Last()
	if !last.Escape || t.Source == keyboard.Person || next == stream.Interrupt {
		return
	}
	pause := escapePause
	if strings.HasPrefix(next, "O") || strings.HasPrefix(next, "[") {
		pause = sequencePause
	}
	if time.Since(last.At) >= pause {
		return
	}
	if facts, _ := t.AwaitFacts(); facts.Activity != link.Reading { // one that is has no timer running
		t.pauseAfterKeys(pause)
	}
}

// awaitEscapeTaken waits out the time in which an editor looks for the rest of a lone Esc. bash puts off an interrupt that
// comes in that time, and then throws away the next key.
func (t *Typist) awaitEscapeTaken() {
	if last := t.Stream.Last(); last.Escape {
		t.await(sequencePause-time.Since(last.At), func(time.Time) monitor.Pause {
			facts, _ := t.AwaitFacts()
			return monitor.Pause{Done: facts.Activity == link.Reading, Limit: 10 * time.Millisecond}
		})
	}
}

// detectsBursts reports whether a program might take text and an Enter that arrive together for a paste.
// Shells, line editors and devices never do, and don't pay for the pause.
func (t *Typist) detectsBursts(at stream.Situation) bool {
	loneGlyph := len([]rune(at.Prompt)) == 1 && !strings.ContainsAny(at.Prompt, "$#%")
	switch {
	case at.Facts.Canonical, at.Marked, at.Continuation, at.State == classify.PasswordPrompt, t.Link.Traits().Console:
		return false
	case at.State == classify.AtPrompt && at.Kind != classify.Generic && !loneGlyph:
		return false
	case at.Facts.PID != 0 && !at.Facts.Far():
		var editor bool
		t.AwaitKernel(func(k link.Kernel) { editor = k.KnownEditor(at.Facts.PID) })
		return !editor
	}
	return at.State != classify.Running
}

// awaitShellInterruptible lets a shell that has just prompted get as far as reading, or one that has just been
// given a command get as far as starting it. bash loses an interrupt that comes sooner, or keeps it for
// later and then throws away the first key of the next command.
func (t *Typist) awaitShellInterruptible() {
	t.await(settle.LongQuiet, func(now time.Time) monitor.Pause {
		facts, _ := t.AwaitFacts()
		last := t.Stream.Last()
		entered := last.Submits && now.Sub(last.At) < settle.LongQuiet
		shellWorks := facts.Activity == link.Working && (entered && facts.LeaderInFront || t.Stream.ShellReady())
		// A job has the terminal before it has become its program, and until then the shell's name and its signal handler.
		forked := entered && !facts.LeaderInFront && facts.Busy() && facts.NamesShell()
		inBetween := facts.Local() && (shellWorks || forked)
		// A far shell gives no sign of that moment, so its prompt must have stood for a while.
		if (!facts.Local() || facts.Relayed()) && t.Stream.ShellReady() {
			inBetween = t.Stream.Quiet(now) < farShellStart
		}
		return monitor.Pause{Done: !inBetween, Limit: time.Millisecond, WakeOn: monitor.Urgent}
	})
	t.allowLeastTime()
}
