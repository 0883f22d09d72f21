package sessions

import (
	"context"
	"time"
)

const defaultTimeout = 5 * time.Second

type urgency int

const (
	// routine is any output.
	routine urgency = iota
	// urgent is what may end a wait at once: a shell's mark, a match.
	urgent
	// rare is an exit, or a person taking or handing back control.
	rare
)

// events wakes waiting calls. A channel exists only while somebody waits on it, so output costs nothing otherwise.
type events [rare + 1]chan struct{}

func (e *events) signal(u urgency) {
	for i := routine; i <= u; i++ {
		if e[i] != nil {
			close(e[i])
			e[i] = nil
		}
	}
}

func (e *events) next(u urgency) <-chan struct{} {
	if e[u] == nil {
		e[u] = make(chan struct{})
	}
	return e[u]
}

// pause is what a condition asks of the wait loop.
type pause struct {
	done bool
	// limit is when to ask again if no event comes first; zero is never.
	limit time.Duration
	// wakeOn is urgent while output is streaming, so that a flood doesn't wake the caller for every read.
	wakeOn urgency
}

var finished = pause{done: true}

// within makes a pause last no longer than d, or a little while if d has passed.
func (p pause) within(d time.Duration) pause {
	if d <= 0 {
		d = maxProbeInterval
	}
	if p.done || p.limit == 0 || d < p.limit {
		p.limit = d
	}
	p.done = false
	return p
}

// await is the one wait loop. It is called with the session locked, and asks the condition under that
// lock until it is done or the deadline has passed. Its error is the context's.
func (s *Session) await(ctx context.Context, deadline time.Time, condition func(now time.Time) pause) (done bool, err error) {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for ctx.Err() == nil {
		now := time.Now()
		p := condition(now)
		left := deadline.Sub(now)
		if p.done || left <= 0 {
			return p.done, ctx.Err()
		}
		timer.Reset(p.within(left).limit)
		event := s.events.next(p.wakeOn)
		s.mu.Unlock()
		select {
		case <-event:
		case <-timer.C:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	return false, ctx.Err()
}

// sleep waits for a time, or until the program has ended.
func (s *Session) sleep(ctx context.Context, d time.Duration) error {
	_, err := s.await(ctx, time.Now().Add(d), func(time.Time) pause { return pause{done: s.ended, wakeOn: urgent} })
	return err
}

func deadlineAfter(timeout, otherwise time.Duration) time.Time {
	if timeout <= 0 {
		timeout = otherwise
	}
	return time.Now().Add(min(timeout, MaxTimeout))
}
