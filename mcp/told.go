package mcp

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/sessions"
)

// maxTold bounds what is remembered. What has been forgotten is only told again.
const maxTold = 64

// facts are what a brief answer doesn't repeat.
type facts struct {
	prompt, cwd string
	highlights  []sessions.Highlight
}

// told holds the facts that each conversation was last given about each session, the latest last.
type told struct {
	mu      sync.Mutex
	entries []*toldEntry
}

type toldEntry struct {
	conversation string
	session      sessions.Handle
	facts
}

// swap notes the facts in a call's answer, and returns those from before. An answer with no cwd leaves the old one standing.
func (t *told) swap(ctx context.Context, c *call, now facts) (before facts) {
	entry := &toldEntry{c.conversation.id, c.session, now}
	t.mu.Lock()
	if i := t.index(entry); i >= 0 {
		before = t.entries[i].facts
		t.entries = slices.Delete(t.entries, i, i+1)
	}
	entry.cwd = cmp.Or(now.cwd, before.cwd)
	t.entries = append(slices.Delete(t.entries, 0, max(0, len(t.entries)+1-maxTold)), entry)
	t.mu.Unlock()
	forget := func() { t.forget(entry.session) }
	if !receipt.From(ctx).Add(receipt.Receipt{Commit: func() { t.delivered(entry) }, Undo: forget}) {
		forget()
	}
	return before
}

func (t *told) index(like *toldEntry) int {
	return slices.IndexFunc(t.entries, func(e *toldEntry) bool { return e.conversation == like.conversation && e.session == like.session })
}

// delivered allows for two answers being written in the other order, after which it is not known what the reader believes.
func (t *told) delivered(entry *toldEntry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := t.index(entry); i >= 0 {
		if latest := t.entries[i]; latest.prompt != entry.prompt || latest.cwd != entry.cwd || !slices.Equal(latest.highlights, entry.highlights) {
			t.entries = slices.Delete(t.entries, i, i+1)
		}
	}
}

func (t *told) forget(session sessions.Handle) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.entries = slices.DeleteFunc(t.entries, func(e *toldEntry) bool { return e.session == session })
}
