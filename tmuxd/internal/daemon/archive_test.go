package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/tmuxd/internal/serve"
)

// writeRecord writes a file as the first release did.
func writeRecord(t *testing.T, dir, id string, savedAt time.Time) string {
	return testenv.Write(t, filepath.Join(dir, id+".json"), `{"format":1,"saved_at":"`+savedAt.Format(time.RFC3339)+
		`","info":{"session_id":"`+id+`","rows":2,"cols":9,"exit_code":3},"screen":["\u001b[31mred"],"read":"seen\n","unread":"missed"}`)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestFormatOneOpensUntilItExpires(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	writeRecord(t, dir, "new", now.Add(-keepFor+time.Hour))
	old := writeRecord(t, dir, "old", now.Add(-keepFor-time.Hour))
	future := testenv.Write(t, filepath.Join(dir, "future.json"), `{"format":2}`)
	a := openArchive(dir, now)
	if exists(old) || !exists(future) || len(a.list()) != 1 {
		t.Fatalf("the archive lists %v", a.list())
	}
	s := termtest.Term{Handle: termtest.Must(a.get("new"))(t), T: t}
	s.Unread().Prints("missed").Exits(3)
	s.Shows("^red$")
}

func TestExpiredSessionCannotBeAttachedBetweenSweeps(t *testing.T) {
	dir, savedAt := t.TempDir(), time.Now().Add(-keepFor-time.Minute)
	writeRecord(t, dir, "old", savedAt)
	a := openArchive(dir, savedAt)
	termtest.Must(a.get("old"))(t)
	d := &daemon{live: serve.ManagerHost{Manager: termtest.Manager(t)}, archive: a, reaper: newReaper(a, time.Hour, nil)}
	_, err := d.Get("old")
	termtest.Refused(t, fault.SessionNotFound, err)
}

func TestOnlyTheNewestRecordsAreKept(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	var paths []string
	for age := range maxArchived + 3 {
		paths = append(paths, writeRecord(t, dir, fmt.Sprint(age), now.Add(-time.Duration(age)*time.Minute)))
	}
	if n := len(openArchive(dir, now).list()); n != maxArchived || !exists(paths[maxArchived-1]) || exists(paths[maxArchived]) {
		t.Errorf("%d are kept, or the wrong ones", n)
	}
}
