package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
)

const (
	// checkpointEvery is how stale the saved screen of a daemon that is killed outright may be.
	checkpointEvery = time.Minute
	// renewEvery is how often an unchanged session is saved again, so that the next daemon doesn't find it expired.
	renewEvery = 24 * time.Hour
)

// session is what the reaper needs of a *sessions.Session.
type session interface {
	ID() string
	Done() <-chan struct{}
	Alive() bool
	Closed() bool
	Idle() (idle bool, since time.Time)
	Remains(context.Context) sessions.Remains
	Close(context.Context) error
}

// reaper decides when each live session is saved, and when it is closed. A panic in its work on one session
// is logged, and affects no other.
type reaper struct {
	archive     *archive
	idleTimeout time.Duration
	// cancelOrphans makes the output in a session's undelivered answers unread again.
	cancelOrphans func(id string)
	awaitingEnds  sync.WaitGroup

	mu      sync.Mutex
	tracked map[string]*tracked
}

// tracked is a live session. The reaper's lock guards holders and neededAt.
type tracked struct {
	*saver
	holders int
	// neededAt is when it was last held or not idle.
	neededAt time.Time
}

func newReaper(a *archive, idleTimeout time.Duration, cancelOrphans func(id string)) *reaper {
	return &reaper{archive: a, idleTimeout: idleTimeout, cancelOrphans: cancelOrphans, tracked: map[string]*tracked{}}
}

// add tracks a new session, even if it fails to save it.
func (r *reaper) add(s session) error {
	t := &tracked{saver: &saver{session: s, archive: r.archive}, neededAt: time.Now()}
	r.mu.Lock()
	r.tracked[s.ID()] = t
	r.mu.Unlock()
	r.awaitingEnds.Go(func() {
		<-s.Done()
		contain(s, t.checkpoint)
	})
	return t.checkpoint()
}

func (r *reaper) hold(id string) (release func()) {
	count := func(change int) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if t := r.tracked[id]; t != nil {
			t.holders, t.neededAt = max(0, t.holders+change), time.Now()
		}
	}
	count(+1)
	return func() { count(-1) }
}

// forget stops tracking a session that has been closed, and removes its record unless that is final.
func (r *reaper) forget(id string) {
	r.mu.Lock()
	t := r.tracked[id]
	delete(r.tracked, id)
	r.mu.Unlock()
	if t != nil {
		t.discard()
	}
}

func (r *reaper) all() map[string]*tracked {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.tracked)
}

// sweep saves or reaps the sessions that are due, and expires saved ones.
func (r *reaper) sweep(now time.Time) {
	for _, t := range r.all() {
		contain(t.session, func() error { return r.check(t, now) })
	}
	r.expireSaved(now)
}

// expireSaved spares the records of live sessions, which may have been silent for long.
func (r *reaper) expireSaved(now time.Time) {
	r.archive.expire(now, slices.Collect(maps.Keys(r.all())))
}

func (r *reaper) check(t *tracked, now time.Time) error {
	idle, changedAt := t.session.Idle()
	select {
	case <-t.session.Done():
		idle = true
	default:
	}
	neededAt := r.noteNeed(t, idle, now)
	switch {
	case now.Sub(neededAt) > r.idleTimeout && now.Sub(changedAt) > r.idleTimeout:
		return r.reap(t)
	case t.checkpointDue(changedAt, now):
		return t.checkpoint()
	}
	return nil
}

// noteNeed returns when the session was last held or not idle.
func (r *reaper) noteNeed(t *tracked, idle bool, now time.Time) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !idle || t.holders > 0 {
		t.neededAt = now
	}
	return t.neededAt
}

// reap leaves a session running if it can't be saved, so that nothing is lost.
func (r *reaper) reap(t *tracked) error {
	r.cancelOrphans(t.session.ID())
	if err := t.saveFinal(fmt.Sprintf("the session was reaped after standing idle for %v", r.idleTimeout)); err != nil {
		return err
	}
	defer r.forget(t.session.ID())
	return t.session.Close(context.Background())
}

// releaseDropped lets go of the exited sessions that the manager no longer holds. It saves them once more, since they
// may have been read since their end.
func (r *reaper) releaseDropped(held func(id string) bool) {
	for id, t := range r.all() {
		if t.session.Alive() || held(id) || t.session.Closed() {
			continue
		}
		r.cancelOrphans(id)
		contain(t.session, func() error { return t.saveFinal("") }) // an exited session has its own reason
		t.freeze()                                                  // if that failed, the last checkpoint is better than nothing
		r.forget(id)
	}
}

// shutDown saves every session, and then has closeAll close them.
func (r *reaper) shutDown(closeAll func()) {
	for _, t := range r.all() {
		contain(t.session, func() error { return t.saveFinal("the daemon was stopped") })
		t.freeze() // if that failed, the last checkpoint is better than nothing
	}
	closeAll()
	r.awaitingEnds.Wait()
	r.archive.expire(time.Now(), nil)
}

// contain logs the failure or the panic of work on one session.
func contain(s session, work func() error) {
	if err := fault.Guard("saving or reaping", work); err != nil {
		slog.Warn("save or reap a session", "id", s.ID(), "error", err)
	}
}
