// Package telnet is a connection to a console server: Telnet (RFC 854), Telnet with control of the serial port
// (RFC 2217), or raw TCP. Every byte value passes both ways.
package telnet

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"pty-mcp/sessions/internal/link"
)

const (
	// maxOutput is how much is read ahead. The reader then waits, and TCP slows the server.
	maxOutput = 64 << 10
	// maxReplies ends a connection whose server keeps asking and takes no answers.
	maxReplies = 256 << 10
	writeSize  = 4096
)

// ErrLost is the failure of whatever needs a connection that has ended.
var ErrLost = errors.New("the connection has ended")

// Conn is one connection. It has a goroutine that reads, and another while replies are owed.
type Conn struct {
	// RoundTrip is as measured when connecting.
	RoundTrip time.Duration

	socket           net.Conn
	raw              bool
	reading, sending sync.WaitGroup
	// writer is full while somebody writes, so that no reply lands inside a command or an escaped byte.
	writer chan struct{}

	mu       sync.Mutex
	protocol protocol
	output   []byte
	replying bool
	ended    bool
	// changed is closed and replaced whenever the fields above may have changed.
	changed chan struct{}
}

func newConn(socket net.Conn, scheme string, rows, cols int) *Conn {
	c := &Conn{socket: socket, raw: scheme == Raw, writer: make(chan struct{}, 1), changed: make(chan struct{})}
	c.protocol = protocol{rows: rows, cols: cols, wantsComPort: scheme == RFC2217}
	c.reading.Go(c.receive)
	return c
}

// locked changes the state, wakes those who wait, and has any replies sent.
func (c *Conn) locked(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	close(c.changed)
	c.changed = make(chan struct{})
	if len(c.protocol.replies) > 0 && !c.replying && !c.ended {
		c.replying = true
		c.sending.Go(func() {
			err := c.command(context.Background(), nil)
			c.locked(func() { c.replying = err != nil }) // the reader will hear of the failure too
		})
	}
}

// await returns once ready, which runs under the lock, is true.
func (c *Conn) await(ctx context.Context, ready func() bool) error {
	for {
		c.mu.Lock()
		done, ended, changed := ready(), c.ended, c.changed
		c.mu.Unlock()
		switch {
		case done:
			return nil
		case ended:
			return ErrLost
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (c *Conn) receive() {
	buffer := make([]byte, 16<<10)
	defer clear(buffer)    // it may hold the echo of a secret
	defer c.socket.Close() // which ends a stalled write
	for c.await(context.Background(), func() bool { return !c.ended && len(c.output) < maxOutput }) == nil {
		n, err := c.socket.Read(buffer)
		c.locked(func() {
			data := buffer[:n]
			if !c.raw {
				data = c.protocol.receive(data)
			}
			c.output = append(c.output, data...)
			c.ended = c.ended || err != nil || len(c.protocol.replies) > maxReplies
		})
	}
}

// Read blocks for output. It fails once the connection has ended and all of that has been read.
func (c *Conn) Read(buffer []byte) (n int, err error) {
	if err := c.await(context.Background(), func() bool { return len(c.output) > 0 }); err != nil {
		return 0, err
	}
	c.locked(func() {
		n = copy(buffer, c.output)
		c.output = slices.Delete(c.output, 0, n)
	})
	return n, nil
}

// Write blocks until the network has taken data or ctx ends. It returns how many bytes of data went.
func (c *Conn) Write(ctx context.Context, data []byte) (sent int, err error) {
	for sent < len(data) {
		if err := c.await(ctx, func() bool { return !c.ended && !c.protocol.comPort.suspended }); err != nil {
			return sent, err
		}
		piece := data[sent:min(len(data), sent+writeSize)]
		if end := sent + len(piece); end < len(data) && data[end] == '\n' {
			piece = data[sent : end+1] // a CR stays with its LF
		}
		err := c.asWriter(ctx, func(isBinary bool) (rest []byte, err error) {
			if c.raw {
				n, err := c.send(ctx, piece)
				sent += n
				return nil, err
			}
			escaped := escape(piece, isBinary)
			defer clear(escaped)
			n, err := c.send(ctx, escaped)
			n, rest = begun(escaped, n, isBinary)
			sent += n
			return slices.Clone(rest), err
		})
		if err != nil {
			return sent, err
		}
	}
	return sent, nil
}

// command sends one whole, or not at all: a break that could not go now must not go later.
func (c *Conn) command(ctx context.Context, command []byte) error {
	return c.asWriter(ctx, func(bool) ([]byte, error) {
		n, err := c.send(ctx, command)
		if n == 0 {
			return nil, err
		}
		return command[n:], nil
	})
}

// asWriter sends the replies that are owed, and then lets write send. That is told the mode which those replies leave
// the server expecting, and returns the rest of anything that it left half sent.
func (c *Conn) asWriter(ctx context.Context, write func(isBinary bool) (rest []byte, err error)) error {
	select {
	case c.writer <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { <-c.writer }()
	c.mu.Lock()
	replies, isBinary := c.protocol.replies, c.protocol.ours[optBinary] == on
	c.protocol.replies = nil
	c.mu.Unlock()
	n, err := c.send(ctx, replies)
	rest := replies[n:]
	if err == nil {
		rest, err = write(isBinary)
	}
	if len(rest) > 0 {
		c.locked(func() { c.protocol.replies = slices.Concat(rest, c.protocol.replies) })
	}
	return err
}

func (c *Conn) send(ctx context.Context, data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	n, err := link.Write(ctx, c.socket, data)
	if err != nil && ctx.Err() == nil {
		err = ErrLost
	}
	return n, err
}

// Break sends Telnet's break, whose length is the server's choice.
func (c *Conn) Break(ctx context.Context) error { return c.command(ctx, []byte{iac, brk}) }

// Resize tells a server that has asked for the window's size. It never blocks.
func (c *Conn) Resize(rows, cols int) {
	c.locked(func() {
		if rows != c.protocol.rows || cols != c.protocol.cols {
			c.protocol.resize(rows, cols)
		}
	})
}

// Close hangs up. It may be called more than once.
func (c *Conn) Close() {
	c.locked(func() { c.ended = true })
	_ = c.socket.Close()
	c.reading.Wait()
	c.sending.Wait()
}
