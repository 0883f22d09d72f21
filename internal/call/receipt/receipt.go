// Package receipt keeps an answer that never reaches its caller from using anything up.
//
// Making an answer consumes things: unread output, notices that are told once. Whoever gives them up adds a
// Receipt to the call's Holder, and whoever delivers the answer then commits the holder or undoes it.
// A call whose context has no holder is committed as it returns.
package receipt

import (
	"context"
	"slices"
	"sync"
)

// Receipt stands for what one answer has consumed. Exactly one of its functions is called, once.
// Neither may block for long, and either may be nil.
type Receipt struct {
	Commit, Undo func()
}

// Holder collects the receipts of one call. It is safe for concurrent use.
type Holder struct {
	mu       sync.Mutex
	receipts []Receipt
	closed   bool
}

type key struct{}

// Hold returns a context whose receipts go to a new holder. The caller must Commit or Undo it.
func Hold(ctx context.Context) (context.Context, *Holder) {
	h := &Holder{}
	return context.WithValue(ctx, key{}, h), h
}

// From returns a context's holder, or nil.
func From(ctx context.Context) *Holder {
	h, _ := ctx.Value(key{}).(*Holder)
	return h
}

// Add keeps a receipt. It reports false, and calls nothing, if the call has been given up already. The caller
// must then put back what it took. That lets it call Add while it holds a lock that the receipt needs.
func (h *Holder) Add(r Receipt) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed {
		h.receipts = append(h.receipts, r)
	}
	return !h.closed
}

// Commit says that the answer has been delivered. Only the first Commit or Undo has any effect.
func (h *Holder) Commit() {
	for _, r := range h.close() {
		if r.Commit != nil {
			r.Commit()
		}
	}
}

// Undo says that the answer will not be delivered. The call may still be running.
func (h *Holder) Undo() {
	for _, r := range slices.Backward(h.close()) {
		if r.Undo != nil {
			r.Undo()
		}
	}
}

func (h *Holder) close() []Receipt {
	h.mu.Lock()
	defer h.mu.Unlock()
	receipts := h.receipts
	h.receipts, h.closed = nil, true
	return receipts
}
