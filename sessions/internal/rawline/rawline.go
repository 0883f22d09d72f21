// Package rawline is a terminal's link while a file crosses it: bytes in both directions, which nothing else decodes, logs or shows.
package rawline

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"pty-mcp/sessions/internal/link"
)

const (
	// Capacity is how many bytes may wait before the far end is held back. No Peek may ask for more.
	Capacity = 256 << 10
	// awayCheck is how often a wait looks whether the port is away, since its reader says nothing until it is back.
	awayCheck = 100 * time.Millisecond
)

var (
	// ErrSilent is the answer of a Peek that has run out of patience.
	ErrSilent = errors.New("the far side is silent")
	// ErrLost is the answer once the program has ended, the session is closed, or its port has gone away.
	ErrLost = errors.New("the link to the far side was lost")
)

// Line has two users. A transfer peeks, discards and writes, from one goroutine for each direction. The pump does the rest.
type Line struct {
	link *link.Link
	// arrived and taken each hold a value if there may be news for the transfer, and for the pump.
	arrived, taken chan struct{}
	lost, closed   chan struct{}

	mu sync.Mutex
	// waiting is only appended to and cut from the front, so what Peek has returned never changes.
	waiting []byte
}

// New returns a line on which nothing has arrived. Its caller must hold the right to write to l.
func New(l *link.Link) *Line {
	return &Line{link: l, arrived: make(chan struct{}, 1), taken: make(chan struct{}, 1), lost: make(chan struct{}), closed: make(chan struct{})}
}

// Peek returns all that is waiting, once that is at least n bytes. They stay until they are discarded, and those that never
// are become the session's output. It fails with ErrSilent if nothing arrives for as long as patience, and returns what there is even then.
func (l *Line) Peek(ctx context.Context, n int, patience time.Duration) ([]byte, error) {
	had, until := -1, time.Time{}
	for {
		lost := l.isLost() // before the look, so that the last bytes are not missed
		waiting := l.Waiting()
		if len(waiting) > had {
			had, until = len(waiting), time.Now().Add(patience)
		}
		left := time.Until(until)
		switch {
		case ctx.Err() != nil:
			return waiting, context.Cause(ctx)
		case had >= n:
			return waiting, nil
		case lost:
			return waiting, ErrLost
		case left <= 0:
			return waiting, ErrSilent
		}
		select {
		case <-l.arrived:
		case <-l.lost:
		case <-ctx.Done():
		case <-time.After(min(left, awayCheck)):
		}
	}
}

// Waiting is Peek without a wait.
func (l *Line) Waiting() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.waiting)
}

// Discard drops the first n of the bytes that have been peeked at.
func (l *Line) Discard(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = l.waiting[n:]
	nudge(l.taken)
}

// PutBack puts bytes in front of those that are waiting.
func (l *Line) PutBack(data []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = slices.Concat(data, l.waiting)
}

// Type sends bytes as they are, at the pace of keys: a console's pause between characters applies.
func (l *Line) Type(ctx context.Context, data []byte) error { return l.send(ctx, data, l.link.Write) }

// Write is Type at the line's full speed.
func (l *Line) Write(ctx context.Context, data []byte) error {
	return l.send(ctx, data, l.link.WriteUnpaced)
}

func (l *Line) send(ctx context.Context, data []byte, write func(context.Context, []byte) (int, error)) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if l.isLost() {
		return ErrLost
	}
	_, err := write(ctx, data)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return ErrLost // a write may find that out before the reader does
}

func (l *Line) isLost() bool {
	select {
	case <-l.lost:
		return true
	default:
		return l.link.Disconnected()
	}
}

// Put adds what has arrived. It never blocks.
func (l *Line) Put(data []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, data...)
	nudge(l.arrived)
}

// AwaitRoom returns when more may be put, the line is closed or ctx has ended.
func (l *Line) AwaitRoom(ctx context.Context) {
	for len(l.Waiting()) >= Capacity {
		select {
		case <-l.taken:
		case <-l.closed:
			return
		case <-ctx.Done():
			return
		}
	}
}

// Lose says that nothing more will arrive, and gives the transfer some time to use what has. It may be called once.
func (l *Line) Lose(patience time.Duration) {
	close(l.lost)
	select {
	case <-l.closed:
	case <-time.After(patience):
	}
}

// Close ends the transfer's use of the line, and returns what it left.
func (l *Line) Close() []byte {
	close(l.closed)
	return l.Waiting()
}

// Linger returns a context that ends a while after ctx does, and with its cause, so that the step in progress can be finished.
func Linger(ctx context.Context, grace time.Duration) (_ context.Context, release func()) {
	lingering, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	unwatch := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(grace):
			stop(context.Cause(ctx))
		case <-lingering.Done():
		}
	})
	return lingering, func() { unwatch(); stop(nil) }
}

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
