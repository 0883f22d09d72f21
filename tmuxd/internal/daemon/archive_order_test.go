package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
)

func TestRecordsThatWereReadGoFirst(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	var paths []string
	for age := range maxArchived {
		paths = append(paths, writeRecord(t, dir, fmt.Sprint(age), now.Add(-time.Duration(age)*time.Minute)))
	}
	testenv.Write(t, paths[1], strings.Replace(testenv.Read(t, paths[1]), `,"unread":"missed"`, "", 1))
	a := openArchive(dir, now)
	termtest.Term{Handle: termtest.Must(a.get("2"))(t), T: t}.Unread().Prints("missed")
	remains := termtest.Must(a.read("0"))(t).Remains
	for _, id := range []string{"a", "b"} {
		remains.Info.ID = id
		if err := a.save(remains, "", now); err != nil {
			t.Fatal(err)
		}
	}
	a.expire(now, nil)
	if exists(paths[1]) || exists(paths[2]) || len(termtest.Must(os.ReadDir(filepath.Dir(paths[0])))(t)) != maxArchived {
		t.Error("the two that were read are not the two that went")
	}
}
