package sessions

import (
	"context"
	"time"

	"pty-mcp/sessions/internal/monitor"
)

// Chunk is a part of the raw stream, and the window's size when it was taken.
type Chunk struct {
	Offset int64  `json:"offset"`
	Data   []byte `json:"data,omitempty"`
	Rows   int    `json:"rows"`
	Cols   int    `json:"cols"`
}

// Tap sends the raw stream from an offset on, until the program has ended, send fails or ctx ends.
// The program is slowed to the tap's pace. One that stops altogether is left behind, and finds a gap.
func (s *Session) Tap(ctx context.Context, from int64, send func(Chunk) error) error {
	return s.locked(func() error {
		follower := s.stream.Follow(from)
		defer s.monitor.Signal(monitor.Output)
		defer follower.Close()
		var chunk Chunk
		hasNews := func() bool {
			rows, cols := s.stream.Size()
			return follower.Pending() || rows != chunk.Rows || cols != chunk.Cols
		}
		for {
			_, err := s.monitor.Await(ctx, time.Time{}, func(time.Time) monitor.Pause { return monitor.Pause{Done: hasNews() || s.stream.Exited()} })
			if err != nil || !hasNews() {
				return err
			}
			chunk.Rows, chunk.Cols = s.stream.Size()
			chunk.Offset, chunk.Data = follower.Read()
			s.monitor.Signal(monitor.Output) // the pump may be waiting for room
			s.monitor.Unlocked(func() { err = send(chunk) })
			if err != nil {
				return err
			}
		}
	})
}
