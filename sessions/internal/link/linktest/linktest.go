// Package linktest is a transport in memory, for tests of a session's parts. It works inside a synctest bubble.
package linktest

import (
	"context"
	"fmt"
	"io"
	"sync"

	"pty-mcp/sessions/internal/link"
)

// The marks of a shell with our hooks, whose process is 1, on a wire whose MarkKey is "k".
const (
	Prompt      = "\x1b]133;A;key=k\a$ \x1b]133;B;key=k\a"
	OutputStart = "\x1b]133;C;key=k\a"
)

// CommandEnds returns that shell's greeting, and its mark of a command's end.
func CommandEnds(code, sequence int) string {
	return fmt.Sprintf("\x1b]133;C;key=k;hello;pid=1;starts\a\x1b]133;D;%d;key=k;n=%d\a", code, sequence)
}

// Wire is a transport whose far end is the test. Set its fields before it is used.
type Wire struct {
	link.Traits
	// Take, unless nil, says how many bytes of a write go in, and may block.
	Take func(ctx context.Context, data []byte) (int, error)

	output chan string
	closed chan struct{}

	mu    sync.Mutex
	typed string
}

// New returns an open wire.
func New() *Wire { return &Wire{output: make(chan string, 64), closed: make(chan struct{})} }

// Say makes output, which must fit one read and not be empty.
func (w *Wire) Say(text string) { w.output <- text }

// Reopen makes the far end come back, as after a loss.
func (w *Wire) Reopen() { w.output <- "" }

// Typed returns all that has gone in.
func (w *Wire) Typed() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.typed
}

// Transport returns the session's end.
func (w *Wire) Transport() link.Transport { return transport{w} }

type transport struct{ wire *Wire }

func (t transport) Traits() link.Traits   { return t.wire.Traits }
func (t transport) Resize(int, int) error { return nil }
func (t transport) ExitCode() (int, bool) { return 0, false }

func (t transport) Read(p []byte) (int, error) {
	select {
	case text := <-t.wire.output:
		if text == "" {
			return 0, link.ErrReopened
		}
		return copy(p, text), nil
	case <-t.wire.closed:
		return 0, io.EOF
	}
}

func (t transport) Write(ctx context.Context, p []byte) (n int, err error) {
	w := t.wire
	if n = len(p); w.Take != nil {
		n, err = w.Take(ctx, p)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.typed += string(p[:n])
	return n, err
}

func (t transport) Close() {
	w := t.wire
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-w.closed:
	default:
		close(w.closed)
	}
}

// WithKernel returns the session's end of a wire that has a kernel to ask. probe is all that it knows.
func (w *Wire) WithKernel(probe func() link.Facts) link.Transport {
	return withKernel{transport{w}, link.New(w.Transport()).Kernel, probe}
}

type withKernel struct {
	transport
	link.Kernel
	probe func() link.Facts
}

func (k withKernel) Probe() link.Facts { return k.probe() }
