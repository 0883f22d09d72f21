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
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/serve"
	"pty-mcp/vt"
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

// FuzzSavedSession reads any record. One that is taken gives an ended session, whose every reading works and ends.
func FuzzSavedSession(f *testing.F) {
	f.Add(`"rows":2,"cols":9,"cursor":40`, `"history":["\u001b[1mold"],"screen":["$ a","b"],"cursor_row":1,"read":"$ a\n","unread":"b"`)
	f.Add(`"rows":-1,"cols":99999,"cursor":-5,"is_alive":true`, `"cursor_col":-3,"unread":"\u001b[6n\u001b]133;A"`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, info, rest string) {
		testenv.Write(t, filepath.Join(dir, "s.json"), `{"format":1,"saved_at":"2001-01-01T00:00:00Z","info":{"id":"s",`+info+"},"+rest+"}")
		s, err := openArchive(dir, time.Time{}).get("s")
		if s == nil || err != nil {
			return
		}
		const budget = 1000
		read := termtest.Must(s.Read(t.Context(), sessions.Wait{MaxBytes: budget}))(t)
		view := termtest.Must(s.Screen(t.Context(), sessions.ScreenRequest{Scrollback: 10}))(t)
		if read.IsAlive || read.State != sessions.Exited || len(read.Output) > 2*budget || view.Rows > vt.MaxRows || view.Cols > vt.MaxCols {
			t.Fatalf("got %+v, in a window of %d by %d", read, view.Rows, view.Cols)
		}
		for page := (sessions.Page{HasMore: true}); page.HasMore; {
			since := page.Cursor
			if page = termtest.Must(s.Page(t.Context(), sessions.PageRequest{Since: since, MaxBytes: budget}))(t); page.HasMore && page.Cursor <= since {
				t.Fatalf("paging from %d gave %+v", since, page)
			}
		}
	})
}
