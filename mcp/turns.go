package mcp

import (
	"context"
	"slices"
	"sync"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
)

// turnTaker is the arguments of an ordered tool.
type turnTaker interface {
	sessionNamer
	timeout() time.Duration
}

// turns keeps each session's ordered calls in arrival order, which goroutines racing for the session's
// own lock would not. Lines are keyed by handle, so a name and an id share one. The limit on calls in
// flight bounds them.
type turns struct {
	mu    sync.Mutex
	lines map[sessions.Handle][]*ticket
	// keys holds each session's latest single key that is still in flight. Keys skip the line.
	keys   map[sessions.Handle]*ticket
	issued int64
}

type ticket struct {
	session sessions.Handle
	taken   time.Time
	// number orders it among all inputs, and after is that of the one which must begin first, or zero.
	number, after int64
	// first is closed when the ticket reaches the head of its line.
	first chan struct{}
}

// take gives an input its place. A key follows the input whose turn it is, but none of those still waiting.
func (t *turns) take(session sessions.Handle, isKey bool) *ticket {
	k := &ticket{session: session, taken: time.Now(), first: make(chan struct{})}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines == nil {
		t.lines, t.keys = map[sessions.Handle][]*ticket{}, map[sessions.Handle]*ticket{}
	}
	t.issued++
	if k.number = t.issued; t.keys[session] != nil {
		k.after = t.keys[session].number
	}
	if line := t.lines[session]; isKey {
		if len(line) > 0 {
			k.after = max(k.after, line[0].number)
		}
		t.keys[session] = k
		close(k.first)
		return k
	}
	if len(t.lines[session]) == 0 {
		close(k.first)
	}
	t.lines[session] = append(t.lines[session], k)
	return k
}

// leave gives up a ticket, whether or not its turn came.
func (t *turns) leave(k *ticket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	line := t.lines[k.session]
	place := slices.Index(line, k)
	if t.keys[k.session] == k {
		delete(t.keys, k.session)
	}
	if place < 0 {
		return
	}
	line = slices.Delete(line, place, place+1)
	if len(line) == 0 {
		delete(t.lines, k.session)
		return
	}
	t.lines[k.session] = line
	if place == 0 {
		close(line[0].first)
	}
}

// await waits for the ticket's turn and says how long that took.
func (k *ticket) await(ctx context.Context, timeout time.Duration) (time.Duration, error) {
	select {
	case <-k.first:
		return 0, nil
	default:
	}
	select {
	case <-k.first:
		if queued := time.Since(k.taken); queued < timeout {
			return queued, nil
		}
	case <-time.After(timeout - time.Since(k.taken)):
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	return 0, fault.New(fault.Timeout,
		"nothing was typed: an earlier input to this session was still waiting after %v; try again, raise timeout_ms, or interrupt it with send_control ctrl+c", timeout)
}
