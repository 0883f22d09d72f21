package audit

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pty-mcp/internal/sys/filelock"
)

const privatePrefix = "private-"

// queue is where one process puts its records: in the shared spool, or in a private one while a suspended process
// makes that unusable. Its records in the shared spool are always older than those in the private one.
type queue struct {
	shared *spool
	// clogged means that the shared spool is piling up delivered records, which only a suspended process may remove.
	clogged atomic.Bool

	mu      sync.Mutex
	private *spool // nil until it is needed
	// owner is the private spool's delivery lock. It is held to the end, so no other process uses that spool before then.
	owner *os.File
}

// add queues lines as spool.add does.
func (q *queue) add(ctx context.Context, correction bool, lines ...[]byte) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.clogged.Load() && q.privateIsEmpty() {
		if err := q.shared.add(ctx, correction, lines...); !errors.Is(err, filelock.ErrHeld) {
			return err
		}
	}
	if q.private == nil {
		if err := q.createPrivate(); err != nil {
			return err
		}
	}
	return q.private.add(context.WithoutCancel(ctx), correction, lines...)
}

func (q *queue) privateIsEmpty() bool {
	if q.private == nil {
		return true
	}
	seen, err := q.private.look(position{})
	return err == nil && seen.line == nil && seen.Dropped == 0
}

// createPrivate locks the directory before giving it its name, so that it never looks abandoned.
func (q *queue) createPrivate() error {
	dir, err := os.MkdirTemp(q.shared.dir, "new-")
	if err != nil {
		return err
	}
	s := &spool{dir: dir, limit: q.shared.limit}
	owner, err := s.turn(context.Background(), 0)
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	s.dir = filepath.Join(q.shared.dir, privatePrefix+time.Now().UTC().Format("20060102T150405.000-")+rand.Text())
	if err := os.Rename(dir, s.dir); err != nil {
		return errors.Join(err, owner.Close(), os.RemoveAll(dir))
	}
	q.private, q.owner = s, owner
	return nil
}

// privateSpool returns this process's private spool, or nil.
func (q *queue) privateSpool() *spool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.private
}

// close leaves any private records to the next process.
func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.private == nil {
		return
	}
	if q.privateIsEmpty() {
		_ = os.RemoveAll(q.private.dir) // or else the next process does
	}
	_ = q.owner.Close()
	q.private, q.owner = nil, nil
}

// privateSpools lists every process's private spool, oldest first.
func (s *spool) privateSpools() ([]*spool, error) {
	entries, err := os.ReadDir(s.dir)
	var spools []*spool
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), privatePrefix) {
			spools = append(spools, &spool{dir: filepath.Join(s.dir, entry.Name()), limit: s.limit})
		}
	}
	return spools, err
}
