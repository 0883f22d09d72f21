package daemon

import (
	"context"
	"sync"
	"time"
)

// killedReason goes in each checkpoint, which is read only if the daemon never writes a final record.
const killedReason = "the daemon was killed; this is the last screen that it had saved"

// saver is the only writer of one live session's record.
type saver struct {
	session session
	archive *archive

	mu      sync.Mutex
	savedAt time.Time
	// frozen is set once the record must not change, although the session is then closed.
	frozen bool
}

// checkpoint saves the session as it stands.
func (s *saver) checkpoint() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.saveLocked(killedReason)
}

// saveFinal saves a session that the daemon is about to close, and freezes the record if it succeeds.
func (s *saver) saveFinal(reason string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.saveLocked(reason)
	s.frozen = s.frozen || err == nil
	return err
}

// saveLocked removes the record instead if a client has closed the session.
func (s *saver) saveLocked(reason string) error {
	if s.frozen || s.session.Closed() {
		s.discardLocked()
		return nil
	}
	remains := s.session.Remains(context.Background())
	if reason == killedReason && remains.Info.IsAlive {
		remains.Info.ExitCode = nil // it is the last command's, and would pass for the program's
	}
	s.savedAt = time.Now()
	return s.archive.save(remains, reason, s.savedAt)
}

// discard removes the record for good, unless it is frozen.
func (s *saver) discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.discardLocked()
}

func (s *saver) discardLocked() {
	if !s.frozen {
		s.archive.remove(s.session.ID())
	}
	s.frozen = true
}

func (s *saver) freeze() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frozen = true
}

func (s *saver) checkpointDue(changedAt, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	age := now.Round(0).Sub(s.savedAt) // by the wall clock, as the archive counts it
	return age > renewEvery || changedAt.After(s.savedAt) && now.Sub(s.savedAt) > checkpointEvery
}
