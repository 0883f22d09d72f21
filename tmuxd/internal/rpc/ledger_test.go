package rpc

import (
	"context"
	"errors"
	"strconv"
	"testing"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/tmuxd/internal/wire"
)

func jobWithID(id int, p *Peer) *job {
	_, j := newJob(context.Background(), &wire.Request{ID: strconv.Itoa(id)}, p)
	return j
}

func TestLedgerDropsItsOldestAnswerAtEitherBound(t *testing.T) {
	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	for name, c := range map[string]struct {
		fit, size int
		peer      *Peer
		want      string
	}{
		"many, for a client that is there": {maxKept, 1, &Peer{life: t.Context()}, "commit 0"},
		"large, for one that has gone":     {4, maxKeptBytes / 4, &Peer{life: gone}, "undo 0"},
	} {
		l, answer, settled := newLedger(), make([]byte, c.size), ""
		for id := range c.fit + 1 {
			j := jobWithID(id, c.peer)
			j.receipts.Add(receipt.Receipt{Commit: func() { settled += "commit " + j.id }, Undo: func() { settled += "undo " + j.id }})
			_, _, _ = l.admit(j)
			l.finish(j, answer)
		}
		if isNew, _, err := l.admit(jobWithID(0, c.peer)); isNew || !errors.Is(err, errSpent) || settled != c.want {
			t.Errorf("%s: a retry of the oldest gave %v, %v, after %q", name, isNew, err, settled)
		}
		if _, again, _ := l.admit(jobWithID(1, c.peer)); len(again) != c.size || len(l.jobs) != c.fit {
			t.Errorf("%s: a retry of the next gave %d bytes, and %d are kept", name, len(again), len(l.jobs))
		}
	}
}

func TestLedgerRemembersABoundedNumberOfIDs(t *testing.T) {
	l := newLedger()
	for id := range maxSpent + 1 {
		l.cancel(strconv.Itoa(id))
		l.cancel(strconv.Itoa(id)) // as after a reconnection
	}
	oldestRuns, _, _ := l.admit(jobWithID(0, &Peer{}))
	nextRuns, _, _ := l.admit(jobWithID(1, &Peer{}))
	if !oldestRuns || nextRuns || len(l.spent) != maxSpent {
		t.Errorf("the oldest runs: %v; the next: %v; %d are remembered", oldestRuns, nextRuns, len(l.spent))
	}
}
