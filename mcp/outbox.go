package mcp

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	outboxSize = 64
	// stallLimit is how long the read loop waits on a client that is not reading.
	stallLimit = 2 * time.Second
)

// outgoing is a line to write, or a batch of them. An answer has its request's flight, which the outbox ends.
type outgoing struct {
	line   []byte
	flight *flight
	batch  []outgoing
}

// text leaves out the answers to requests that the client has withdrawn.
func (m *outgoing) text() []byte {
	if m.flight != nil && !m.flight.answering() {
		m.line = nil
	}
	var parts [][]byte
	for i := range m.batch {
		if part := m.batch[i].text(); part != nil {
			parts = append(parts, bytes.TrimSpace(part))
		}
	}
	if parts != nil {
		return fmt.Appendf(nil, "[%s]\n", bytes.Join(parts, []byte(",")))
	}
	return m.line
}

func (m outgoing) end(written bool) {
	if m.flight != nil {
		m.flight.end(written && m.line != nil)
	}
	for _, part := range m.batch {
		part.end(written)
	}
}

func (m outgoing) writeTo(out io.Writer) (err error) {
	if text := m.text(); text != nil {
		_, err = out.Write(text)
	}
	m.end(err == nil)
	return err
}

// outbox writes lines in the order given. It has a goroutine for that, so that a blocked client blocks no running call.
type outbox struct {
	lines chan outgoing
	// backlog counts the lines from before they are queued until they are written.
	backlog atomic.Int64
	closing chan struct{}
	// done is closed when writing has ended, and err then says why.
	done chan struct{}
	// writing guards out and err. It stays locked once writing has ended.
	writing sync.Mutex
	out     io.Writer
	err     error
	// stalled belongs to the read loop.
	stalled bool
}

func newOutbox(out io.Writer) *outbox {
	o := &outbox{out: out, lines: make(chan outgoing, outboxSize), closing: make(chan struct{}), done: make(chan struct{})}
	go o.run()
	return o
}

func (o *outbox) run() {
	defer close(o.done)
	for {
		var line outgoing
		select {
		case line = <-o.lines:
		case <-o.closing:
			if len(o.lines) == 0 {
				o.writing.Lock()
				return
			}
			line = <-o.lines
		}
		o.writing.Lock()
		if !o.write(line) {
			return
		}
		o.writing.Unlock()
		o.backlog.Add(-1)
	}
}

// write reports whether the client can still be written to. writing must be locked.
func (o *outbox) write(line outgoing) bool {
	if o.err != nil {
		line.end(false)
	} else {
		o.err = line.writeTo(o.out)
	}
	return o.err == nil
}

// send waits for room, until writing ends or giveUp fires. It reports whether the line was queued.
func (o *outbox) send(line outgoing, giveUp <-chan time.Time) bool {
	if o.offer(line) {
		return true
	}
	o.backlog.Add(1)
	select {
	case o.lines <- line:
		return true
	case <-giveUp:
	case <-o.closing:
	case <-o.done:
	}
	o.backlog.Add(-1)
	return false
}

// deliver is send for an answer, which is given up if writing has ended. A request that has nothing left to do
// writes its own if no line is ahead of it, which saves waking a thread.
func (o *outbox) deliver(answer outgoing) {
	if answer.flight != nil && o.backlog.Load() == 0 && o.writing.TryLock() {
		defer o.writing.Unlock()
		if !o.write(answer) {
			o.offer(outgoing{}) // makes run see the error
		}
	} else if !o.send(answer, nil) {
		answer.end(false)
	}
}

// offer queues the line only if there is room now.
func (o *outbox) offer(line outgoing) bool {
	o.backlog.Add(1)
	select {
	case o.lines <- line:
		return true
	default:
		o.backlog.Add(-1)
		return false
	}
}

// sendFromLoop is send for the read loop, which must go on to see cancellations and the end of input.
// While the client stays stalled, lines that don't fit are dropped.
func (o *outbox) sendFromLoop(line outgoing) {
	switch {
	case line.line == nil && line.batch == nil:
		return
	case o.stalled:
		o.stalled = !o.offer(line)
	default:
		o.stalled = !o.send(line, time.After(stallLimit))
	}
	if o.stalled {
		line.end(false)
	}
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
