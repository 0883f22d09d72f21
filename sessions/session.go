package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/reader"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/wait"
	"pty-mcp/vt"
)

const (
	defaultTimeout  = 5 * time.Second
	maxPendingInput = 1000
)

// Session is one terminal. It checks each request, hands it to the parts that own the state, and makes the result.
//
// One goroutine, the pump, reads the transport and ends with it. Every call runs in its caller's goroutine.
type Session struct {
	id, name string
	created  time.Time
	// forget takes the session out of its manager.
	forget func()
	// restored is set for the remains of a session, whose every answer says why it ended.
	restored bool

	life    context.Context // ends when the program does, or at Close
	endLife context.CancelFunc
	done    chan struct{} // closed when the program has ended and its output has been read
	workers sync.WaitGroup
	link    *link.Link
	pump    *pump

	// monitor guards all that follows.
	monitor  *monitor.Monitor
	stream   *stream.Stream
	keyboard *keyboard.Keyboard
	reader   *reader.Reader
	waiter   *wait.Waiter
	audience audience
	lastUsed time.Time
	// line holds a console's settings as they are now. It is zero for any other session.
	line SerialOptions
	// toldEnd is set once the reason for the program's end has become a warning.
	toldEnd bool
	// shownAtOpening is the end of the output if the opening's answer had it all, although that leaves it unread.
	shownAtOpening int64
	// textAfter is an offset after which an exited session is known to have text, or nil. It saves replaying that again.
	textAfter *int64
}

// locked runs part of a call with the monitor locked. A panic in it fails the call, and nothing else.
func (s *Session) locked(do func() error) error {
	s.monitor.Lock()
	defer s.monitor.Unlock()
	err := fault.Guard("session "+s.id, do)
	if errors.Is(err, keyboard.ErrClosed) {
		return s.closedError()
	}
	return err
}

