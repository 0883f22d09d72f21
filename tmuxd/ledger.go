package tmuxd

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"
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
	peer        *peer // where the answer goes
	cancel      context.CancelFunc
	done        chan struct{}
	answer      []byte
	// undo takes back what the answer consumed, if it will never arrive.
	undo      func()
	abandoned bool
}

type ledger struct {
	mu        sync.Mutex
	jobs      map[string]*job
	kept      []*job // answered but not acknowledged, oldest first
	keptBytes int
	// spent remembers ids after that, since a copy of a request may still arrive over a stalled link.
	spent      map[uint64]struct{}
	spentOrder []uint64
	seed       maphash.Seed
}

func newLedger() *ledger {
	return &ledger{jobs: map[string]*job{}, spent: map[uint64]struct{}{}, seed: maphash.MakeSeed()}
}

// admit returns run if the job is new. Otherwise it returns the answer, if there is one yet, or spent.
func (l *ledger) admit(j *job) (run bool, answer []byte, spent bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.jobs[j.id]; known != nil {
		if j.peer.number > known.peer.number { // not a late copy from an older connection
			known.peer = j.peer
		}
		return false, known.answer, false
	}
	if _, spent := l.spent[maphash.String(l.seed, j.id)]; spent {
		return false, nil, true
	}
	l.jobs[j.id] = j
	return true, nil, false
}

// finish keeps a job's answer and says where to send it, unless nobody wants it any more.
func (l *ledger) finish(j *job, answer []byte, undo func()) *peer {
	defer close(j.done)
	l.mu.Lock()
	defer l.mu.Unlock()
	j.undo = undo
	if j.abandoned {
		l.drop(j, true)
		return nil
	}
	j.answer, l.kept, l.keptBytes = answer, append(l.kept, j), l.keptBytes+len(answer)
	for len(l.kept) > maxKept || l.keptBytes > maxKeptBytes {
		l.drop(l.kept[0], !l.kept[0].peer.connected())
	}
	return j.peer
}

func (l *ledger) drop(j *job, undo bool) {
	if undo && j.undo != nil {
		j.undo()
	}
	delete(l.jobs, j.id)
	l.kept, l.keptBytes = slices.DeleteFunc(l.kept, func(other *job) bool { return other == j }), l.keptBytes-len(j.answer)
	l.spend(j.id)
}

func (l *ledger) spend(id string) {
	if len(l.spentOrder) == maxSpent {
		delete(l.spent, l.spentOrder[0])
		l.spentOrder = l.spentOrder[1:]
	}
	hash := maphash.String(l.seed, id)
	l.spent[hash], l.spentOrder = struct{}{}, append(l.spentOrder, hash)
}

func (l *ledger) acknowledge(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if j := l.jobs[id]; j != nil && j.answer != nil {
		l.drop(j, false)
	}
}

// cancel gives a request up, even one that has yet to arrive. The channel, if any, closes when it has stopped.
func (l *ledger) cancel(id string) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	j := l.jobs[id]
	switch {
	case j == nil:
		l.spend(id)
		return nil
	case j.answer != nil:
		l.drop(j, true)
	default:
		j.abandoned = true
		j.cancel()
	}
	return j.done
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
