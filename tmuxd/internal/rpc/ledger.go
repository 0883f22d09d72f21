package rpc

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/tmuxd/internal/wire"
)

// Bounds on what the ledger remembers.
const (
	maxKeptBytes = 64 << 20
	maxKept      = 4096
	maxSpent     = 1 << 16
)

// job is a request that must run at most once. It outlives its connection, and its answer is kept until
// the client acknowledges it, so that a retry gets the answer and types nothing.
type job struct {
	id, session string
	cancel      context.CancelFunc
	receipts    *receipt.Holder
	gate        *clientGate // nil unless the request asked for one
	// moved is signalled when a retry has given it another peer, and done is closed when it has stopped.
	moved, done chan struct{}

	// The ledger's lock guards these.
	peer      *Peer // where the answer goes
	answer    []byte
	cancelled bool
}

// newJob also returns the context to run it in.
func newJob(ctx context.Context, r *wire.Request, p *Peer) (context.Context, *job) {
	j := &job{id: r.ID, session: r.Session, peer: p, moved: make(chan struct{}, 1), done: make(chan struct{})}
	ctx, j.cancel = context.WithCancel(ctx)
	ctx, j.receipts = receipt.Hold(ctx)
	return ctx, j
}

// ledger remembers jobs by their ids. It settles receipts only after releasing its lock, because they take others.
type ledger struct {
	mu        sync.Mutex
	jobs      map[string]*job
	kept      []*job // answered but not acknowledged, oldest first
	keptBytes int
	// spent remembers ids after that, since a copy of a request may still arrive over a stalled link.
	spent      map[uint64]bool
	spentOrder []uint64
	seed       maphash.Seed
}

func newLedger() *ledger {
	return &ledger{jobs: map[string]*job{}, spent: map[uint64]bool{}, seed: maphash.MakeSeed()}
}

// admit takes a job if its id is new. For a retry it returns the answer, if there is one yet, or errSpent.
func (l *ledger) admit(j *job) (isNew bool, answer []byte, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.jobs[j.id]; known != nil {
		if j.peer.number > known.peer.number { // not a late copy from an older connection
			known.peer = j.peer
			select {
			case known.moved <- struct{}{}:
			default:
			}
		}
		return false, known.answer, nil
	}
	if l.spent[maphash.String(l.seed, j.id)] {
		return false, nil, errSpent
	}
	l.jobs[j.id] = j
	return true, nil, nil
}

// finish keeps a job's answer and says where to send it, unless nobody wants it any more.
func (l *ledger) finish(j *job, answer []byte) (to *Peer) {
	defer close(j.done)
	var evicted []*job
	l.mu.Lock()
	if j.cancelled {
		l.forgetLocked(j)
	} else {
		to, j.answer = j.peer, answer
		l.kept = append(l.kept, j)
		l.keptBytes += len(answer)
	}
	for len(l.kept) > maxKept || l.keptBytes > maxKeptBytes {
		evicted = append(evicted, l.kept[0])
		l.forgetLocked(l.kept[0])
	}
	l.mu.Unlock()
	for _, old := range evicted { // a client that is still there has had the answer, and doesn't acknowledge
		settle(old.receipts, old.peer.connected())
	}
	return to
}

func (l *ledger) forgetLocked(j *job) {
	delete(l.jobs, j.id)
	l.kept = slices.DeleteFunc(l.kept, func(other *job) bool { return other == j })
	l.keptBytes -= len(j.answer)
	l.spendLocked(j.id)
}

func (l *ledger) spendLocked(id string) {
	hash := maphash.String(l.seed, id)
	if l.spent[hash] {
		return
	}
	if len(l.spentOrder) == maxSpent {
		delete(l.spent, l.spentOrder[0])
		l.spentOrder = l.spentOrder[1:]
	}
	l.spent[hash] = true
	l.spentOrder = append(l.spentOrder, hash)
}

func (l *ledger) acknowledge(id string) {
	l.mu.Lock()
	j := l.jobs[id]
	answered := j != nil && j.answer != nil
	if answered {
		l.forgetLocked(j)
	}
	l.mu.Unlock()
	if answered {
		settle(j.receipts, true)
	}
}

// cancel gives a request up, even one that has yet to arrive. The channel, if any, closes when it has stopped.
func (l *ledger) cancel(id string) <-chan struct{} {
	l.mu.Lock()
	j := l.jobs[id]
	switch {
	case j == nil:
		l.spendLocked(id)
	case j.answer != nil:
		l.forgetLocked(j)
	default:
		j.cancelled = true
	}
	l.mu.Unlock()
	if j == nil {
		return nil
	}
	j.cancel()
	settle(j.receipts, false)
	return j.done
}

// undoAll puts back what the kept answers have consumed, newest first.
func (l *ledger) undoAll() {
	l.mu.Lock()
	kept := slices.Clone(l.kept)
	l.mu.Unlock()
	for _, j := range slices.Backward(kept) {
		l.cancel(j.id)
	}
}

// orphans lists a session's jobs whose connection has gone.
func (l *ledger) orphans(session string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var ids []string
	for id, j := range l.jobs {
		if j.session == session && !j.peer.connected() {
			ids = append(ids, id)
		}
	}
	return ids
}

func (l *ledger) find(id string) *job {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.jobs[id]
}

func (l *ledger) peerOf(j *job) *Peer {
	l.mu.Lock()
	defer l.mu.Unlock()
	return j.peer
}
