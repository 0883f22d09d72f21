package collector

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"pty-mcp/internal/sys/filelock"
)

// rememberedIDs is how many later records may come between a record and a repeat that is still dropped.
const rememberedIDs = 1 << 18

// logFile is what appending needs of a file.
type logFile interface {
	io.WriteCloser
	Sync() error
	Truncate(size int64) error
}

// store is the only writer of a log.
type store struct {
	mu   sync.Mutex
	file logFile
	size int64 // of the sound lines
	torn bool  // something may follow them
	last link
	seen *recent[struct{}]
}

func openStore(path string) (*store, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	s := &store{file: file, seen: newRecent[struct{}](rememberedIDs)}
	if err := s.resume(file); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// A new log's name must survive a power cut too. Not every file system can sync a folder.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
	return s, nil
}

// resume locks the log and takes up its chain.
func (s *store) resume(file *os.File) error {
	if info, err := file.Stat(); err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return errors.New("the log must be a regular file")
	}
	if err := filelock.Try(file); errors.Is(err, filelock.ErrHeld) {
		return errors.New("another collector is writing this log")
	} else if err != nil {
		return err
	}
	last, tail, err := walk(file, func(line []byte) {
		s.size += int64(len(line))
		var f fields
		if json.Unmarshal(line, &f) == nil && bytes.HasPrefix(f["record_id"], []byte(`"`)) {
			s.seen.put(f.text("record_id"), struct{}{})
		}
	})
	if err != nil {
		return fmt.Errorf("%w; keep this file as evidence and start a new log", err)
	}
	s.last = last
	// A torn line was never acknowledged, so its sender still has it. A power cut can leave NULs in its place.
	tail, _, _ = bytes.Cut(tail, []byte{0})
	if !bytes.HasPrefix([]byte(lineStart), tail[:min(len(tail), len(lineStart))]) {
		return fmt.Errorf("line %d was not written by a collector", last.seq+1)
	}
	if err := file.Chmod(0o600); err != nil {
		return err
	}
	if err := s.cutBack(); err != nil {
		return err
	}
	// A repeat of the last line will be acknowledged, and the collector before may have died without syncing it.
	return file.Sync()
}

// add returns once the record is on disk, whether from now or from before.
func (s *store) add(r record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, repeat := s.seen.get(r.id); repeat {
		return nil
	}
	if s.torn {
		if err := s.cutBack(); err != nil {
			return err
		}
	}
	line, next := r.seal(s.last, time.Now())
	_, err := s.file.Write(line)
	if err == nil {
		err = s.file.Sync()
	}
	if err != nil {
		return errors.Join(err, s.cutBack())
	}
	s.size += int64(len(line))
	s.last = next
	s.seen.put(r.id, struct{}{})
	return nil
}

func (s *store) cutBack() error {
	err := s.file.Truncate(s.size)
	s.torn = err != nil
	return err
}

func (s *store) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.file.Close()
}
