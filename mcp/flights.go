package mcp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/heap"
)

const (
	maxFlights     = 1024
	maxFlightBytes = 64 << 20
	// Room beyond those limits for urgent calls.
	urgentFlights     = 64
	urgentFlightBytes = 1 << 20
)

var errDuplicateID = errors.New("a request with this id is still running")

// flights is the set of requests whose answers have not been written yet.
type flights struct {
	mu sync.Mutex
	// byID holds the latest request with each JSON id.
	byID         map[string]*flight
	count, bytes int
	// idle is made by drain, after which nothing is admitted, and closed once the set is empty.
	idle chan struct{}
}

// flight is one request, from its arrival until its answer has been written or given up.
type flight struct {
	set    *flights
	size   int
	cancel context.CancelFunc
	// receipts hold what its answer has taken from a session.
	receipts *receipt.Holder
	// The set's lock guards these.
	id                       string
	withdrawn, beingAnswered bool
}

// admit registers a request of the given size, or refuses it at once. The caller must end the flight.
func (f *flights) admit(ctx context.Context, id string, size int, urgent bool) (context.Context, *flight, error) {
	countLimit, byteLimit := maxFlights, maxFlightBytes
	if urgent {
		countLimit, byteLimit = countLimit+urgentFlights, byteLimit+urgentFlightBytes
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch earlier := f.byID[id]; {
	case f.idle != nil:
		return nil, nil, fault.New(fault.SessionClosed, "the server is shutting down; start it again")
	case earlier != nil && !earlier.beingAnswered:
		return nil, nil, errDuplicateID
	case f.count >= countLimit || f.bytes+size > byteLimit:
		return nil, nil, fault.New(fault.Timeout, "the server is full, with %d calls running; wait for some to end or cancel them, then try again", f.count)
	}
	if f.byID == nil {
		f.byID = map[string]*flight{}
	}
	r := &flight{set: f, id: id, size: size}
	ctx, r.cancel = context.WithCancel(ctx)
	ctx, r.receipts = receipt.Hold(ctx)
	f.byID[id], f.count, f.bytes = r, f.count+1, f.bytes+size
	return ctx, r, nil
}

// onlyOne reports whether just one request is unanswered.
func (f *flights) onlyOne() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.count == 1
}

// withdraw cancels a request for the client, which will ignore any answer. What the answer has taken is put back
// before withdraw returns, so that the client's next request finds it. An unknown id belongs to one that has just ended.
func (f *flights) withdraw(id string) {
	f.mu.Lock()
	r := f.byID[id]
	f.mu.Unlock()
	if r != nil {
		r.withdraw()
	}
}

func (r *flight) withdraw() {
	r.set.mu.Lock()
	r.withdrawn = true
	r.set.mu.Unlock()
	r.cancel()
	r.receipts.Undo()
}

// rename gives a parked request the id of its retry. Until then it can be withdrawn by its old one.
func (r *flight) rename(id string) error {
	f := r.set
	f.mu.Lock()
	defer f.mu.Unlock()
	if earlier := f.byID[id]; earlier != nil && !earlier.beingAnswered {
		return errDuplicateID
	}
	if f.byID[r.id] == r {
		delete(f.byID, r.id)
	}
	r.id, r.beingAnswered, f.byID[id] = id, false, r
	return nil
}

// answering says that the answer is about to be written, after which its id may be used again.
// It reports false if the client no longer wants it.
func (r *flight) answering() bool {
	r.set.mu.Lock()
	defer r.set.mu.Unlock()
	r.beingAnswered = true
	return !r.withdrawn
}

func (r *flight) end(delivered bool) {
	if delivered {
		r.receipts.Commit()
	} else {
		r.receipts.Undo()
	}
	r.cancel()
	heap.Used()
	f := r.set
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byID[r.id] == r {
		delete(f.byID, r.id)
	}
	f.count, f.bytes = f.count-1, f.bytes-r.size
	if f.idle != nil && f.count == 0 {
		close(f.idle)
	}
}

// withdrawAll gives up the requests that are left when the connection ends.
func (f *flights) withdrawAll() {
	f.mu.Lock()
	ids := slices.Collect(maps.Keys(f.byID))
	f.mu.Unlock()
	for _, id := range ids {
		f.withdraw(id)
	}
}

// drain stops admitting requests and waits, for up to the given time, for the running ones to end.
func (f *flights) drain(patience time.Duration) {
	f.mu.Lock()
	if f.idle == nil {
		f.idle = make(chan struct{})
		if f.count == 0 {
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
