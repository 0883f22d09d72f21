package brake

import (
	"context"
	"sync"
	"time"
)

// interval is how often a watch looks for a pause.
const interval = 25 * time.Millisecond

// watches share one timer, which runs only while there are any.
var watches struct {
	sync.Mutex
	stops map[context.Context]context.CancelCauseFunc
	timer *time.Timer
}

type leverKey struct{}

// WithLever returns a context whose watches also end when pull is called. It carries another machine's pause to one call.
func WithLever(ctx context.Context) (_ context.Context, pull func()) {
	pulled, pull := context.WithCancel(context.Background())
	return context.WithValue(ctx, leverKey{}, pulled), pull
}

// Watch returns a context that a pause ends, with Check's error as its cause. During one it has ended already.
// The caller must call release.
func Watch(ctx context.Context) (_ context.Context, release func()) {
	ctx, stop := context.WithCancelCause(ctx)
	if err := Check(); err != nil {
		stop(err)
		return ctx, func() {}
	}
	dropLever := func() bool { return false }
	if pulled, ok := ctx.Value(leverKey{}).(context.Context); ok {
		dropLever = context.AfterFunc(pulled, func() { stop(ErrPaused) })
	}
	watches.Lock()
	defer watches.Unlock()
	if len(watches.stops) == 0 {
		watches.stops, watches.timer = map[context.Context]context.CancelCauseFunc{}, time.AfterFunc(interval, look)
	}
	watches.stops[ctx] = stop
	return ctx, func() {
		dropLever()
		stop(nil)
		watches.Lock()
		defer watches.Unlock()
		if _, watching := watches.stops[ctx]; watching && len(watches.stops) == 1 {
			watches.timer.Stop()
		}
		delete(watches.stops, ctx)
	}
}

// look holds the lock as it checks, so that a watch that begins after a resume isn't ended by the pause before it.
func look() {
	watches.Lock()
	defer watches.Unlock()
	if err := Check(); err != nil {
		for _, stop := range watches.stops {
			stop(err)
		}
		clear(watches.stops)
	}
	if len(watches.stops) > 0 {
		watches.timer.Reset(interval)
	}
}
