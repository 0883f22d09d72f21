package collector

import (
	"bytes"
	"strings"
	"testing"
	"time"
	"unicode"
)

// FuzzLog replaces part of a sound log. Only a log that lacks whole lines at its end may still verify, and what
// is shown of it can't drive the terminal or pass for another record.
func FuzzLog(f *testing.F) {
	f.Add(uint16(0), uint16(0), "")
	f.Add(uint16(40), uint16(300), "\n")
	f.Add(uint16(9999), uint16(0), `{"cmd":"a\n#9 \u001b[2J","ts":"\n","cmd_id":7}`+"\n"+`{"output_snippet":"\r#1","cmd_id":7,"\n":1}`)
	var sound []byte
	last := origin()
	for _, body := range []string{`{"cmd_id":"c","cmd":"ls","session_id":"s"}`, `{"cmd_id":"c","output_snippet":"a\nb"}`, `{"event":"records_dropped"}`} {
		r, _ := parseRecord([]byte(body))
		var line []byte
		line, last = r.seal(last, time.Unix(0, 0))
		sound = append(sound, line...)
	}
	f.Fuzz(func(t *testing.T, at, length uint16, put string) {
		from, to := min(int(at), len(sound)), min(int(at)+int(length), len(sound))
		log := string(sound[:from]) + put + string(sound[to:])
		whole := bytes.HasPrefix(sound, []byte(log)) && (log == "" || strings.HasSuffix(log, "\n"))
		if n, _, err := Verify(strings.NewReader(log)); whole != (err == nil) || whole && n != strings.Count(log, "\n") {
			t.Fatalf("%d lines, %v: %q", n, err, log)
		}
		var shown strings.Builder
		_ = Show(&shown, strings.NewReader(log), "") // it goes on past what it can't read
		headings := 0
		for line := range strings.Lines(shown.String()) {
			if !strings.HasPrefix(line, "  ") {
				headings++
			}
			if strings.ContainsFunc(strings.TrimSuffix(line, "\n"), unicode.IsControl) || headings > strings.Count(log, "\n")+1 {
				t.Fatalf("%q is shown as %q", log, shown.String())
			}
		}
	})
}
