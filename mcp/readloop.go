package mcp

import (
	"bytes"
	"context"
	"sync/atomic"
	"time"

	"pty-mcp/internal/fault"
)

// loopPatience is how long a message may lie unread while the read loop runs a request. A quick command takes less.
const loopPatience = 2 * time.Millisecond

// readLoop reads a client's messages, in one goroutine at a time. It runs a lone request itself, which saves
// a quick command from waking another thread. If that takes long, another goroutine takes over the reading.
type readLoop struct {
	*connection
	ctx      context.Context
	in       inbox
	patience time.Duration
	// held is an answer that waits for the messages that came during its request. Whoever takes it sends it.
	held atomic.Pointer[func()]
	// ended gets the reason for the end of the reading, once.
	ended chan error
}

func (l *readLoop) run() {
	var err error
	for err == nil && l.ctx.Err() == nil {
		var line, tail []byte
		line, tail, err = l.in.next()
		j := l.handle(line, tail)
		if l.held.Load() != nil && l.in.canLeave() {
			l.starter.Go(l.sendHeld) // not here, since the client may be slow to read
		}
		switch {
		case j == nil:
		case err != nil || !l.in.canLeave() || !l.flights.onlyOne():
			l.starter.Go(j.run)
		case !l.runHere(j):
			return
		}
	}
	l.ended <- err
}

// handle takes what inbox.next gives, and returns a job if there is one to run.
func (l *readLoop) handle(line, tail []byte) (j *job) {
	var reply []byte
	if tail != nil {
		reply = salvage(line, tail).refusal(fault.New(fault.InputTooLarge, "the message is over %d MiB; send it in parts", maxMessage>>20))
	} else if messages := l.batchIn(line); messages != nil {
		l.dispatchBatch(l.ctx, messages)
	} else if len(bytes.TrimSpace(line)) > 0 {
		reply, j, _ = l.dispatch(l.ctx, line, l.out.deliver)
	}
	l.out.sendFromLoop(outgoing{line: reply})
	return j
}

// runHere runs a job, and reports whether this goroutine is still the one that reads.
func (l *readLoop) runHere(j *job) (reading bool) {
	relief := time.AfterFunc(l.patience, func() { l.starter.Go(l.run) })
	reply := j.answer()
	if l.in.hasArrived() { // it may cancel this request, whose output must then stay unread, so the answer waits for it
		l.held.Store(new(func() { j.finish(reply) }))
		time.AfterFunc(l.patience, l.sendHeld) // it may be only the start of a message
	} else {
		j.finish(reply)
	}
	return relief.Stop()
}

// sendHeld sends the held answer, if there is one. There can't be two, since it counts as an unanswered request.
func (l *readLoop) sendHeld() {
	if send := l.held.Swap(nil); send != nil {
		(*send)()
	}
}
