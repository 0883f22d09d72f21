package sessions

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/record/capture"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/reader"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/vt"
)

// What is kept of a session that has ended.
const (
	savedHistory = 1000
	savedText    = 256 << 10
)

// Attach answers a caller who comes back to a session, as opening one would. It leaves the output unread.
func (s *Session) Attach(ctx context.Context, o Options) (Opened, error) {
	return s.AttachExpecting(ctx, o, SerialOptions{})
}

// AttachExpecting is Attach for a caller who has given a line's settings. It changes none, and warns of those that differ.
func (s *Session) AttachExpecting(ctx context.Context, o Options, line SerialOptions) (Opened, error) {
	mode, err := shell.ParseMode(o.ShellIntegration)
	if err != nil {
		return Opened{}, err
	}
	s.monitor.Lock()
	s.toldEnd = false // this may be another caller
	if mode != "" {
		s.stream.SetShellMode(shellMode(mode, s.link))
	}
	rows, cols := s.stream.Size()
	exited := s.stream.Exited()
	s.monitor.Unlock()
	o.Rows, o.Cols = cmp.Or(o.Rows, rows), cmp.Or(o.Cols, cols)
	var warning string
	if (o.Rows != rows || o.Cols != cols) && !exited {
		if err := s.Resize(ctx, o.Rows, o.Cols); fault.Is(err, fault.HumanInControl) {
			warning = "the size was left as it is: " + err.Error()
		} else if err != nil {
			return Opened{}, err
		}
	}
	return answer(ctx, s, func(taken *reader.Receipt) (Opened, error) {
		s.reader.Warn(warning)
		s.reader.Warn(s.unmetSettings(o.Encoding, line))
		opened, _ := s.opened(s.waiter.AwaitQuickLook(), o, taken)
		return opened, nil
	})
}

// Idle reports whether the program that we started is at its prompt with no job, and when it last did anything.
func (s *Session) Idle() (idle bool, since time.Time) {
	_ = s.locked(func() error { // a session whose state can't be told is not idle
		defer func() {
			if since = s.stream.LastOutput(); s.lastUsed.After(since) {
				since = s.lastUsed
			}
		}()
		idle = s.waiter.AwaitIsIdle()
		return nil
	})
	return idle, since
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
func (s *Session) Remains(context.Context) (r Remains) {
	_ = s.locked(func() error { // what could be captured before a bug is better than nothing
		r.Info = s.awaitInfo()
		unread := s.reader.Unread()
		r.Unread, _ = s.stream.Output(unread, s.stream.End(), savedText, stream.ClosingPrompt{})
		r.Read = s.stream.PageBefore(unread, savedText/4)
		screen := s.stream.Screen()
		r.CursorRow, r.CursorCol, r.Screen = screen.CursorRow, screen.CursorCol, strings.Split(screen.ANSI(), "\n")
		for _, line := range s.stream.History(savedHistory) {
			r.History = append(r.History, line.ANSI())
		}
		return nil
	})
	return r
}

// Restore returns an exited session that shows the remains. It has no goroutine, and belongs to no manager.
func Restore(r Remains, forget func()) *Session {
	info := r.Info
	config := stream.Config{Rows: min(max(info.Rows, 1), vt.MaxRows), Cols: min(max(info.Cols, 1), vt.MaxCols), RingSize: defaultRing, Now: time.Now()}
	output, unread := stream.Restore(config, stream.Saved{
		History: r.History, Screen: r.Screen, CursorRow: r.CursorRow, CursorCol: r.CursorCol,
		Read: r.Read, Unread: r.Unread, End: info.Cursor, Exit: stream.Exit{Code: info.ExitCode, Reason: info.Warning},
	})
	gone := goneTransport{link.Traits{Type: info.Type, Target: info.Target, Command: info.Command}}
	s := &Session{id: info.ID, name: info.Name, created: info.CreatedAt, lastUsed: info.LastUsed, forget: forget, restored: true}
	s.assemble(link.New(gone), output, reader.New(unread, ""), &capture.Files{})
	s.end()
	return s
}

// goneTransport is that of a restored session.
type goneTransport struct{ traits link.Traits }

func (g goneTransport) Traits() link.Traits                      { return g.traits }
func (goneTransport) Read([]byte) (int, error)                   { return 0, io.EOF }
func (goneTransport) Write(context.Context, []byte) (int, error) { return 0, io.ErrClosedPipe }
func (goneTransport) Resize(int, int) error                      { return io.ErrClosedPipe }
func (goneTransport) ExitCode() (int, bool)                      { return 0, false }
func (goneTransport) Close()                                     {}
