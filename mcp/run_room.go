package mcp

import (
	"context"
	"sync"
)

// room lets a target that has met the limit on sessions wait for another target of the same call to finish.
// The zero value is ready.
type room struct {
	mu sync.Mutex
	// inside counts the targets that have a session or are opening one.
	inside int
	// left is closed when the next one leaves.
	left chan struct{}
}

// enter returns a channel that is closed when another target has left. The caller must leave.
func (r *room) enter() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.inside++; r.left == nil {
		r.left = make(chan struct{})
	}
	return r.left
}

func (r *room) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inside--
	close(r.left)
	r.left = make(chan struct{})
}

// await reports whether a place may have come free since left was handed out, and replaces that.
func (r *room) await(ctx context.Context, left *<-chan struct{}) bool {
	r.mu.Lock()
	r.inside--
	hopeless := r.inside == 0 && *left == r.left
	r.mu.Unlock()
	if !hopeless {
		select {
		case <-*left:
		case <-ctx.Done():
		}
	}
	*left = r.enter()
	return !hopeless && ctx.Err() == nil
}
