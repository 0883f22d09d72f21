// Package monitor is a session's one lock, and its one way of waiting.
//
// Every part of a session is guarded by that lock, and its methods are called with the lock held. A method lets go
// of it for a while only if it takes a context or its name starts with "await". What was read before such a call
// may be out of date after it.
package monitor

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Event is a kind of change. A waiter that wakes on one kind also wakes on the rarer ones.
type Event int

const (
	// Output is any change at all.
	Output Event = iota
	// Urgent may end a wait at once, as a shell's mark or a match does.
	Urgent
	// Rare is an exit, or a person taking or handing back control.
	Rare
)

// Monitor is a lock with events to wait for. The zero value is ready.
type Monitor struct {
	sync.Mutex
	// A channel exists only while somebody waits on it, so output costs nothing otherwise.
	channels [Rare + 1]chan struct{}
	counts   [Rare + 1]uint64
	// queued counts the goroutines that are waiting for the lock.
	queued atomic.Int32
}

// Lock takes the lock.
func (m *Monitor) Lock() {
	if !m.TryLock() {
		m.queued.Add(1)
		m.Mutex.Lock()
		m.queued.Add(-1)
	}
}

// Wanted reports whether a goroutine is waiting for the lock. It needs no lock itself.
func (m *Monitor) Wanted() bool { return m.queued.Load() > 0 }

// Signal wakes the waiters for an event.
func (m *Monitor) Signal(e Event) {
	for i := Output; i <= e; i++ {
		m.counts[i]++
		if m.channels[i] != nil {
			close(m.channels[i])
			m.channels[i] = nil
		}
	}
}

// Next returns a channel that is closed at the next event.
func (m *Monitor) Next(e Event) <-chan struct{} {
	if m.channels[e] == nil {
		m.channels[e] = make(chan struct{})
	}
	return m.channels[e]
}

// Unlocked lets go of the lock while it does something slow.
func (m *Monitor) Unlocked(do func()) {
	m.Unlock()
	defer m.Lock()
	do()
}

// Pause is a condition's answer to Await.
type Pause struct {
	Done bool
	// Limit is when to ask again if no event comes first; zero is never.
	Limit time.Duration
	// WakeOn is Urgent while output is streaming, so that a flood doesn't wake the caller for every read.
	WakeOn Event
}

// Done ends a wait.
var Done = Pause{Done: true}

// overdueLimit keeps a condition whose time has passed from being asked in a tight loop.
const overdueLimit = 40 * time.Millisecond

// Within returns a pause that goes on waiting, for no longer than d.
func (p Pause) Within(d time.Duration) Pause {
	if d <= 0 {
		d = overdueLimit
	}
	if p.Done || p.Limit == 0 || d < p.Limit {
		p.Limit = d
	}
	p.Done = false
	return p
}

// Await asks a condition until it is done or the deadline has passed. A zero deadline never passes.
// The error is the context's. The condition is asked with the lock held, and may itself let go of it.
func (m *Monitor) Await(ctx context.Context, deadline time.Time, condition func(now time.Time) Pause) (done bool, err error) {
	for ctx.Err() == nil {
		now, counts := time.Now(), m.counts
		p := condition(now)
		if p.Done || !deadline.IsZero() && !now.Before(deadline) {
			return p.Done, ctx.Err()
		}
		if !deadline.IsZero() {
			p = p.Within(deadline.Sub(now))
		}
		if m.counts[p.WakeOn] == counts[p.WakeOn] { // otherwise it came while the condition had let go
			m.sleep(ctx, p)
		}
	}
	return false, ctx.Err()
}

func (m *Monitor) sleep(ctx context.Context, p Pause) {
	var limit <-chan time.Time
	if p.Limit != 0 {
		timer := time.NewTimer(p.Limit)
		defer timer.Stop()
		limit = timer.C
	}
	event := m.Next(p.WakeOn)
	m.Unlocked(func() {
		select {
		case <-event:
		case <-limit:
		case <-ctx.Done():
		}
	})
}
