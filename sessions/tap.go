package sessions

import (
	"context"
	"time"
)

const (
	maxChunk = 64 << 10
	// tapPatience is how long the program is held back for a tap that has stopped taking its output.
	tapPatience = 2 * time.Second
)

// Chunk is a part of the raw stream, and the window's size when it was taken.
type Chunk struct {
	Offset int64  `json:"offset"`
	Data   []byte `json:"data,omitempty"`
	Rows   int    `json:"rows"`
	Cols   int    `json:"cols"`
}

type tap struct {
	offset  int64
	stalled bool
}

// Tap sends the raw stream from an offset on, until the program has ended, send fails or ctx ends.
// The program is slowed to the tap's pace. One that stops altogether is left behind, and finds a gap.
func (s *Session) Tap(ctx context.Context, from int64, send func(Chunk) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &tap{offset: min(max(from, 0), s.tape.End())}
	s.taps[t] = struct{}{}
	defer delete(s.taps, t)
	var last Chunk
	for {
		var c Chunk
		_, err := s.await(ctx, time.Now().Add(time.Hour), func(time.Time) pause {
			c.Rows, c.Cols = s.term.Size()
			return pause{done: t.offset < s.tape.End() || c.Rows != last.Rows || c.Cols != last.Cols || s.ended}
		})
		if err != nil || s.ended && t.offset == s.tape.End() && c.Rows == last.Rows && c.Cols == last.Cols {
			return err
		}
		c.Offset = max(t.offset, s.tape.Start())
		c.Data = s.tape.Bytes(c.Offset, min(s.tape.End(), c.Offset+maxChunk))
		t.offset, last = c.Offset+int64(len(c.Data)), c
		t.stalled = t.stalled && t.offset < s.tape.End()
		s.events.signal(urgent)
		s.mu.Unlock()
		err = send(c)
		s.mu.Lock()
		if err != nil {
			return err
		}
	}
}

// awaitTaps keeps the next n bytes from overwriting what a tap has yet to take.
func (s *Session) awaitTaps(n int) {
	for t := range s.taps {
		safe := func(time.Time) pause {
			_, active := s.taps[t]
			return pause{done: !active || t.stalled || s.tape.End()+int64(n)-t.offset <= s.tape.Size(), limit: likelyQuiet, wakeOn: urgent}
		}
		if !safe(time.Time{}).done {
			done, _ := s.await(s.life, time.Now().Add(tapPatience), safe) // closing ends the wait too
			t.stalled = !done
		}
	}
}
