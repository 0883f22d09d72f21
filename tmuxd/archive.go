package tmuxd

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"pty-mcp/internal/sys/atomicfile"
	"pty-mcp/sessions"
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

// archive keeps what is left of sessions. A live one has a record too, in case the daemon is killed.
type archive struct {
	dir string // empty if there is nowhere to save

	mu       sync.Mutex
	index    map[string]record // without the text
	restored map[string]*sessions.Session
}

func openArchive(dir string) *archive {
	a := &archive{dir: dir, index: map[string]record{}, restored: map[string]*sessions.Session{}}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			if r, err := a.read(id); err != nil {
				slog.Warn("a saved session is left as it is", "error", err)
			} else {
				a.index[id] = record{SavedAt: r.SavedAt, Remains: sessions.Remains{Info: r.Info}}
			}
		}
	}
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
func (a *archive) save(remains sessions.Remains, reason string) error {
	info := &remains.Info
	if info.IsAlive {
		info.Warning = reason
	}
	info.Status = sessions.Status{State: sessions.Exited}
	r := record{archiveFormat, time.Now(), remains}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.dir == "" {
		return fmt.Errorf("there is no state folder")
	}
	if err := os.MkdirAll(a.dir, 0o700); err != nil {
		return err
	}
	if err := atomicfile.Replace(a.path(info.ID), encode(r)); err != nil {
		return err
	}
	a.index[info.ID] = record{SavedAt: r.SavedAt, Remains: sessions.Remains{Info: *info}}
	return nil
}

func (a *archive) remove(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, ok := a.index[id]; ok {
		_ = os.Remove(a.path(id)) // if it stays, it expires
	}
	delete(a.index, id)
	delete(a.restored, id)
}

// get restores a session by its id, or the latest with a name. It returns nil if there is none.
func (a *archive) get(idOrName string) (*sessions.Session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	found, ok := a.index[idOrName]
	for _, r := range a.index {
		if !ok && idOrName != "" && r.Info.Name == idOrName && r.SavedAt.After(found.SavedAt) {
			found = r
		}
	}
	id := found.Info.ID
	if id == "" || a.restored[id] != nil {
		return a.restored[id], nil
	}
	r, err := a.read(id)
	if err != nil {
		return nil, err
	}
	if len(a.restored) >= maxRestored {
		clear(a.restored)
	}
	a.restored[id] = sessions.Restore(r.Remains, func() { a.remove(id) })
	return a.restored[id], nil
}

// list returns the saved sessions that aren't live, after removing those that have expired.
func (a *archive) list(live map[string]bool) []sessions.Info {
	a.mu.Lock()
	var infos []sessions.Info
	var expired []string
	var oldest record
	for id, r := range a.index {
		switch {
		case live[id]:
		case time.Since(r.SavedAt) > keepFor:
			expired = append(expired, id)
		default:
			if infos = append(infos, r.Info); oldest.SavedAt.IsZero() || r.SavedAt.Before(oldest.SavedAt) {
				oldest = r
			}
		}
	}
	a.mu.Unlock()
	if len(infos) > maxArchived {
		expired = append(expired, oldest.Info.ID)
	}
	for _, id := range expired {
		a.remove(id)
	}
	return infos
}
