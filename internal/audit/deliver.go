package audit

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"pty-mcp/internal/sys/filelock"
)

const (
	firstRetry = 50 * time.Millisecond
	lastRetry  = 5 * time.Second
	// orphanCheck is how often an idle process looks for records that a dead one left.
	orphanCheck = 15 * time.Second
	// clogLimit is how many bytes of delivered records may wait in the shared spool for a suspended process to remove them.
	// It keeps the spool from filling, and the repeats few enough for the collector to remember.
	clogLimit = 1 << 20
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

// flush delivers this process's backlog, and then the private spools of processes that have ended.
func (t *Trail) flush(ctx context.Context) error {
	own := t.sendBacklog(ctx)
	if ignoreRejected(own) != nil {
		return own
	}
	spools, err := t.queue.shared.privateSpools()
	for _, s := range spools {
		err = errors.Join(err, t.adopt(ctx, s))
	}
	return errors.Join(own, err)
}

// adopt delivers and removes a private spool, unless a process still holds it.
func (t *Trail) adopt(ctx context.Context, s *spool) error {
	turn, err := s.turn(ctx, 0)
	if errors.Is(err, filelock.ErrHeld) || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer turn.Close()
	if err := t.send(ctx, s, t.sendBacklog); err != nil {
		return err
	}
	return os.RemoveAll(s.dir)
}

// sendBacklog delivers the shared spool and this process's private one.
func (t *Trail) sendBacklog(ctx context.Context) error {
	select {
	case t.delivering <- struct{}{}:
		defer func() { <-t.delivering }()
	case <-ctx.Done():
		return ctx.Err()
	}
	err := t.sendShared(ctx)
	if private := t.queue.privateSpool(); private != nil && ignoreRejected(err) == nil {
		return t.send(ctx, private, t.sendShared)
	}
	return err
}

// sendShared delivers the shared spool, in its turn if that can be had.
func (t *Trail) sendShared(ctx context.Context) error {
	turn, err := t.awaitTurn(ctx)
	if err == nil {
		err = t.send(ctx, t.queue.shared, nil)
		_ = turn.Close()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if t.stalled = errors.Is(err, filelock.ErrHeld); t.stalled {
		return t.sendCopies(ctx)
	}
	t.queue.clogged.Store(false)
	return err
}

// awaitTurn waits for as long as the turn's holder is delivering records.
func (t *Trail) awaitTurn(ctx context.Context) (*os.File, error) {
	shared := t.queue.shared
	turn, err := shared.turn(ctx, 0)
	for errors.Is(err, filelock.ErrHeld) && !t.stalled && ctx.Err() == nil {
		before, _ := shared.look(position{}) // a spool that can't be read shows no progress
		turn, err = shared.turn(ctx, lockPatience)
		if after, _ := shared.look(position{}); after.head == before.head {
			break
		}
	}
	return turn, err
}

// sendCopies posts the shared spool's records in order, but leaves them in it. Whoever next has the turn
// posts them again, and counts any that are torn or rejected.
func (t *Trail) sendCopies(ctx context.Context) error {
	for {
		seen, err := t.queue.shared.look(t.copied)
		if err != nil || seen.line == nil {
			return err
		}
		if err := ignoreRejected(t.post(ctx, seen.line)); err != nil {
			return err
		}
		t.copied = seen.end
		t.queue.clogged.Store(seen.end.offset-seen.Next > clogLimit)
	}
}

// send posts and removes a spool's records in order. The caller holds its turn.
// If older is given, it delivers whatever must arrive before each record.
func (t *Trail) send(ctx context.Context, s *spool, older func(context.Context) error) error {
	for {
		line, err := s.peek(ctx)
		if err != nil || line == nil {
			return err
		}
		if older != nil {
			if err := ignoreRejected(older(ctx)); err != nil {
				return err
			}
		}
		answer := t.post(ctx, line)
		var lost, carried int
		if errors.Is(answer, errRejected) {
			carried = noticed(line)
			lost = max(carried, 1)
		} else if answer != nil {
			return answer
		}
		if err := s.advance(ctx, line, lost); err != nil {
			return err
		}
		// A rejected notice gives rise to another, so going straight on would never end.
		if carried > 0 {
			return answer
		}
	}
}

func (t *Trail) post(ctx context.Context, line []byte) error {
	if !json.Valid(line) { // it was torn by a crash
		return errRejected
	}
	return t.client.post(ctx, line)
}

// ignoreRejected is for callers whose own records shouldn't wait for one that can never be stored.
func ignoreRejected(err error) error {
	if errors.Is(err, errRejected) {
		return nil
	}
	return err
}

// store returns nil once the collector has the backlog and then the line.
// The line needs no spool: if the process dies first, nothing was typed.
func (t *Trail) store(ctx context.Context, line []byte) (posted bool, err error) {
	if err := ignoreRejected(t.sendBacklog(ctx)); err != nil {
		return false, err
	}
	return true, t.client.post(ctx, line)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
