package sessions

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/record/capture"
	"pty-mcp/internal/secret"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/charset"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream/tape"
	"pty-mcp/vt"
)

// readSize is at most half the smallest ring, as the tape requires, even if decoding triples it.
const readSize = 8 << 10

// Session is one terminal: a transport, the emulator that it feeds, and the recent raw stream.
//
// One goroutine, pump, reads the transport and ends with it. Every call runs in its caller's goroutine.
type Session struct {
	identity
	link   link.Transport
	prober link.Kernel // nil unless local
	codec  *charset.Codec
	files  *capture.Files
	enter  string // what the Enter key sends
	// forget takes the session out of its manager.
	forget func()

	life    context.Context // ends when the program does, or at Close
	endLife context.CancelFunc
	done    chan struct{} // closed when the program has ended and its output has been read
	workers sync.WaitGroup
	turn    chan struct{} // held by an input from its first key to its answer
	pen     chan struct{} // held while writing to the transport

	// feeding keeps the masker's timer and the pump from reordering output. It is taken before mu.
	feeding sync.Mutex

	mu          sync.Mutex
	term        *vt.Terminal
	tape        *tape.Tape
	received    int64 // bytes read from the transport
	lastOutput  time.Time
	lastUsed    time.Time
	events      events
	shell       shellMarks
	prompts     classify.Prompts
	script      script
	watchers    map[*watcher]struct{}
	taps        map[*tap]struct{}
	last        *typing // the latest input
	lineTyped   int     // bytes typed since the last Enter
	mayHaveJobs bool    // something typed could have put a job in the background
	unread      int64
	holder      *call // the input that has the turn
	replies     []byte
	replying    bool
	order       order
	secrets     secrets
	inputs      int64 // how many there have been
	people      audience
	screens     screens
	ended       bool
	closed      bool
	exitCode    *int
	endReason   string
}

// identity is what never changes about a session.
type identity struct {
	id, name, kind, target, command string
	created                         time.Time
}

// pump feeds the emulator until the transport ends.
func (s *Session) pump() {
	buffer := make([]byte, readSize)
	var err error
	for err == nil {
		var n int
		if n, err = s.link.Read(buffer); n > 0 {
			if failure := s.feed(s.codec.Decode(buffer[:n]), n, time.Now(), false); failure != nil {
				err = failure
				s.link.Close()
			}
		}
	}
	_ = s.feed(nil, 0, time.Now().Add(secret.MaskFor), true) // releases what is held, and zeroes the secrets
	clear(buffer)
	code, known := s.link.ExitCode()
	s.files.Close()
	s.mu.Lock()
	s.ended = true
	if known {
		s.exitCode = &code
	}
	if !errors.Is(err, io.EOF) {
		s.endReason = err.Error()
	}
	s.events.signal(rare)
	s.mu.Unlock()
	s.endLife()
	close(s.done)
	s.link.Close()
}

// feed masks output and passes it on. received is how many bytes the transport gave for it.
func (s *Session) feed(data []byte, received int, now time.Time, flush bool) error {
	s.feeding.Lock()
	defer s.feeding.Unlock()
	data, holding := s.secrets.masker.Filter(data, now, flush)
	s.files.Write(data)
	for len(data) > 3*readSize { // only after the masker has held a lot
		if err := s.consume(data[:readSize], 0, true); err != nil {
			return err
		}
		data = data[readSize:]
	}
	return s.consume(data, received, holding)
}

