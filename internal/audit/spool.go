package audit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"pty-mcp/internal/sys/dirs"
	"pty-mcp/internal/sys/filelock"
)

const spoolLimit = 64 << 20

var errFull = errors.New("the spool is full")

// spool is a queue of records on disk. All processes with the same collector share one; see queue for the others.
type spool struct {
	dir   string
	limit int64

	mu      sync.Mutex // keeps this process's goroutines from mistaking each other for a suspended process
	stalled bool       // the last wait for the file's lock failed
}

func openSpool(endpoint string) (*spool, error) {
	sum := sha256.Sum256([]byte(endpoint))
	dir, err := dirs.State("audit", hex.EncodeToString(sum[:8]))
	if err != nil {
		return nil, err
	}
	return &spool{dir: dir, limit: spoolLimit}, nil
}

func (s *spool) path() string { return filepath.Join(s.dir, "spool") }

// turn takes the right to call peek and advance. It is a lock of its own, so that adding never waits for the network.
func (s *spool) turn(ctx context.Context, patience time.Duration) (*os.File, error) {
	return lock(ctx, filepath.Join(s.dir, "delivery.lock"), patience)
}

// check fails if the spool can't be used. It doesn't wait for the lock.
func (s *spool) check() error {
	file, err := lock(context.Background(), s.path(), 0)
	if errors.Is(err, filelock.ErrHeld) {
		_, err = s.look(position{})
		return err
	} else if err != nil {
		return err
	}
	f, err := load(file)
	if err == nil {
		err = f.save()
	}
	return errors.Join(err, file.Close())
}

// with calls do on the locked file, or returns filelock.ErrHeld.
func (s *spool) with(ctx context.Context, do func(*spoolFile) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := lock(ctx, s.path(), patienceFor(s.stalled))
	if ctx.Err() == nil { // a wait that was cut short says nothing of the holder
		s.stalled = errors.Is(err, filelock.ErrHeld)
	}
	if err != nil {
		return err
	}
	f, err := load(file)
	if err == nil {
		err = do(f)
	}
	return errors.Join(err, file.Close())
}

// add queues lines, all or none, or counts them as dropped. A correction to a queued record may pass the limit.
func (s *spool) add(ctx context.Context, correction bool, lines ...[]byte) error {
	var data []byte
	for _, line := range lines {
		data = append(data, line...)
	}
	return s.with(ctx, func(f *spoolFile) error {
		err := errFull
		if correction || f.size+int64(len(data)) <= s.limit {
			if err = f.noteDropped(); err == nil {
				err = f.write(data)
			}
		}
		if err == nil {
			return nil
		}
		f.countDropped(len(lines))
		return errors.Join(err, f.save())
	})
}

// peek returns the oldest line, or nil if there is none.
func (s *spool) peek(ctx context.Context) (line []byte, err error) {
	err = s.with(ctx, func(f *spoolFile) (err error) {
		if f.Next == f.size {
			if err := f.noteDropped(); err != nil || f.Next == f.size {
				return err
			}
		}
		line, err = f.undelivered().ReadBytes('\n')
		return err
	})
	return line, err
}

// advance removes the line that peek returned, and counts the records lost with it.
func (s *spool) advance(ctx context.Context, line []byte, lost int) error {
	return s.with(ctx, func(f *spoolFile) error {
		f.countDropped(lost)
		f.Next += int64(len(line))
		if err := f.save(); err != nil || f.Next < f.size {
			return err
		}
		// A crash from here on leaves Next past the end, which load mends.
		if err := f.file.Truncate(headerSize); err != nil {
			return err
		}
		f.Next = headerSize
		return f.save()
	})
}