// use is locked for a call that counts as using the session. A failure after ctx has ended is put down to that.
func (s *Session) use(ctx context.Context, do func() error) error {
	err := s.locked(func() error {
		s.lastUsed = time.Now()
		return do()
	})
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

// answer is use for a call whose result takes something from the reader. That is put back if the call fails, or
// if whoever holds the call's receipts can't deliver the result.
func answer[R any](ctx context.Context, s *Session, build func(*reader.Receipt) (R, error)) (R, error) {
	var result R
	err := s.use(ctx, func() (err error) {
		taken, kept := s.reader.Begin(), false
		defer func() {
			if !kept && !taken.Empty() {
				taken.Undo()
			}
		}()
		if result, err = build(taken); err != nil || taken.Empty() {
			return err
		}
		if kept = ctx.Err() == nil && s.keep(receipt.From(ctx), taken); !kept {
			return context.Canceled
		}
		return nil
	})
	if err != nil {
		return *new(R), err
	}
	return result, nil
}

// keep gives a receipt to its holder, or commits it if there is none. It reports false if the holder has given up.
func (s *Session) keep(holder *receipt.Holder, taken *reader.Receipt) bool {
	if holder == nil {
		taken.Commit()
		return true
	}
	underLock := func(do func()) func() {
		return func() {
			s.monitor.Lock()
			defer s.monitor.Unlock()
			do()
		}
	}
	undo := func() {
		taken.Undo()
		s.monitor.Signal(monitor.Output) // what it told is news again
	}
	return holder.Add(receipt.Receipt{Commit: underLock(taken.Commit), Undo: underLock(undo)})
}

// warn adds the warnings that the next answer must tell.
func (s *Session) warn(notes *Notes, taken *reader.Receipt) {
	s.reader.Warn(s.pump.files.Warning())
	s.reader.Warn(s.stream.EncodingAdvice())
	s.reader.Warn(s.stream.SizeAdvice())
	reason := s.stream.Exit().Reason
	if reason != "" && !s.toldEnd && !s.restored {
		s.toldEnd = true
		s.reader.Warn(reason)
	}
	for _, text := range taken.TakeWarnings() {
		notes.Warn(text)
	}
	if s.restored {
		notes.Warn(reason)
	}
}

func deadlineAfter(timeout, otherwise time.Duration) time.Time {
	if timeout <= 0 {
		timeout = otherwise
	}
	return time.Now().Add(min(timeout, MaxTimeout))
}

// ID returns the session's id.
func (s *Session) ID() string { return s.id }

// Done is closed when the program has ended and all its output has been read.
func (s *Session) Done() <-chan struct{} { return s.done }

// Alive reports whether the program is still running and the session open.
func (s *Session) Alive() bool { return s.life.Err() == nil }

// Closed reports whether Close has been called.
func (s *Session) Closed() bool {
	s.monitor.Lock()
	defer s.monitor.Unlock()
	return s.keyboard.Closed()
}

// Info implements Handle. It never fails.
func (s *Session) Info(context.Context) (Info, error) {
	s.monitor.Lock()
	defer s.monitor.Unlock()
	return s.awaitInfo(), nil
}

// Report implements Reporter.
func (s *Session) Report(ctx context.Context) (Info, error) {
	if info, _ := s.Info(ctx); !info.Reconnected { // asking is no use of the session, so it leaves last_used alone
		return info, nil
	}
	return answer(ctx, s, func(taken *reader.Receipt) (Info, error) {
		info := s.awaitInfo()
		taken.TakeReconnected(time.Now())
		return info, nil
	})
}

func (s *Session) pendingInput(at stream.Situation) string {
	before, after := s.keyboard.Pending(at)
	return runes.Last(before+after, maxPendingInput)
}

// awaitInfo describes the session even if its state can't be told, so that a list of many survives a bug in one.
func (s *Session) awaitInfo() Info {
	var at stream.Situation
	var pending string
	var unread int64
	at.State = Unknown
	failure := fault.Guard("telling the state", func() error {
		at = s.waiter.AwaitLook()
		pending, unread = s.pendingInput(at), s.unreadBytes(at)
		return nil
	})
	traits := s.link.Traits()
	rows, cols := s.stream.Size()
	info := Info{
		ID: s.id, Name: s.name, Type: traits.Type, Target: traits.Target, Command: traits.Command, Status: statusOf(at),
		Cursor: s.stream.End(), Rows: rows, Cols: cols, CreatedAt: stamp(s.created), LastUsed: stamp(s.lastUsed),
		ExitCode: s.stream.ExitCodeSince(0, at), Cwd: s.stream.Cwd(at), Where: s.stream.Where(), Foreground: at.Facts.Foreground,
		SecretHalfTyped: s.keyboard.PasswordHalfTyped(at), Viewers: s.audience.viewers, HumanInControl: s.keyboard.PersonInControl(),
		Disconnected: s.link.Disconnected(), Reconnected: s.reader.Reconnected(), PendingInput: pending, UnreadBytes: unread,
	}
	if failure != nil {
		info.Warn(failure.Error())
	}
	info.Warn(s.stream.Exit().Reason)
	return info
}

func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

// Resize implements Handle.
func (s *Session) Resize(ctx context.Context, rows, cols int) error {
	if err := checkSize(rows, cols); err != nil {
		return err
	}
	// The program's redraw must not reach the emulator before the new size does.
	s.pump.feeding.Lock()
	defer s.pump.feeding.Unlock()
	return s.use(ctx, func() (err error) {
		if err := s.keyboard.MayType(keyboard.Agent); err != nil {
			return err
		}
		s.monitor.Unlocked(func() {
			if err = s.link.Resize(rows, cols); err == nil {
				s.pump.files.Resize(rows, cols)
			}
		})
		if err != nil {
			return fault.Passing(fault.WriteFailed, "resize: %v; try again", err)
		}
		s.stream.Resize(rows, cols)
		s.monitor.Signal(monitor.Output)
		return nil
	})
}

func checkSize(rows, cols int) error {
	if rows < 1 || rows > vt.MaxRows || cols < 1 || cols > vt.MaxCols {
		return fault.New(fault.InvalidParams, "rows must be 1 to %d and cols 1 to %d, not %d and %d", vt.MaxRows, vt.MaxCols, rows, cols)
	}
	return nil
}

// Close implements Handle.
func (s *Session) Close(context.Context) error {
	s.monitor.Lock()
	s.keyboard.Close()
	s.monitor.Unlock()
	s.endLife()
	s.link.Close()
	s.workers.Wait()
	s.forget()
	return nil
}

func (s *Session) closedError() error {
	how := "has ended"
	switch exit := s.stream.Exit(); {
	case s.keyboard.Closed():
		return fault.New(fault.SessionClosed, "session %s was closed; create a new one", s.id)
	case exit.Code != nil:
		how = fmt.Sprintf("has exited with code %d", *exit.Code)
	case exit.Reason != "":
		how = "has ended: " + exit.Reason
	}
	return fault.New(fault.SessionClosed, "session %s %s; its output and screen can still be read, then close it and create a new one", s.id, how)
}
