package wait

import (
	"context"
	"time"

	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/vt"
)

// AwaitScreen returns the first screen that shows one pattern and lacks the other. Either may be nil. The screen is nil if
// the time runs out or the program ends first. A burst of output may end before each look, so that it is not half drawn.
func (w *Waiter) AwaitScreen(ctx context.Context, deadline time.Time, shows, gone *stream.Pattern) (*vt.Screen, error) {
	matching, cancel := context.WithDeadline(ctx, deadline.Add(backlogTime))
	defer cancel()
	var tried *vt.Screen
	holds, triedAt := false, time.Now()
	try := func() {
		if screen := w.Stream.Screen(); screen != tried {
			tried = screen
			w.Monitor.Unlocked(func() {
				text := []byte(screen.Text())
				holds = (shows == nil || shows.Match(matching, text)) && (gone == nil || !gone.Match(matching, text)) && matching.Err() == nil
			})
		}
	}
	done, err := w.Monitor.Await(ctx, deadline, func(now time.Time) monitor.Pause {
		exited := w.Stream.Exited()
		if left := 2*w.Link.Pace().Gap - now.Sub(w.Stream.LastOutput()); left > 0 && !exited && now.Sub(triedAt) < restlessCheck/2 {
			return monitor.Pause{Limit: left, WakeOn: monitor.Urgent}
		}
		try()
		triedAt = time.Now()
		return monitor.Pause{Done: holds || exited}
	})
	if !done {
		try()
	}
	if !holds {
		return nil, err
	}
	return tried, err
}
