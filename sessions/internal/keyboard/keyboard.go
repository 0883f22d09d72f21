// Package keyboard is the only writer to a terminal. It owns the right to type: whose input is next, whether a person
// has taken over, what stands on the line, and the secret that waits for a password prompt.
//
// Its methods are called with the session's monitor locked.
package keyboard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/lazyre"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
)

var (
	// ErrClosed is the answer once the program has ended or the session is closed.
	ErrClosed = errors.New("the program ended")
	// ErrHumanInControl is the answer to anybody else while a person has the keyboard.
	ErrHumanInControl = fault.New(fault.HumanInControl, "a person has taken over this terminal; reading still works, and read_output waits until they hand it back")
)

// Source says who is typing.
type Source int

// The sources.
const (
	Agent Source = iota
	// Person is the one who has taken over in a viewer.
	Person
	// Secret is a password, typed for the agent but unseen by it.
	Secret
)

// Keyboard writes to one terminal.
type Keyboard struct {
	// Queue says whose input is next. It has a lock of its own.
	Queue order.Queue

	monitor *monitor.Monitor
	link    *link.Link
	stream  *stream.Stream
	// writing holds a value while a write is in progress. The monitor is not locked meanwhile.
	writing chan struct{}

	line        Line
	entered     entered
	mayHaveJobs bool
	// handovers counts each taking and each handing back of control, so it is odd while a person has it.
	handovers  int
	reopenings int
	// shared is set inside a multiplexer that we didn't start, and toldOfText is the latest text of somebody else's there.
	shared       bool
	toldOfText   string
	toldBusyWith *stream.Input
	closed       bool
	replies      replies
	staged       *StagedSecret
}

// New returns a keyboard on which nothing has been typed.
func New(m *monitor.Monitor, l *link.Link, s *stream.Stream) *Keyboard {
	return &Keyboard{monitor: m, link: l, stream: s, writing: make(chan struct{}, 1)}
}

// Intent is one write.
type Intent struct {
	Source Source
	Keys   stream.Keys
	// Data is what to write, in the terminal's encoding. It is not kept.
	Data []byte
	// More is set if the keys go on in a later write, as when their Enter comes after a pause.
	More bool
	// Continues is the input that an earlier write began, or nil.
	Continues *stream.Input
	// At is what the terminal was waiting for when the keys were chosen.
	At stream.Situation
	// Admit is asked when nothing else stands in the way. An error keeps the keys from being typed.
	Admit func() error

	closesPaste bool
}

// Write types until it is done or ctx ends. It returns how many bytes went in, and the input that they belong to.
func (k *Keyboard) Write(ctx context.Context, w Intent) (in *stream.Input, n int, err error) {
	in, n, err = k.write(ctx, w)
	if n > 0 {
		k.noteEntered(w, w.endsLine(n))
		k.line = k.line.after(w, n)
		if w.endsLine(n) {
			k.ForgetReplies()
		}
		k.mayHaveJobs = k.mayHaveJobs || w.Source != Secret && startsJob(w.Data[:n])
	}
	if err != nil && in != nil && !w.endsLine(n) {
		k.stream.Unsubmit(in)
	}
	return in, n, err
}

func (k *Keyboard) write(ctx context.Context, w Intent) (in *stream.Input, n int, err error) {
	if err := k.awaitWriter(ctx); err != nil {
		return w.Continues, 0, err
	}
	defer k.releaseWriter()
	return k.send(ctx, w, func() (int, error) { return k.link.Write(ctx, w.Data) })
}

// Reserve keeps every other writer waiting until release is called. It is for an exchange that must not be broken into,
// and that leaves the line empty. Neither the stream nor the line is told of what write sends.
func (k *Keyboard) Reserve(ctx context.Context, source Source) (write func(ctx context.Context, text string) error, release func(), err error) {
	if err := k.awaitWriter(ctx); err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(k.MayType(source), context.Cause(ctx)); err != nil {
		k.releaseWriter()
		return nil, nil, err
	}
	return func(ctx context.Context, text string) (err error) {
		k.monitor.Unlocked(func() { _, err = k.link.Write(ctx, []byte(text)) })
		return err
	}, k.releaseWriter, nil
}

// Signal sends a key that is not bytes. It passes a write that is stuck, since it may be the way out of that.
func (k *Keyboard) Signal(ctx context.Context, name string, w Intent) (*stream.Input, error) {
	if k.tryWriter() {
		defer k.releaseWriter()
	}
	in, _, err := k.send(ctx, w, func() (int, error) { return 0, k.link.Signal(ctx, name) })
	return in, err
}

