package wait

import (
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/settle"
)

// kernelWatch lets one of a session's waits poll the kernel about a silent job for all of them.
type kernelWatch struct {
	// by is the memory of the wait that polls, or nil.
	by *settle.Memory
	// relied is set if another wait has gone to sleep on that, and must be woken when it no longer holds.
	relied bool
}

// sharePolling applies a wait's goal to its decision, without the polling if another wait does that.
func (w *Waiter) sharePolling(wait *settle.Memory, d settle.Decision, goal Goal) monitor.Pause {
	watch := &w.watch
	if d.OnlyPolls && watch.by != nil && watch.by != wait {
		watch.relied, d.Limit = true, 0 // before the goal, which may let go of the monitor
		return goal(d)
	}
	pause := goal(d)
	if polls := d.OnlyPolls && !pause.Done && pause.Limit != 0 && pause.Limit <= d.Limit; !polls {
		w.stopWatching(wait)
	} else if watch.by == nil {
		watch.by = wait
	}
	return pause
}

func (w *Waiter) stopWatching(wait *settle.Memory) {
	if w.watch.by != wait {
		return
	}
	if w.watch.relied {
		w.Monitor.Signal(monitor.Output)
	}
	w.watch = kernelWatch{}
}
