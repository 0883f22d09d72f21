// Package link defines what a Session needs from a PTY, an SSH channel or a serial port.
package link

import (
	"context"
	"errors"
	"time"
)

// Transport moves bytes to and from a terminal's far end.
type Transport interface {
	// Read blocks for output. It fails once the program has ended and its output has been read.
	// The error is io.EOF, unless there is more to tell the caller.
	Read(p []byte) (int, error)
	// Write blocks until the far end has taken p or ctx ends. Calls never overlap.
	Write(ctx context.Context, p []byte) (int, error)
	Resize(rows, cols int) error
	// ExitCode is called after Read has failed.
	ExitCode() (code int, known bool)
	// Close hangs up and makes Read and Write return. It may be called more than once.
	Close()
}

// Prober is a Transport that can ask the kernel about its program.
type Prober interface {
	// Flags fills in what the terminal driver knows. It is cheap.
	Flags() Facts
	// Probe also looks at the foreground job's processes.
	Probe() Facts
	// Untaken reports whether input is waiting to be read.
	Untaken() bool
	// KnownEditor reports whether a process is a shell, line editor or text editor, which reads keys as they are.
	KnownEditor(pid int) bool
	// Drained reports whether the program has written nothing beyond the first n bytes read.
	Drained(n int64) bool
	// Jobs reports whether a process outside the foreground job could still print.
	Jobs() (exist, known bool)
	// HasChildren reports whether the program that we started has any, whatever they do with the terminal.
	HasChildren() bool
}

// Signaller is a Transport with keys that are not bytes, such as "break" or "sigkill".
type Signaller interface {
	// Signal fails with ErrNoSuchSignal for a name that it doesn't have.
	Signal(ctx context.Context, name string) error
}

// ErrNoSuchSignal is the answer to a signal that belongs to another kind of transport.
var ErrNoSuchSignal = errors.New("no such signal")

// Pacer is a Transport on which output that belongs together may arrive with gaps.
type Pacer interface {
	// Pace returns the longest such gap, and how long input takes to draw an answer.
	Pace() (gap, roundTrip time.Duration)
}

// Activity is what the foreground job is doing about the terminal.
type Activity int

// The activities.
const (
	// Unknown is all that a remote terminal, or another user's process, gives.
	Unknown Activity = iota
	// Working jobs are on a processor, or have input still to read or output still to write.
	Working
	// Sleeping jobs wait for something other than the terminal.
	Sleeping
	// Listening jobs wait for the terminal among other things, as ssh and node always do. It proves nothing.
	Listening
	// Reading jobs can do nothing until something is typed.
	Reading
)

// Facts are what the kernel says about a local terminal. The zero value says nothing.
type Facts struct {
	// Local is set if the flags below are known.
	Local bool
	// Canonical is line mode; Echo is the driver's own echo.
	Canonical, Echo bool
	// LeaderInFront is set if the program that we started holds the foreground.
	LeaderInFront bool

	Activity Activity
	// Foreground names the process that reads the terminal, or else the foreground job.
	Foreground string
	// PID is that process.
	PID int
}

// Busy reports whether the job is plainly not reading the terminal.
func (f Facts) Busy() bool { return f.Activity == Working || f.Activity == Sleeping }
