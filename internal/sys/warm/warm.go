// Package warm starts requests on a goroutine that has run one before. A new goroutine grows its stack several times
// on the way through a request, which is a tenth of the time that a quick one takes.
package warm

import (
	"context"
	"runtime"
	"sync/atomic"
)

// Starter keeps at most one idle goroutine, until it is closed.
type Starter struct {
	life  context.Context
	end   context.CancelFunc
	spawn func(func())
	next  chan func()
	idle  atomic.Bool
}

// New returns a starter that makes its goroutines with spawn.
func New(spawn func(func())) *Starter {
	life, end := context.WithCancel(context.Background())
	return &Starter{life: life, end: end, spawn: spawn, next: make(chan func())}
}

// Close lets each goroutine end with its work.
func (s *Starter) Close() { s.end() }

// Go runs work in another goroutine, and yields to it. The caller is about to block in a read, and the work would
// otherwise wait for another thread to wake.
func (s *Starter) Go(work func()) {
	select {
	case s.next <- work:
	default:
		s.spawn(func() { s.run(work) })
	}
	runtime.Gosched()
}

func (s *Starter) run(work func()) {
	for work(); s.idle.CompareAndSwap(false, true); work() {
		select {
		case work = <-s.next:
			s.idle.Store(false)
		case <-s.life.Done():
			return
		}
	}
}
