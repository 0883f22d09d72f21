package mcp

import (
	"io"
	"time"
)

const (
	outboxSize = 64
	// stallLimit is how long the read loop waits on a client that is not reading.
	stallLimit = 2 * time.Second
)

// outgoing is a line to write. An answer has its request's flight, which the outbox ends.
type outgoing struct {
	line   []byte
	flight *flight
}

// writeTo writes the line, unless it answers a request that the client has withdrawn.
func (m outgoing) writeTo(out io.Writer) (err error) {
	if m.flight == nil {
		_, err = out.Write(m.line)
		return err
	}
	wanted := m.flight.answering()
	if wanted {
		_, err = out.Write(m.line)
	}
	m.flight.end(wanted && err == nil)
	return err
}

// outbox writes lines in the order given, from one goroutine, so that a blocked client blocks nothing else.
type outbox struct {
	lines   chan outgoing
	closing chan struct{}
	// done is closed when writing has ended, and err then says why.
	done chan struct{}
	err  error
	// stalled belongs to the read loop.
	stalled bool
}

func newOutbox(out io.Writer) *outbox {
	o := &outbox{lines: make(chan outgoing, outboxSize), closing: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(o.done)
		o.err = o.write(out)
	}()
	return o
}

func (o *outbox) write(out io.Writer) error {
	for {
		var line outgoing
		select {
		case line = <-o.lines:
		case <-o.closing:
			if len(o.lines) == 0 {
				return nil
			}
			line = <-o.lines
		}
		if err := line.writeTo(out); err != nil {
			return err
		}
	}
}

// send waits for room, until writing ends or giveUp fires. It reports whether the line was queued.
func (o *outbox) send(line outgoing, giveUp <-chan time.Time) bool {
	if o.offer(line) {
		return true
	}
	select {
	case o.lines <- line:
		return true
	case <-giveUp:
	case <-o.closing:
	case <-o.done:
	}
	return false
}

// offer queues the line only if there is room now.
func (o *outbox) offer(line outgoing) bool {
	select {
	case o.lines <- line:
		return true
	default:
		return false
	}
}

// sendFromLoop is send for the read loop, which must go on to see cancellations and the end of input.
// While the client stays stalled, lines that don't fit are dropped.
func (o *outbox) sendFromLoop(text []byte) {
	line := outgoing{line: text}
	if o.stalled {
		o.stalled = !o.offer(line)
		return
	}
	o.stalled = !o.send(line, time.After(stallLimit))
}

// close writes what is queued, for up to the given time, and returns any write error.
func (o *outbox) close(patience time.Duration) error {
	close(o.closing)
	select {
	case <-o.done:
		return o.err
	case <-time.After(patience):
		return nil
	}
}
