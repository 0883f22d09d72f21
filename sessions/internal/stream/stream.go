// Package stream holds all that a terminal has printed, and says what it means: the emulator that it fed, the tape of
// raw bytes, the shell's marks, and the cuts that tell output from echo and prompts.
//
// It has no lock, clock or I/O. An offset counts bytes from the start of the session, after decoding.
package stream

import (
	"cmp"
	"strings"
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/sessions/internal/stream/tape"
	"pty-mcp/vt"
)

// MinRing is the smallest ring that a stream may have.
const MinRing = 64 << 10

// Config sets up a Stream.
type Config struct {
	Rows, Cols int
	RingSize   int
	Traits     link.Traits
	DoubleByte bool
	// ShellMode says where hooks may be typed. Local is set if the program runs on this machine, as Where, which is user@host.
	ShellMode shell.Mode
	Local     bool
	Where     string
	// Reply receives the emulator's answers to the program's queries. It must not block.
	Reply func([]byte)
	Now   time.Time
}

// Stream is one terminal's output.
type Stream struct {
	term    *vt.Terminal
	tape    *tape.Tape
	cuts    cuts
	shell   shellMarks
	setUps  setUps
	prompts classify.Prompts
	// shown holds the prompts and questions that the terminal has come to rest at, and answered those that keys were typed at.
	shown, answered shownPrompts
	log             underLog
	leftOut         leftOut
	misfits         misfits
	frames          frames
	// paged holds the ranges in which less was paged through for the agent.
	paged []Span
	// closing is the prompt at which the latest wait ended, and promptKind the kind of the latest command prompt.
	closing    ClosingPrompt
	promptKind classify.Kind
	followers  map[*Follower]struct{}
	// clip is the latest copy that a feed has made. The others use it too, so that many searches cost one copy.
	clip *clip

	last   *Input
	inputs int64

	// arriving is what the emulator is being fed, and the tape has yet to be.
	arriving   []byte
	received   int64
	lastOutput time.Time
	withheld   bool
	// blocked is set from when MakeRoom has said no until the output is written.
	blocked bool
	exit    *Exit
}

// Exit says how a program ended.
type Exit struct {
	// Code is nil if it is not known.
	Code *int
	// Reason is empty for an ordinary exit.
	Reason string
}

// New returns a stream that has had no output yet.
func New(c Config) *Stream {
	s := &Stream{last: &Input{At: c.Now}, lastOutput: c.Now, followers: map[*Follower]struct{}{}}
	s.misfits.console = c.Traits.Console
	s.shell.firstPromptDue = c.Traits.StartsShell
	s.shell.own = &level{key: c.Traits.MarkKey, Hello: shell.Hello{Where: c.Where}, near: c.Local, leader: c.Local}
	s.setUps = setUps{mode: c.ShellMode, family: cmp.Or(c.Traits.MarkKey, shell.NewKey("")), opener: opener{text: c.Traits.Command, near: c.Local}, program: c.Traits.Command}
	family, _, _ := strings.Cut(s.setUps.family, ".")
	s.term = vt.New(vt.Config{
		Rows: c.Rows, Cols: c.Cols, Reply: c.Reply, Mark: s.noteMark, MarkKey: family, Newline: c.Traits.Newline, DoubleByte: c.DoubleByte, Noisy: c.Traits.Console,
	})
	s.tape = tape.New(c.RingSize, s.term)
	return s
}

// Write takes output of at most half the ring. received is how many bytes the transport gave for it. The output after
// each pin stays readable for a while even if the ring overwrites it. Write reports whether our own shell has just prompted.
func (s *Stream) Write(data []byte, received int, now time.Time, pins [2]int64) (prompted bool) {
	s.received, s.blocked = s.received+int64(received), false
	s.lastOutput = now
	if s.last.AnsweredAt.IsZero() {
		s.last.AnsweredAt = now
	}
	promptEnd := s.shell.own.prompt.end
	s.arriving = data
	s.term.Write(data)
	s.arriving = nil
	s.tape.Append(data, s.term, pins[0], pins[1], s.last.OutputStart())
	s.frames.noteOutput(data, s.End())
	s.notePasteEnd(len(data))
	s.sortHookOutput()
	s.noteUnmarkedStart()
	return s.shell.own.prompt.end != promptEnd && s.shell.ready()
}

// Resize changes the window's size.
func (s *Stream) Resize(rows, cols int) {
	if hasRows, hasCols := s.Size(); rows != hasRows || cols != hasCols {
		s.misfits.toldSize = false
	}
	s.log.keepPlace(s.term, func() { s.term.Resize(rows, cols) })
	s.tape.LayoutChanged(s.term)
}

// SetDoubleByte follows a change of encoding.
func (s *Stream) SetDoubleByte(on bool) {
	s.term.SetDoubleByte(on)
	s.tape.LayoutChanged(s.term)
}

// SetWithheld says whether output is being held back because it may be a secret's echo.
func (s *Stream) SetWithheld(withheld bool) { s.withheld = withheld }

// Withheld reports whether the screen lacks the latest output, because of a secret or a slow follower.
// The terminal is then not quiet, however long ago the last output seems.
func (s *Stream) Withheld() bool { return s.withheld || s.blocked }

// Finish says that the program has ended and all its output has been written.
func (s *Stream) Finish(e Exit) {
	s.exit = &e
	s.tape.Trim()
}

// Exited reports whether Finish has been called.
func (s *Stream) Exited() bool { return s.exit != nil }

// Exit returns how the program ended, or the zero value while it runs.
func (s *Stream) Exit() Exit {
	if s.exit == nil {
		return Exit{}
	}
	return *s.exit
}

// Start is the offset of the oldest byte in the ring.
func (s *Stream) Start() int64 { return s.tape.Start() }

// End is the offset after the newest byte.
func (s *Stream) End() int64 { return s.tape.End() }

// Received counts the bytes that the transport has given, before decoding.
func (s *Stream) Received() int64 { return s.received }

// LastOutput is when the latest output arrived, or else when the session began.
func (s *Stream) LastOutput() time.Time { return s.lastOutput }

// Quiet returns how long there has been neither output nor input.
func (s *Stream) Quiet(now time.Time) time.Duration {
	if s.Withheld() {
		return 0
	}
	return min(now.Sub(s.lastOutput), now.Sub(s.last.At))
}

// Screen returns a snapshot, which never changes.
func (s *Stream) Screen() *vt.Screen { return s.term.Screen() }

// History returns up to n rows above the screen, oldest first.
func (s *Stream) History(n int) []vt.Line { return s.term.History(n) }

// Modes returns the modes that the program has set.
func (s *Stream) Modes() vt.Modes { return s.term.Modes() }

// Size returns the window's size.
func (s *Stream) Size() (rows, cols int) { return s.term.Size() }

// LinesSince counts the new lines that the program has started since an input.
func (s *Stream) LinesSince(in *Input) int64 { return s.term.Feeds() - in.feeds }

// LineEndedSince reports whether the program has started a new line since an input.
func (s *Stream) LineEndedSince(in *Input) bool { return s.LinesSince(in) > 0 }
