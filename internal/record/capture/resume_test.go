package capture

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/internal/testkit/testenv"
)

const (
	header = `{"version":2,"width":80,"height":24,"timestamp":946684800,"env":{"TERM":"xterm-256color"}}` + "\n"
	events = header + `[1.5,"o","a"]` + "\n" + `[7.25,"o","\"r\""]` + "\n"
	// resumed is what record adds to events, and fresh what it writes to a new file.
	resumed = `[8.250001,"o","new"]` + "\n"
	fresh   = header + `[1.000000,"o","new"]` + "\n"
)

// record writes some output to an 80 by 24 recording, a second after opening it.
func record(path string, resume bool) (warning string) {
	f := Open(Options{RecordFile: path, Rows: 24, Cols: 80, Resume: resume})
	time.Sleep(time.Second)
	f.Write([]byte("new"))
	f.Close()
	return f.Warning()
}

func TestResuming(t *testing.T) {
	const resize, foreign = `[7.25, "r", "100x30"]` + "\n", ""
	for name, c := range map[string]struct{ before, after string }{
		"a whole recording":      {events, events + resumed},
		"another size":           {events + resize, events + resize + `[7.250001,"r","80x24"]` + "\n" + resumed},
		"a cut-off event":        {events + `[9.5,"o","cut]`, events + resumed},
		"a missing line break":   {strings.TrimSuffix(events, "\n"), events + resumed},
		"an empty file":          {"", fresh},
		"a cut-off header":       {header[:30], fresh},
		"some notes":             {"notes", foreign},
		"another version":        {`{"version":3,"term":{"cols":80,"rows":24}}` + "\n", foreign},
		"text after a recording": {events + "notes\n", foreign},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				path := testenv.Write(t, filepath.Join(t.TempDir(), "cast"), c.before)
				warning, want := record(path, true), c.after
				if c.after == foreign {
					want = c.before
				}
				if got := testenv.Read(t, path); got != want || strings.Contains(warning, "left as it is") != (c.after == foreign) {
					t.Errorf("it warns %q, and the file holds\n%s", warning, got)
				}
			})
		})
	}
}

func TestNewRecordingReplacesTheFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := testenv.Write(t, filepath.Join(t.TempDir(), "cast"), events)
		if warning := record(path, false); warning != "" || testenv.Read(t, path) != fresh {
			t.Errorf("it warns %q, and the file holds\n%s", warning, testenv.Read(t, path))
		}
	})
}

func TestRecordingInUseIsNotResumed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "cast")
		defer Open(Options{RecordFile: path, Rows: 24, Cols: 80}).Close()
		if warning := record(path, true); !strings.Contains(warning, "another session") || testenv.Read(t, path) != header {
			t.Errorf("it warns %q, and the file holds\n%s", warning, testenv.Read(t, path))
		}
	})
}

// FuzzResume continues any file. It is either refused and left alone, or keeps its whole lines and can be continued again.
func FuzzResume(f *testing.F) {
	const header = headerStart + `80,"height":24}`
	for _, seed := range []string{"", "notes\n", header, header[:25], header + "\n[1.5,\"r\",\"9x9\"]\n\n[2,\"o\",\"cut"} {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "cast")
	f.Fuzz(func(t *testing.T, content string) {
		synctest.Test(t, func(t *testing.T) {
			warning := record(testenv.Write(t, path, content), true)
			after := testenv.Read(t, path)
			if warning != "" {
				if after != content {
					t.Fatalf("%q became %q, though %s", content, after, warning)
				}
				return
			}
			if !strings.HasPrefix(after, content[:strings.LastIndex(content, "\n")+1]) || !strings.HasSuffix(after, "]\n") {
				t.Fatalf("%q became %q", content, after)
			}
			// A clock that starts at the limit passes it.
			if end, _ := findEnd(strings.NewReader(content)); end.at.Seconds() < maxSeconds/2 && record(path, true) != "" {
				t.Fatalf("%q can't be continued", after)
			}
		})
	})
}
