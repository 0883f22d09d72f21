package mcp

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/sessions"
)

const maxKeptReplies = 16

// keptReply is a person's reply to the message of an ask_person.
type keptReply struct {
	session       sessions.Handle
	message, text string
}

// replies keeps those whose call was cancelled, for the session's next answer. The zero value is ready.
type replies struct {
	mu   sync.Mutex
	kept []keptReply
}

// keepIfUndelivered keeps a reply unless the answer of ctx's call reaches the client.
func (r *replies) keepIfUndelivered(ctx context.Context, reply keptReply) {
	keep := func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.kept = append(r.kept[max(0, len(r.kept)+1-maxKeptReplies):], reply)
	}
	if holder := receipt.From(ctx); holder != nil && !holder.Add(receipt.Receipt{Undo: keep}) {
		keep()
	}
}

// take returns the oldest reply that fits, or one with no text.
func (r *replies) take(ctx context.Context, fits func(keptReply) bool) keptReply {
	r.mu.Lock()
	i := slices.IndexFunc(r.kept, fits)
	if i < 0 {
		r.mu.Unlock()
		return keptReply{}
	}
	reply := r.kept[i]
	r.kept = slices.Delete(r.kept, i, i+1)
	r.mu.Unlock()
	r.keepIfUndelivered(ctx, reply)
	return reply
}

// takeAnswerTo is for a call that is made again. A reply never stands as the answer to another message.
func (r *replies) takeAnswerTo(ctx context.Context, session sessions.Handle, message string) string {
	return r.take(ctx, func(k keptReply) bool { return k.session == session && k.message == message }).text
}

// takeWarning tells a session's kept reply, if it has one.
func (r *replies) takeWarning(ctx context.Context, session sessions.Handle) string {
	reply := r.take(ctx, func(k keptReply) bool { return k.session == session })
	if reply.text == "" {
		return ""
	}
	return fmt.Sprintf("to your cancelled ask_person %.80q the person replied %q", reply.message, reply.text)
}