// send tells the stream of an input, and transmits it with the monitor unlocked, so that output keeps flowing.
func (k *Keyboard) send(ctx context.Context, w Intent, transmit func() (int, error)) (in *stream.Input, n int, err error) {
	in = w.Continues
	if err := k.MayType(w.Source); err != nil {
		return in, 0, err
	}
	if ctx.Err() != nil {
		return in, 0, context.Cause(ctx)
	}
	if err := w.Admit(); err != nil {
		return in, 0, err
	}
	if in == nil {
		in = k.stream.BeginInput(w.Keys, w.At, w.Source == Person, time.Now())
	} else {
		k.stream.ContinueInput(in)
	}
	k.monitor.Unlocked(func() { n, err = transmit() })
	wentIn := n > 0 || err == nil
	k.stream.EndWrite(in, wentIn, time.Now())
	k.monitor.Signal(monitor.Output)
	if !wentIn {
		in = w.Continues
	}
	return in, n, err
}

func (k *Keyboard) tryWriter() bool {
	select {
	case k.writing <- struct{}{}:
		return true
	default:
		return false
	}
}

// awaitWriter takes the right to write, once nothing else is writing.
func (k *Keyboard) awaitWriter(ctx context.Context) (err error) {
	if k.tryWriter() {
		return nil
	}
	k.monitor.Unlocked(func() {
		select {
		case k.writing <- struct{}{}:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	})
	return err
}

func (k *Keyboard) releaseWriter() { <-k.writing }

// AwaitIdle waits for a write in progress to end, so that the line can be looked at as that left it.
func (k *Keyboard) AwaitIdle(ctx context.Context) error {
	err := k.awaitWriter(ctx)
	if err == nil {
		k.releaseWriter()
	}
	return err
}

// Writing reports whether a write is in progress.
func (k *Keyboard) Writing() bool { return len(k.writing) > 0 }

// MayType says why a source can't type now, if it can't.
func (k *Keyboard) MayType(source Source) error {
	switch {
	case k.Ended():
		return ErrClosed
	case source == Person:
		return nil
	case k.PersonInControl():
		return ErrHumanInControl
	}
	return brake.Check()
}

// Close refuses all later input.
func (k *Keyboard) Close() { k.closed = true }

// Closed reports whether Close has been called.
func (k *Keyboard) Closed() bool { return k.closed }

// Ended reports whether nothing can be typed any more.
func (k *Keyboard) Ended() bool { return k.closed || k.stream.Exited() }

// Line returns what stands on the line.
func (k *Keyboard) Line() Line { return k.line }

// LineTaken says that the line is empty without an Enter, since the program has acted on it or it has been erased.
// An open paste, an Esc or a prefix key stays, as none of them shows.
func (k *Keyboard) LineTaken() {
	if l := k.line; l.PasteEnd == "" {
		k.line = Line{PersonTyped: l.PersonTyped, Escape: l.Escape, WantsKeys: l.WantsKeys}
	}
}

// LeftoverTold says that the agent has been told of what a person may have left on the line.
func (k *Keyboard) LeftoverTold() { k.line.PersonTyped = false }

// PasswordHalfTyped reports whether part of an answer stands at a password prompt.
func (k *Keyboard) PasswordHalfTyped(at stream.Situation) bool {
	return k.line.PartOfPassword && at.State != classify.AtPrompt
}

// ReadsPassword reports whether text typed now may be a password. It is the one place that decides.
func (k *Keyboard) ReadsPassword(at stream.Situation) bool {
	hiddenLine := at.Facts.Canonical && !at.Facts.Echo && at.State != classify.AtPrompt
	// The screen of a port that is away says nothing about what will be there when it is back.
	return at.State == classify.PasswordPrompt || k.PasswordHalfTyped(at) || hiddenLine || k.link.Disconnected()
}

var jobStart = lazyre.New(`(^|[^&>|])&($|[^&>])|\x1a|\b(coproc|setsid)\b`)

// startsJob spares most input the pattern, which is slow.
func startsJob(typed []byte) bool {
	return (bytes.ContainsAny(typed, "&\x1a") || bytes.Contains(typed, []byte("coproc")) || bytes.Contains(typed, []byte("setsid"))) && jobStart.Match(typed)
}

// MayHaveJobs reports whether anything typed so far could have put a job in the background.
func (k *Keyboard) MayHaveJobs() bool { return k.mayHaveJobs }
