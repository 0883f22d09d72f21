// Package link is a session's connection to a terminal's far end. Each kind of connection is a package below this
// one that implements Transport. Link wraps a transport, so that a session need not ask what kind it has.
package link

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pty-mcp/vt"
)

// Transport moves bytes to and from a terminal's far end. It may also be a Kernel, Signaller, Pauser, Pacer, Reconnecter or Configurer.
type Transport interface {
	Traits() Traits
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

// Traits are what a session must know about a transport. They never change.
type Traits struct {
	// Type, Target and Command describe the session to its callers. Nothing is decided by them.
	Type, Target, Command string
	// Names are those by which the person's rules know the far end.
	Names []string
	// Warning is for the answer that opens the session.
	Warning string
	// Enter is what the Enter key sends; empty means CR.
	Enter string
	// Newline is what starts a new line in the output.
	Newline vt.Newline
	// StartsShell is set if a prompt is sure to come, so that silence before it is not idleness.
	StartsShell bool
	// MarkKey is in the marks of a shell that was started with our hooks. NoHooks is set if its environment forbids any.
	MarkKey string
	NoHooks bool
	// MaxLine is the most bytes of a line that the terminal's line mode takes; zero if that can't be known.
	MaxLine int
	// Console is set for a device's console. Keys reach it one by one, however they are written,
	// and it may print a log at any time.
	Console bool
}

// Signaller is a Transport with keys that are not bytes, such as "break" or "sigkill".
type Signaller interface {
	// Signal fails with ErrNoSuchSignal for a name that it doesn't have.
	Signal(ctx context.Context, name string) error
}

// ErrNoSuchSignal is the answer to a signal that belongs to another kind of transport.
var ErrNoSuchSignal = errors.New("no such signal")

// Pauser is a Transport whose Write may pause between characters, for a device that loses fast keys.
type Pauser interface {
	// WriteUnpaced is Write without those pauses.
	WriteUnpaced(ctx context.Context, p []byte) (int, error)
}

// Pacer is a Transport on which output that belongs together may arrive with gaps.
type Pacer interface {
	// Pace returns the fields of a Pace.
	Pace() (gap, roundTrip time.Duration)
}

// Pace is a transport's timing.
type Pace struct {
	// Gap is the longest pause within output that was written at once.
	Gap time.Duration
	// RoundTrip is how long input takes to draw an answer.
	RoundTrip time.Duration
}

// ErrReopened is how a Reconnecter's Read says that its far end is back. It takes no write until it is read again.
var ErrReopened = errors.New("the far end is back")

// ErrGoneAgain is the ErrReopened of a far end that has already left again. What it said is read next.
var ErrGoneAgain = fmt.Errorf("%w, but did not stay", ErrReopened)

// Reconnecter is a Transport that outlives the loss of its far end.
type Reconnecter interface {
	Disconnected() bool
}
