package stream

import (
	"fmt"
	"slices"
	"strings"

	"pty-mcp/sessions/internal/stream/tape"
	"pty-mcp/vt"
)

// Saved is what is kept of a stream that has ended.
type Saved struct {
	// History and Screen are rows with SGR sequences.
	History, Screen      []string
	CursorRow, CursorCol int
	// Read and Unread are the text before and after the unread position. End is the offset after them.
	Read, Unread string
	End          int64
	Exit         Exit
}

// Restore returns a stream that shows what was saved, and the offset at which the unread text starts.
func Restore(c Config, saved Saved) (s *Stream, unread int64) {
	s = New(c)
	s.Finish(saved.Exit)

	// The screen and the transcript are saved apart, so each is rebuilt on an emulator of its own.
	s.term = vt.New(vt.Config{Rows: c.Rows, Cols: c.Cols})
	lines := slices.Concat(saved.History, saved.Screen, make([]string, max(0, c.Rows-len(saved.Screen))))
	s.term.Write([]byte(strings.Join(lines, "\r\n")))
	s.term.Write(fmt.Appendf(nil, "\x1b[%d;%dH", saved.CursorRow+1, saved.CursorCol+1))

	// The text ends where the raw stream did. It is shorter, so an old cursor yields too much rather than too little.
	base := max(0, saved.End-int64(len(saved.Read)+len(saved.Unread)))
	text := vt.New(vt.Config{Rows: c.Rows, Cols: c.Cols, Newline: vt.NewlineLF, Offset: base})
	s.tape = tape.New(c.RingSize, text)
	for _, part := range []string{saved.Read, saved.Unread} {
		data := []byte(part[:min(len(part), c.RingSize/2)])
		text.Write(data)
		s.tape.Append(data, text)
	}
	return s, min(base+int64(len(saved.Read)), s.End())
}
