package audit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"pty-mcp/internal/sys/dirs"
)

const (
	spoolLimit = 64 << 20
	// spoolPatience is only used up when a process was suspended while it held the spool.
	spoolPatience = 2 * time.Second
)

var errFull = errors.New("the spool is full")

// spool is the queue on disk that all processes with the same collector share.
type spool struct {
	dir   string
	limit int64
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
func (s *spool) turn(ctx context.Context) (*os.File, error) {
	return lock(ctx, filepath.Join(s.dir, "delivery.lock"))
}

func (s *spool) with(ctx context.Context, do func(*spoolFile) error) error {
	ctx, cancel := context.WithTimeout(ctx, spoolPatience)
	defer cancel()
	file, err := lock(ctx, s.path())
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

// Backlog returns how many records wait for the collector.
func Backlog(settings Settings) (records int, err error) {
	endpoint, err := endpointOf(settings.URL)
	if err != nil {
		return 0, err
	}
	s, err := openSpool(endpoint)
	if err != nil {
		return 0, err
	}
	err = s.with(context.Background(), func(f *spoolFile) error {
		records = min(f.Dropped, 1) // the notice that is owed
		for lines := f.undelivered(); ; records++ {
			if _, err := lines.ReadBytes('\n'); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	})
	return records, err
}
