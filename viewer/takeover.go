package viewer

import (
	"context"
	"errors"
	"sync/atomic"

	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

const (
	maxQueued      = 1 << 15
	maxQueuedBytes = 4 * sessions.MaxInput
	maxBatch       = 256
)

// takeover is one spell of control. Input is queued from the moment it is asked for, so that what a quick
// person types next is neither lost nor taken for the viewer's keys.
type takeover struct {
	queue   chan sessions.HumanInput // closed to hand back, once what is in it has been typed
	pasted  atomic.Int64             // bytes in the queue
	done    chan struct{}
	granted bool
	pointer pointer
}

func newTakeover() *takeover {
	return &takeover{queue: make(chan sessions.HumanInput, maxQueued), done: make(chan struct{})}
}

// send never blocks.
func (t *takeover) send(in sessions.HumanInput) error {
	switch size := int64(len(in.Paste)); {
	case size > sessions.MaxInput:
		return errors.New("the paste is larger than 1 MiB, so none of it was sent")
	case len(t.queue) == cap(t.queue) || t.pasted.Load()+size > maxQueuedBytes:
		return errors.New("input was dropped: the session isn't taking it")
	default:
		t.pasted.Add(size)
		t.queue <- in
		return nil
	}
}

// forward types what is queued, in order, until the queue is closed or ctx ends.
func (t *takeover) forward(ctx context.Context, remote tmuxd.Remote, failed func(error)) {
	for {
		batch := t.nextBatch(ctx)
		if len(batch) == 0 {
			return
		}
		if err := remote.Type(ctx, batch); err != nil && ctx.Err() == nil {
			failed(err)
		}
	}
}

// nextBatch waits for input and takes what has piled up. A paste ends a batch, which bounds its size.
func (t *takeover) nextBatch(ctx context.Context) (batch []sessions.HumanInput) {
	for len(batch) == 0 || len(batch) < maxBatch && len(t.queue) > 0 && batch[len(batch)-1].Paste == "" {
		select {
		case <-ctx.Done():
			return nil
		case in, open := <-t.queue:
			if !open {
				return batch
			}
			t.pasted.Add(-int64(len(in.Paste)))
			batch = append(batch, in)
		}
	}
	return batch
}

// takeOver asks for control, after any earlier spell has finished typing.
func (s *sessionPage) takeOver() {
	t, earlier := newTakeover(), s.lastSpell
	s.control, s.lastSpell = t, t.done
	s.pane.present()
	ctx, release := context.WithCancel(s.ctx)
	granted := make(chan struct{}, 1)
	s.app.spawn(func() {
		defer release()
		select {
		case <-ctx.Done():
		case <-granted:
			s.app.inbox.post(s.ctx, "granted", func() { t.granted = true })
			t.forward(ctx, s.found.Remote, s.report)
		}
	})
	s.app.spawn(func() {
		defer close(t.done)
		defer release()
		if earlier != nil {
			<-earlier
		}
		err := s.found.Remote.Control(ctx, func() {
			select {
			case granted <- struct{}{}:
			default:
			}
		})
		if err != nil {
			s.report(err)
		}
		s.app.inbox.post(s.ctx, "released", func() {
			if s.control == t { // it was refused or lost, and the person may be typing on
				s.control, s.app.hands.stray = nil, true
			}
			if s.lastSpell == t.done {
				s.lastSpell = nil
			}
		})
	})
}
