package sessions

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/stream/tape"
	"pty-mcp/vt"
)

// What is kept of a session that has ended.
const (
	savedHistory = 1000
	savedText    = 256 << 10
)

// Attach answers a caller who comes back to a session, as opening one would. It leaves the output unread.
func (s *Session) Attach(ctx context.Context, o Options) (Opened, error) {
	s.mu.Lock()
	rows, cols := s.term.Size()
	ended := s.ended
	s.mu.Unlock()
	if o.Rows == 0 {
		o.Rows = rows
	}
	if o.Cols == 0 {
		o.Cols = cols
	}
	if (o.Rows != rows || o.Cols != cols) && !ended {
		if err := s.Resize(ctx, o.Rows, o.Cols); err != nil {
			return Opened{}, err
		}
	}
	s.begin()
	defer s.mu.Unlock()
	return s.opened(s.standing(), o.Client), nil
}

// take moves the unread position forward.
func (s *Session) take(to int64) Taken {
	taken := Taken{s.unread, true}
	s.unread = max(s.unread, to)
	return taken
}

// Rewind makes output unread again, after an answer that never reached its caller.
func (s *Session) Rewind(position int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread = min(s.unread, position)
	for i := range s.screens.given {
		s.screens.given[i].client = ""
	}
}

// Idle reports whether the program that we started is at its prompt with no job, and when it last did anything.
func (s *Session) Idle() (idle bool, since time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.look(s.probe())
	since = later(s.lastOutput, s.lastUsed)
	if r.State != AtPrompt || r.Continuation || !r.facts.LeaderInFront || relays[r.facts.Foreground] || r.facts.Busy() && !r.own {
		return false, since
	}
	exist, known := s.prober.Jobs()
	if r.own && s.shell.jobs && (!known || s.prober.HasChildren()) {
		return false, since
	}
	return !exist && (known || r.own || !s.mayHaveJobs), since
}

// Remains is what stays readable of a session after its program has ended.
type Remains struct {
	Info Info `json:"info"`
	// History and Screen are rows with SGR sequences.
	History   []string `json:"history,omitempty"`
	Screen    []string `json:"screen,omitempty"`
	CursorRow int      `json:"cursor_row,omitempty"`
	CursorCol int      `json:"cursor_col,omitempty"`
	// Read is the end of the transcript that had been returned, and Unread the output that had not.
	Read   string `json:"read,omitempty"`
	Unread string `json:"unread,omitempty"`
}

// Remains captures the session as it stands.
func (s *Session) Remains(ctx context.Context) Remains {
	info, _ := s.Info(ctx) // a near session always answers
	s.mu.Lock()
	defer s.mu.Unlock()
	screen := s.term.Screen()
	r := Remains{Info: info, CursorRow: screen.CursorRow, CursorCol: screen.CursorCol, Screen: strings.Split(screen.ANSI(), "\n")}
	for _, line := range s.term.History(savedHistory) {
		r.History = append(r.History, line.ANSI())
	}
	r.Read, _ = s.tape.Rear(min(s.unread, s.tape.Start()), s.unread, savedText/4, s.transcript(savedText))
	r.Unread, _ = s.excerpt(s.unread, s.tape.End(), savedText, closingPrompt{})
	return r
}

// Restore returns an exited session that shows the remains. It has no goroutine, and belongs to no manager.
func Restore(r Remains, forget func()) *Session {
	info := r.Info
	rows, cols := min(max(info.Rows, 1), vt.MaxRows), min(max(info.Cols, 1), vt.MaxCols)
	s := newSession(identity{info.ID, info.Name, info.Type, info.Target, info.Command, info.CreatedAt}, goneLink{}, forget)
	s.endLife()
	close(s.done)
	s.ended, s.exitCode, s.endReason, s.lastUsed = true, info.ExitCode, info.Warning, info.LastUsed

	// The screen and the transcript are saved apart, so each is rebuilt on an emulator of its own.
	s.term = vt.New(vt.Config{Rows: rows, Cols: cols})
	lines := slices.Concat(r.History, r.Screen, make([]string, max(0, rows-len(r.Screen))))
	s.term.Write([]byte(strings.Join(lines, "\r\n")))
	s.term.Write(fmt.Appendf(nil, "\x1b[%d;%dH", r.CursorRow+1, r.CursorCol+1))

	// The text ends where the raw stream did. It is shorter, so an old cursor yields too much rather than too little.
	base := max(0, info.Cursor-int64(len(r.Read)+len(r.Unread)))
	text := vt.New(vt.Config{Rows: rows, Cols: cols, Newline: vt.NewlineLF, Offset: base})
	s.tape, s.unread = tape.New(defaultRing, text), base+int64(len(r.Read))
	for _, part := range []string{r.Read, r.Unread} {
		data := []byte(part[:min(len(part), defaultRing/2)])
		text.Write(data)
		s.tape.Append(data, text)
	}
	s.unread = min(s.unread, s.tape.End())
	return s
}

// goneLink is the transport of a restored session.
type goneLink struct{}

func (goneLink) Traits() link.Traits                        { return link.Traits{} }
func (goneLink) Read([]byte) (int, error)                   { return 0, io.EOF }
func (goneLink) Write(context.Context, []byte) (int, error) { return 0, io.ErrClosedPipe }
func (goneLink) Resize(int, int) error                      { return io.ErrClosedPipe }
func (goneLink) ExitCode() (int, bool)                      { return 0, false }
func (goneLink) Close()                                     {}
