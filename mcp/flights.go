package mcp

import (
	"context"
	"errors"
	"sync"
	"time"

	"pty-mcp/internal/fault"
)

const (
	maxFlights     = 1024
	maxFlightBytes = 64 << 20
	// Room beyond those limits for urgent calls.
	urgentFlights     = 64
	urgentFlightBytes = 1 << 20
)

var (
	errDuplicateID = errors.New("a request with this id is still running")
	errWithdrawn   = errors.New("the client cancelled the request")
)

// flights is the set of running requests, by their JSON id.
type flights struct {
	mu      sync.Mutex
	cancels map[string]context.CancelCauseFunc
	bytes   int
	// idle is made by drain, after which nothing is admitted, and closed once the set is empty.
	idle chan struct{}
}

// admit registers a request of the given size, or refuses it at once. The caller must call land.
func (f *flights) admit(ctx context.Context, id string, size int, urgent bool) (_ context.Context, land func(), _ error) {
	countLimit, byteLimit := maxFlights, maxFlightBytes
	if urgent {
		countLimit, byteLimit = countLimit+urgentFlights, byteLimit+urgentFlightBytes
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.idle != nil:
		return nil, nil, fault.New(fault.SessionClosed, "the server is shutting down; start it again")
	case f.cancels[id] != nil:
		return nil, nil, errDuplicateID
	case len(f.cancels) >= countLimit || f.bytes+size > byteLimit:
		return nil, nil, fault.New(fault.Timeout, "the server is full, with %d calls running; wait for some to end or cancel them, then try again", len(f.cancels))
	}
	if f.cancels == nil {
		f.cancels = make(map[string]context.CancelCauseFunc)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	f.cancels[id] = cancel
	f.bytes += size
	return ctx, func() {
		cancel(nil)
		f.remove(id, size)
	}, nil
}

func (f *flights) remove(id string, size int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.cancels, id)
	f.bytes -= size
	if f.idle != nil && len(f.cancels) == 0 {
		close(f.idle)
	}
}

// withdraw cancels a request for the client. An unknown id belongs to one that has just ended.
func (f *flights) withdraw(id string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if cancel := f.cancels[id]; cancel != nil {
		cancel(errWithdrawn)
	}
}

// drain stops admitting requests and waits, for up to the given time, for the running ones to end.
func (f *flights) drain(patience time.Duration) {
	f.mu.Lock()
	if f.idle == nil {
		f.idle = make(chan struct{})
		if len(f.cancels) == 0 {
			close(f.idle)
		}
	}
	idle := f.idle
	f.mu.Unlock()
	select {
	case <-idle:
	case <-time.After(patience):
	}
}
