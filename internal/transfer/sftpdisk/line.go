package sftpdisk

import (
	"cmp"
	"io"
	"sync"

	"golang.org/x/crypto/ssh"
)

// maxQueued bounds the bytes that wait to be sent.
const maxQueued = 256 << 10

// line is a channel that can be cut from this side. A channel's own reads and writes go on until the host agrees to close it.
// Its goroutines end then, or with the link.
//
// Writes are queued, so that a request's head shares a packet with its data, and hashing runs beside encrypting.
type line struct {
	session *ssh.Session
	from    *io.PipeReader

	mu      sync.Mutex
	changed sync.Cond
	queued  []byte
	err     error
}

func newLine(session *ssh.Session) (*line, error) {
	input, inputErr := session.StdinPipe()
	output, outputErr := session.StdoutPipe()
	if err := cmp.Or(inputErr, outputErr); err != nil {
		return nil, err
	}
	from, received := io.Pipe()
	l := &line{session: session, from: from}
	l.changed.L = &l.mu
	go func() {
		_, err := io.Copy(received, output)
		received.CloseWithError(err)
	}()
	go l.send(input)
	return l, nil
}

func (l *line) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.queued) >= maxQueued && l.err == nil {
		l.changed.Wait()
	}
	if l.err != nil {
		return 0, l.err
	}
	l.queued = append(l.queued, p...)
	l.changed.Broadcast()
	return len(p), nil
}

func (l *line) send(to io.Writer) {
	defer l.Close()
	for batch := l.awaitQueued(nil); batch != nil; batch = l.awaitQueued(batch[:0]) {
		if _, err := to.Write(batch); err != nil {
			return
		}
	}
}

// awaitQueued takes what is queued, in exchange for an empty buffer. It returns nil once the line is closed.
func (l *line) awaitQueued(empty []byte) (batch []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.queued) == 0 && l.err == nil {
		l.changed.Wait()
	}
	if l.err == nil {
		batch, l.queued = l.queued, empty
		l.changed.Broadcast()
	}
	return batch
}

// Close never waits or fails, and may be called again.
func (l *line) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = io.ErrClosedPipe
		l.changed.Broadcast()
		go l.session.Close() //nolint:errcheck // the host may have closed it first
	}
	return l.from.Close()
}

func (l *line) cut() { _ = l.Close() }
