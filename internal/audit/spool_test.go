package audit

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

// FuzzSpool starts from any file. Unless its format is refused, a record that is added comes out once, whole and last.
func FuzzSpool(f *testing.F) {
	f.Add(`{"version":1,"next":128}`, "{\"a\":1}\n{\"torn")
	f.Add(`{"version":1,"next":130,"dropped":3,"drop_id":"A"}`, "1\n2\n")
	f.Add(`{"version":1,"next":999}`, "")
	f.Add(`{"version":1,"next":128,"dropped":-2}`, "1\n")
	f.Add(`{"version":1,"next":128,"drop_id":"`+strings.Repeat("\xbc", 30)+`"}`, "1\n")
	f.Add(`{"version":1,"next":128,"drop_id":"é"}`, "")
	f.Add(`{"version":2}`, "1\n")
	f.Add(`{"vers`, "\x00\x00")
	s := &spool{dir: f.TempDir(), limit: spoolLimit}
	f.Fuzz(func(t *testing.T, first, records string) {
		content := fmt.Sprintf("%-*s\n%s", headerSize-1, first, records)
		testenv.Write(t, s.path(), content)
		record := encode(newStamp())
		if err := s.add(t.Context(), false, record); err != nil {
			if testenv.Read(t, s.path()) != content {
				t.Fatalf("the spool was changed, though %v", err)
			}
			return
		}
		waiting, err := s.count()
		for ; waiting > 0 && err == nil; waiting-- {
			var line []byte
			if line, err = s.peek(t.Context()); bytes.Equal(line, record) != (waiting == 1) {
				t.Fatalf("got %q with %d waiting: %v", line, waiting, err)
			}
			err = s.advance(t.Context(), line, 0)
		}
		if left := testenv.Read(t, s.path()); err != nil || len(left) != headerSize {
			t.Fatalf("%q is left: %v", left, err)
		}
	})
}
