package daemon

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pty-mcp/internal/sys/atomicfile"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/wire"
)

const (
	archiveFormat = 1
	keepFor       = 7 * 24 * time.Hour
	maxArchived   = 1000
	// maxRestored bounds the saved sessions that are held in memory for reading.
	maxRestored = 16
)

// record is a saved session's file.
type record struct {
	Format  int       `json:"format"`
	SavedAt time.Time `json:"saved_at"`
	sessions.Remains
}

// entry is what the archive remembers of a record without reading it.
type entry struct {
	savedAt time.Time
	info    sessions.Info
	unread  bool
}

// compare puts first the entry that is less of a loss.
func (e entry) compare(other entry) int {
	switch {
	case e.unread == other.unread:
		return e.savedAt.Compare(other.savedAt)
	case e.unread:
		return 1
	}
	return -1
}

// archive keeps what is left of sessions. A live one has a record too, in case the daemon is killed.
type archive struct {
	dir string // empty if there is nowhere to save

	mu       sync.Mutex
	index    map[string]entry
	restored map[string]*sessions.Session
}

// openArchive reads a folder, and removes the records that have expired.
func openArchive(dir string, now time.Time) *archive {
	a := &archive{dir: dir, index: map[string]entry{}, restored: map[string]*sessions.Session{}}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		id, isRecord := strings.CutSuffix(file.Name(), ".json")
		if !isRecord {
			continue
		}
		if r, err := a.read(id); err != nil {
			slog.Warn("a saved session is left as it is", "error", err)
		} else {
			a.index[id] = entry{r.SavedAt, r.Info, r.Unread != ""}
		}
	}
	a.expire(now, nil)
	return a
}

func (a *archive) path(id string) string { return filepath.Join(a.dir, id+".json") }

func (a *archive) read(id string) (r record, err error) {
	data, err := os.ReadFile(a.path(id))
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err == nil && (r.Format != archiveFormat || r.Info.ID != id) {
		err = fmt.Errorf("format %d is not known to this version", r.Format)
	}
	if err != nil {
		return r, fmt.Errorf("read %s: %w", a.path(id), err)
	}
	return r, nil
}

// save records a session as having exited, for the given reason if it hasn't by itself.
func (a *archive) save(remains sessions.Remains, reason string, now time.Time) error {
	if a.dir == "" {
		return errors.New("there is no state folder")
	}
	info := &remains.Info
	if info.IsAlive {
		info.Warning = reason
	}
	info.Status = sessions.Status{State: sessions.Exited}
	now = now.Round(0) // a record also ages while the machine sleeps, which the monotonic clock leaves out
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := os.MkdirAll(a.dir, 0o700); err != nil {
		return err
	}
	if err := atomicfile.Replace(a.path(info.ID), wire.Encode(record{archiveFormat, now, remains})); err != nil {
		return err
	}
	a.index[info.ID] = entry{now, *info, remains.Unread != ""}
	delete(a.restored, info.ID)
	return nil
}

func (a *archive) remove(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.removeLocked(id)
}

func (a *archive) removeLocked(id string) {
	if _, ok := a.index[id]; ok {
		_ = os.Remove(a.path(id)) // if it stays, the next daemon expires it
	}
	delete(a.index, id)
	delete(a.restored, id)
}

// expire removes the records that are too old, and those beyond maxArchived: read ones first, and the oldest first.
// Those of the spared ids don't count.
func (a *archive) expire(now time.Time, spared []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var remaining []string
	for id, e := range a.index {
		switch {
		case slices.Contains(spared, id):
		case now.Sub(e.savedAt) > keepFor:
			a.removeLocked(id)
		default:
			remaining = append(remaining, id)
		}
	}
	if excess := len(remaining) - maxArchived; excess > 0 {
		a.noteReadLocked()
		slices.SortFunc(remaining, func(x, y string) int { return a.index[x].compare(a.index[y]) })
		for _, id := range remaining[:excess] {
			a.removeLocked(id)
		}
	}
}

// noteReadLocked notes which of the restored sessions have been read.
func (a *archive) noteReadLocked() {
	for id, s := range a.restored {
		if e := a.index[id]; e.unread && s.Untold() != sessions.UntoldOutput {
			e.unread = false
			a.index[id] = e
		}
	}
}

// get restores a session by its id, or the latest with a name. It returns nil if there is none.
func (a *archive) get(idOrName string) (*sessions.Session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := a.findLocked(idOrName)
	if id == "" || a.restored[id] != nil {
		return a.restored[id], nil
	}
	r, err := a.read(id)
	if err != nil {
		return nil, err
	}
	if len(a.restored) >= maxRestored {
		a.noteReadLocked()
		clear(a.restored)
	}
	a.restored[id] = sessions.Restore(r.Remains, func() { a.remove(id) })
	return a.restored[id], nil
}

func (a *archive) findLocked(idOrName string) (id string) {
	if _, isID := a.index[idOrName]; isID || idOrName == "" {
		return idOrName
	}
	var latest entry
	for _, e := range a.index {
		if e.info.Name == idOrName && e.savedAt.After(latest.savedAt) {
			latest = e
		}
	}
	return latest.info.ID
}

func (a *archive) list() []sessions.Info {
	a.mu.Lock()
	defer a.mu.Unlock()
	infos := make([]sessions.Info, 0, len(a.index))
	for _, e := range a.index {
		infos = append(infos, e.info)
	}
	return infos
}
