package wait

import (
	"context"
	"fmt"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/vt"
)

const (
	// restlessCheck is how often an unfinished line is tried while output never pauses.
	restlessCheck = 50 * time.Millisecond
	// However short its timeout, a search has backlogTime for the output that is there, and finishTime for the latest.
	backlogTime = time.Second
	finishTime  = 3 * restlessCheck
	// In a flood a search lets output gather for gatherTime, since waking it for each read costs more than the work.
	gatherTime = 3 * time.Millisecond
	// A flood is more than floodBytes, and goes on while it brings a byte each floodPace.
	floodBytes = 32 << 10
	floodPace  = time.Microsecond
)

// Search looks for a line in a goroutine of its own, with the monitor unlocked, so that a costly pattern
// holds up nothing else. Its methods are called with the monitor locked.
type Search struct {
	*Waiter
	feed    *stream.Feed
	atOnce  bool
	started time.Time
	stop    context.CancelFunc
	stopped chan struct{}

	found   *stream.Found
	failure error
	// searched is the offset up to which ended lines have been tried, and tried that for unfinished ones too.
	searched, tried int64
	// untried is set from when a batch is taken until unfinished lines have been tried after it.
	untried bool
	triedAt time.Time
	// taken counts the bytes of all batches. flooded is set if the latest, which was taken at takenAt, was part of a flood.
	taken   int64
	takenAt time.Time
	flooded bool
	// behind is set if it was given up before it had got through the output.
	behind bool
}

// SearchOptions say what to look for.
type SearchOptions struct {
	Pattern      *stream.Pattern
	From         int64
	ContextLines int
	// Old is the screen before the input, if there was one. Rows that haven't changed since are no match.
	Old *vt.Screen
	// AtOnce tries an unfinished line without waiting for the output to pause, except in a flood.
	AtOnce bool
}

// StartSearch begins a search. The caller must call AwaitStop.
func (w *Waiter) StartSearch(o SearchOptions) *Search {
	ctx, stop := context.WithCancel(context.Background())
	feed, lines := w.Stream.Search(o.Pattern, o.From, o.ContextLines)
	s := &Search{Waiter: w, feed: feed, atOnce: o.AtOnce, started: time.Now(), triedAt: time.Now(), stop: stop, stopped: make(chan struct{}), searched: o.From, tried: o.From}
	go func() {
		defer close(s.stopped)
		w.Monitor.Lock()
		defer w.Monitor.Unlock()
		defer w.Monitor.Signal(monitor.Urgent)
		defer feed.Close()
		s.failure = fault.Guard("the search", func() error {
			s.run(ctx, lines, o.Old)
			return nil
		})
	}()
	return s
}

func (s *Search) run(ctx context.Context, lines *stream.Search, old *vt.Screen) {
	for {
		if _, err := s.Monitor.Await(ctx, time.Time{}, s.untilWork); err != nil {
			s.found = lines.Found()
			return
		}
		batch, end := s.take(time.Now()), s.Stream.End()
		tryUnfinished := !s.feed.Pending() && s.untilUnfinishedDue(time.Now()).Done
		var drawing *stream.Drawing
		if tryUnfinished {
			drawing = s.Stream.Drawing()
		}
		s.Monitor.Unlocked(func() {
			lines.Play(ctx, batch)
			if tryUnfinished {
				lines.TryUnfinished(ctx, drawing, old)
			}
		})
		if lines.Complete() || lines.Found() != nil && !s.feed.Pending() {
			s.found = lines.Found()
			return
		}
		if ctx.Err() == nil {
			s.searched = lines.Offset()
		}
		if ctx.Err() == nil && tryUnfinished {
			s.tried, s.untried, s.triedAt = end, false, time.Now()
			s.Monitor.Signal(monitor.Urgent)
		}
	}
}

func (s *Search) take(now time.Time) stream.Batch {
	batch := s.feed.Next()
	s.taken += batch.Size()
	s.flooded = s.taken > floodBytes && now.Sub(s.takenAt) < time.Duration(batch.Size())*floodPace
	s.takenAt, s.untried = now, true
	if s.Stream.Withheld() { // the pump may be waiting for room
		s.Monitor.Signal(monitor.Output)
	}
	return batch
}

func (s *Search) untilWork(now time.Time) monitor.Pause {
	gathering := gatherTime - now.Sub(s.takenAt)
	mayGoOn := s.flooded && !s.Stream.FreshPrompt() && !s.Stream.Exited()
	switch {
	case mayGoOn && gathering > 0 && !s.feed.Full():
		return monitor.Pause{Limit: gathering, WakeOn: monitor.Urgent}
	case s.feed.Pending():
		return monitor.Done
	case s.CaughtUp():
		return monitor.Pause{}
	}
	return s.untilUnfinishedDue(now)
}

// untilUnfinishedDue waits for output to pause before a line that hasn't ended is tried. The rest of it may be a moment away.
func (s *Search) untilUnfinishedDue(now time.Time) monitor.Pause {
	gap := s.Link.Pace().Gap
	switch {
	case s.atOnce && s.flooded: // otherwise an endless line would be tried again for each batch
		gap = min(gap, gatherTime/2)
	case s.atOnce:
		gap = 0
	}
	left := min(gap-now.Sub(s.Stream.LastOutput()), restlessCheck-now.Sub(s.triedAt))
	return monitor.Pause{Done: left <= 0 || s.Stream.Exited(), Limit: left}
}

// Over reports whether the search has found its line, or failed.
func (s *Search) Over() bool { return s.found != nil || s.failure != nil }

// Searched is the offset from which a later search must go on, so as to miss nothing.
func (s *Search) Searched() int64 { return s.searched }

// CaughtUp reports whether all the output so far has been tried. It signals an urgent event when that becomes so.
func (s *Search) CaughtUp() bool { return !s.feed.Pending() && !s.untried && s.tried == s.Stream.End() }

// Passed reports whether the output up to an offset has been tried, however much has come since.
func (s *Search) Passed(offset int64) bool {
	return s.CaughtUp() || s.tried > offset || s.searched > offset
}

// AwaitFinish gives a search whose time has run out a moment for the output so far, and then stops it.
func (s *Search) AwaitFinish(ctx context.Context) {
	end := s.Stream.End()
	patience := max(finishTime, backlogTime-time.Since(s.started))
	through, _ := s.Monitor.Await(ctx, time.Now().Add(patience), func(time.Time) monitor.Pause { // the caller sees a cancellation
		return monitor.Pause{Done: s.Over() || s.Passed(end)}
	})
	s.behind = !through
	s.AwaitStop()
}

// AwaitStop ends the search's goroutine. It may be called again.
func (s *Search) AwaitStop() {
	s.stop()
	select {
	case <-s.stopped:
	default:
		s.Monitor.Unlocked(func() { <-s.stopped })
	}
}

// Result returns the match or nil, and a warning if some output was not searched.
func (s *Search) Result() (found *stream.Found, warning string, err error) {
	switch {
	case s.feed.Missed():
		warning = "wait_for was too slow for the output, and skipped some of it; use a simpler pattern"
	case s.behind && s.found == nil:
		warning = fmt.Sprintf("wait_for had only got as far as cursor %d when the time ran out; use a simpler pattern or a longer timeout", s.searched)
	}
	return s.found, warning, s.failure
}
