package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"
)

const (
	firstRetry = 50 * time.Millisecond
	lastRetry  = 5 * time.Second
	// orphanCheck is how often an idle process looks for records that a dead one left.
	orphanCheck = 15 * time.Second
)

// deliver empties the spool whenever there is reason to, and once more when the trail closes.
func (t *Trail) deliver(ctx context.Context) {
	defer close(t.done)
	for retry := firstRetry; ; {
		wake, pause := t.wake, orphanCheck
		if t.flush(ctx) == nil {
			retry = firstRetry
		} else { // new records are no reason to press a collector that is down
			wake, pause, retry = nil, retry, min(2*retry, lastRetry)
		}
		select {
		case <-wake:
		case <-t.recovered:
		case <-time.After(pause):
		case <-t.closing:
			_ = t.flush(ctx) // what remains is for the next process
			return
		}
	}
}

func (t *Trail) flush(ctx context.Context) error {
	turn, err := t.spool.turn(ctx)
	if err != nil {
		return err
	}
	defer turn.Close()
	return t.send(ctx, nil)
}

// send posts records in order until none is left or, if until is given, that one has had its answer.
// The caller holds the turn.
func (t *Trail) send(ctx context.Context, until []byte) error {
	for {
		line, err := t.spool.peek(ctx)
		if err != nil {
			return err
		}
		if line == nil {
			if until != nil {
				return errors.New("the record vanished from the spool")
			}
			return nil
		}
		answer := errRejected // for a torn line
		if json.Valid(line) {
			answer = t.client.post(ctx, line)
		}
		var lost, carried int
		if errors.Is(answer, errRejected) {
			carried = noticed(line)
			lost = max(carried, 1)
		} else if answer != nil {
			return answer
		}
		if err := t.spool.advance(ctx, line, lost); err != nil {
			return err
		}
		// A rejected notice gives rise to another, so going straight on would never end.
		if bytes.Equal(line, until) || until == nil && carried > 0 {
			return answer
		}
	}
}

// store returns nil once the collector has the line. It holds the turn from before the line is queued,
// so that no other process can receive the collector's answer in its place.
func (t *Trail) store(ctx context.Context, line []byte) (queued bool, err error) {
	turn, err := t.spool.turn(ctx)
	if err != nil {
		return false, err
	}
	defer turn.Close()
	// The backlog goes first, since it may fill the spool.
	if err := t.send(ctx, nil); err != nil && !errors.Is(err, errRejected) {
		return false, err
	}
	if err := t.spool.add(ctx, false, line); err != nil {
		return false, err
	}
	return true, t.send(ctx, line)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
