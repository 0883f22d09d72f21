package wait

import (
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
)

// probeTries bounds the asking again when keys are typed while the kernel is being asked.
const probeTries = 3

// AwaitKernel asks the kernel with the monitor unlocked, since reading /proc can be slow.
func (w *Waiter) AwaitKernel(ask func(link.Kernel)) {
	if w.Link.HasKernel {
		w.Monitor.Unlocked(func() { ask(w.Link.Kernel) })
	} else {
		ask(w.Link.Kernel)
	}
}

// AwaitFacts returns what the kernel says, and whether the screen has all that the program had written by then, and no more.
func (w *Waiter) AwaitFacts() (facts link.Facts, drained bool) {
	if !w.Link.HasKernel || w.Stream.Exited() {
		return w.farFacts(), true
	}
	outdated := true
	for try := 0; outdated && try < probeTries; try++ {
		received, inputs := w.Stream.Received(), w.Stream.Inputs()
		owed := w.Keyboard.Replying() // it waits for our answer to a query, not for keys
		writing := w.Keyboard.Writing()
		w.AwaitKernel(func(k link.Kernel) { facts, drained = k.Probe(), k.Drained(received) })
		drained = drained && received == w.Stream.Received() && !writing && !w.Keyboard.Writing()
		outdated = inputs != w.Stream.Inputs()
		// Until our shell's mark has been read, the last line of its command's output would pass for its prompt.
		markDue := !drained && w.Stream.BackFromCommand(facts) && w.Stream.IsOwnEditor(facts) && w.Look(facts).State == classify.AtPrompt
		if outdated || owed || markDue || w.Keyboard.Replying() {
			facts.Activity = link.Working
		}
	}
	return facts, drained
}

// AwaitNothingCanPrint reports whether a shell at its prompt has no job. A REPL may have threads, and a device logs.
// It is false if anything happens while the kernel is being asked.
func (w *Waiter) AwaitNothingCanPrint(at stream.Situation) bool {
	if at.State != classify.AtPrompt || at.Kind != classify.Shell || at.Buried {
		return false
	}
	s := w.Stream
	jobs, known, outdated := w.awaitJobs(at)
	switch {
	case outdated:
		return false
	case known:
		// The shell may have counted a job that has only just left the terminal.
		justStarted := at.Own && s.ShellHasJobs() && time.Since(s.LastOutput()) < settle.LongQuiet
		return !jobs && !justStarted
	case at.Own && s.ShellHasJobs():
		return false
	case at.Own && s.ShellIsLeader():
		return true
	}
	return !w.Link.Traits().Console && !w.Keyboard.MayHaveJobs()
}

// AwaitJobMayPrint reports whether a shell at its prompt is known to have a job in the background.
// It is true if anything happens while the kernel is being asked, so that the caller looks again.
func (w *Waiter) AwaitJobMayPrint(at stream.Situation) bool {
	if at.State != classify.AtPrompt || at.Kind != classify.Shell || at.Continuation {
		return false
	}
	jobs, known, outdated := w.awaitJobs(at)
	return outdated || jobs || !known && at.Own && w.Stream.ShellHasJobs()
}

// awaitJobs asks the kernel, if it can see the shell that shows a prompt.
func (w *Waiter) awaitJobs(at stream.Situation) (jobs, known, outdated bool) {
	before := w.now()
	if !at.Facts.Relayed() && (!at.Own || w.Stream.ShellIsNear()) {
		w.AwaitKernel(func(k link.Kernel) { jobs, known = k.Jobs() })
	}
	return jobs, known, before != w.now()
}

// AwaitIsIdle reports whether the program that we started is at its prompt with no job.
func (w *Waiter) AwaitIsIdle() bool {
	at := w.AwaitLook()
	inFront := at.Facts.LeaderInFront && !at.Facts.Relayed()
	if at.State != classify.AtPrompt || at.Continuation || !inFront || at.Facts.Busy() && !at.Own {
		return false
	}
	countedJobs := at.Own && w.Stream.ShellHasJobs()
	var jobs, known, children bool
	w.AwaitKernel(func(k link.Kernel) {
		jobs, known = k.Jobs()
		children = countedJobs && k.HasChildren()
	})
	if known {
		return !jobs && !children
	}
	return !countedJobs && (at.Own || !w.Keyboard.MayHaveJobs())
}
