// Package sshterm is the transport for a terminal on an SSH channel. It types nothing of its own,
// since the far end may be a router. Once that has proved to be a Unix shell, ProbeFar asks its kernel on a second channel.
package sshterm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/ssh/sshconn"
	"pty-mcp/sessions/internal/link"
)

const (
	// chunk bounds what may still go in after a write has been given up.
	chunk        = 1024
	startTimeout = 15 * time.Second
	// resizePatience is short, because the session's output is held back meanwhile.
	resizePatience = time.Second
	breakMillis    = 500
)

// Terminal is a remote program and the connection that it has to itself.
type Terminal struct {
	traits  link.Traits
	conn    *sshconn.Conn
	session *ssh.Session
	input   io.Writer
	output  *io.PipeReader
	workers sync.WaitGroup
	// The library's calls can't be interrupted, so each runs in a goroutine, one at a time for each slot.
	writing, requesting, probing chan struct{}

	prober *prober

	ended chan struct{}
	code  int // -1 if not known

	mu     sync.Mutex
	closed bool
}

// Config says what to run, and where.
type Config struct {
	sshconn.Options
	// Command is empty for the one in the user's ssh config, or else the login shell.
	Command string `json:"command,omitempty"`
}

// Start connects, and runs the command on a terminal. The caller must Close it.
func Start(ctx context.Context, c Config, rows, cols int) (*Terminal, error) {
	return StartIf(ctx, c, rows, cols, func(string) error { return nil })
}

// StartIf is Start, unless admit refuses the command, which may have come from the user's ssh config.
func StartIf(ctx context.Context, c Config, rows, cols int, admit func(command string) error) (*Terminal, error) {
	conn, err := sshconn.Dial(ctx, c.Options)
	if err != nil {
		return nil, err
	}
	command := cmp.Or(c.Command, conn.RemoteCommand)
	if err := admit(command); err != nil {
		conn.Close()
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, conn.Close)
	t := &Terminal{conn: conn, writing: make(chan struct{}, 1), requesting: make(chan struct{}, 1), ended: make(chan struct{})}
	t.probing, t.prober = make(chan struct{}, 1), newProber(conn, &t.workers)
	t.traits = link.Traits{Type: "ssh", Target: conn.Target, Names: conn.Names, Command: command, StartsShell: command == "", Warning: conn.Warning(c.Command != "")}
	reader, writer := io.Pipe()
	t.output = reader
	err = t.start(command, rows, cols, writer)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = reader.Close()
		conn.Close()
		return nil, fault.New(fault.SSHConnectFailed, "%s let us log in but not start a terminal (%v); check that the account may have one", conn.Target, err)
	}
	t.workers.Go(func() { t.await(writer) })
	return t, nil
}

// Traits implements link.Transport.
func (t *Terminal) Traits() link.Traits { return t.traits }

func (t *Terminal) start(command string, rows, cols int, output io.Writer) (err error) {
	if t.session, err = t.conn.NewSession(); err != nil {
		return err
	}
	t.session.Stdout, t.session.Stderr = output, output
	if t.input, err = t.session.StdinPipe(); err != nil {
		return err
	}
	modes := ssh.TerminalModes{ssh.TTY_OP_ISPEED: 38400, ssh.TTY_OP_OSPEED: 38400}
	if err := t.session.RequestPty(cmp.Or(t.conn.Term, "xterm-256color"), rows, cols, modes); err != nil {
		return err
	}
	t.conn.SendEnv(t.session)
	if command == "" {
		return t.session.Shell()
	}
	return t.session.Start(command)
}

func (t *Terminal) await(output *io.PipeWriter) {
	err := t.session.Wait()
	exit, exited := errors.AsType[*ssh.ExitError](err)
	switch {
	case err == nil:
	case exited: // the library adds 128 to a signal
		t.code, err = exit.ExitStatus(), nil
	default:
		t.code, err = -1, t.loss()
	}
	close(t.ended)
	_ = output.CloseWithError(err) // never fails
}

// loss says why a channel ended without a status. Many devices never send one, which is no fault.
func (t *Terminal) loss() error {
	select {
	case <-t.conn.Done():
	case <-time.After(50 * time.Millisecond): // the channel may learn of a lost link first
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil
	}
	return fmt.Errorf("%w (a persistent session would have survived this)", t.conn.Err())
}

// Read implements link.Transport.
func (t *Terminal) Read(p []byte) (int, error) {
	n, err := t.output.Read(p)
	if errors.Is(err, io.ErrClosedPipe) {
		err = io.EOF
	}
	return n, err
}

// run does something that may block for as long as the connection lasts. It reports whether it began.
func (t *Terminal) run(ctx context.Context, slot chan struct{}, do func() error) (began bool, err error) {
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	select {
	case slot <- struct{}{}:
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
	result := make(chan error, 1)
	t.mu.Lock()
	if t.closed {
		result <- io.ErrClosedPipe
		<-slot
	} else {
		t.workers.Go(func() {
			err := do()
			<-slot
			result <- err
		})
	}
	t.mu.Unlock()
	select {
	case err := <-result:
		return err == nil, err
	case <-ctx.Done():
		return true, context.Cause(ctx)
	}
}

// Write implements link.Transport. A chunk that was begun counts as written, as it can't be called back.
func (t *Terminal) Write(ctx context.Context, data []byte) (int, error) {
	sent := 0
	for sent < len(data) {
		part := append([]byte(nil), data[sent:min(len(data), sent+chunk)]...)
		began, err := t.run(ctx, t.writing, func() error {
			defer clear(part) // it may be a secret
			_, err := t.input.Write(part)
			return err
		})
		if began {
			sent += len(part)
		}
		if err != nil {
			return sent, err
		}
	}
	return sent, nil
}

// Resize implements link.Transport.
func (t *Terminal) Resize(rows, cols int) error {
	ctx, cancel := context.WithTimeout(context.Background(), resizePatience)
	defer cancel()
	_, err := t.run(ctx, t.requesting, func() error { return t.session.WindowChange(rows, cols) })
	return err
}

// Signal sends a break (RFC 4335), which a console server passes on to its serial port.
func (t *Terminal) Signal(ctx context.Context, name string) error {
	if name != "break" {
		return link.ErrNoSuchSignal
	}
	_, err := t.run(ctx, t.requesting, func() error {
		ok, err := t.session.SendRequest("break", true, ssh.Marshal(struct{ Millis uint32 }{breakMillis}))
		if err == nil && !ok {
			return fault.New(fault.WriteFailed, "%s doesn't take a break; a console server may have an escape sequence for it", t.conn.Target)
		}
		return err
	})
	return err
}

// Pace implements link.Pacer.
func (t *Terminal) Pace() (gap, roundTrip time.Duration) {
	roundTrip = t.conn.RoundTrip()
	return 4*time.Millisecond + min(roundTrip/4, 100*time.Millisecond), roundTrip
}

// ExitCode implements link.Transport.
func (t *Terminal) ExitCode() (int, bool) {
	<-t.ended
	return t.code, t.code >= 0
}

// Close implements link.Transport.
func (t *Terminal) Close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	_ = t.output.Close() // never fails
	t.conn.Close()
	t.workers.Wait()
}