// consume takes output. A fault in handling it ends this session and no other.
func (s *Session) consume(data []byte, received int, holding bool) (failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if r := recover(); r != nil {
			failure = fmt.Errorf("internal error while reading output: %v", r)
		}
	}()
	if was := !s.secrets.withheld.IsZero(); holding != was || received == 0 {
		if s.secrets.withheld = (time.Time{}); holding {
			s.secrets.withheld = time.Now()
		}
		s.scheduleMasker()
	}
	if len(data) == 0 && received == 0 {
		return nil
	}
	s.awaitTaps(len(data))
	s.received += int64(received)
	s.lastOutput = time.Now()
	if s.last.answeredAt.IsZero() {
		s.last.answeredAt = s.lastOutput
	}
	s.term.Write(data)
	s.tape.Append(data, s.term, s.unread, s.last.outputStart())
	s.notePasteEnd(len(data))
	for w := range s.watchers {
		if w.advance(); w.found != nil {
			s.events.signal(urgent)
		}
	}
	s.events.signal(routine)
	return nil
}

// begin locks the session for a call. The caller unlocks it.
func (s *Session) begin() {
	s.mu.Lock()
	s.lastUsed = time.Now()
}

// Info implements Handle.
func (s *Session) Info(context.Context) (Info, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.info(), nil
}

// ID returns the session's id.
func (s *Session) ID() string { return s.id }

// Done is closed when the program has ended and all its output has been read.
func (s *Session) Done() <-chan struct{} { return s.done }

// Alive reports whether the program is still running and the session open.
func (s *Session) Alive() bool { return s.life.Err() == nil }

// Closed reports whether Close has been called.
func (s *Session) Closed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}

func (s *Session) info() Info {
	r := s.look(s.probe())
	rows, cols := s.term.Size()
	info := Info{
		ID: s.id, Name: s.name, Type: s.kind, Target: s.target, Command: s.command, Status: r.status(),
		Cursor: s.tape.End(), Rows: rows, Cols: cols, Foreground: r.facts.Foreground,
		SecretHalfTyped: s.secrets.halfTyped && r.State != AtPrompt, Viewers: s.people.viewers, HumanInControl: s.people.inControl(),
		CreatedAt: stamp(s.created), LastUsed: stamp(s.lastUsed), Cwd: s.cwd(r), ExitCode: s.resultSince(0, r),
	}
	if port, ok := s.link.(interface{ Disconnected() bool }); ok {
		info.Disconnected = port.Disconnected()
	}
	info.Warn(s.endReason)
	return info
}

func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

// Resize implements Handle.
func (s *Session) Resize(_ context.Context, rows, cols int) error {
	if err := checkSize(rows, cols); err != nil {
		return err
	}
	s.begin()
	defer s.mu.Unlock()
	if s.ended || s.closed {
		return s.closedError()
	}
	if err := s.link.Resize(rows, cols); err != nil {
		return fault.Passing(fault.WriteFailed, "resize: %v; try again", err)
	}
	s.term.Resize(rows, cols)
	s.tape.Resized(rows, cols)
	s.files.Resize(rows, cols)
	s.events.signal(routine)
	return nil
}

func checkSize(rows, cols int) error {
	if rows < 1 || rows > vt.MaxRows || cols < 1 || cols > vt.MaxCols {
		return fault.New(fault.InvalidParams, "rows must be 1 to %d and cols 1 to %d, not %d and %d", vt.MaxRows, vt.MaxCols, rows, cols)
	}
	return nil
}

// Close implements Handle.
func (s *Session) Close(context.Context) error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.endLife()
	s.link.Close()
	s.workers.Wait()
	s.forget()
	return nil
}

func (s *Session) closedError() error {
	how := "has ended"
	switch {
	case s.closed:
		return fault.New(fault.SessionClosed, "session %s was closed; create a new one", s.id)
	case s.exitCode != nil:
		how = fmt.Sprintf("has exited with code %d", *s.exitCode)
	case s.endReason != "":
		how = "has ended: " + s.endReason
	}
	return fault.New(fault.SessionClosed, "session %s %s; its output and screen can still be read, then close it and create a new one", s.id, how)
}

// warnings returns what the next answer must tell.
func (s *Session) warnings() Notes {
	var n Notes
	n.Warn(s.files.Warning())
	n.Warn(s.endReason)
	return n
}
