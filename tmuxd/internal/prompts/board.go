// Package prompts carries questions from a pty-mcp process to the viewers in which a person can answer them.
// A Board is the asking side, and Follow the viewer's.
package prompts

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

const (
	// subscribePatience is how long a question waits for a viewer that may be about to follow.
	subscribePatience = time.Second
	maxQuestions      = 64
)

// Board holds a process's open questions.
type Board struct {
	server  *rpc.Server
	created time.Time

	mu        sync.Mutex
	open      []*openQuestion
	followers int
	changed   chan struct{} // closed and replaced at each change
}

type openQuestion struct {
	wire.Question
	answer chan wire.AnswerParams // has room for the only one
}

// NewBoard returns a board whose questions a server offers to viewers.
func NewBoard(server *rpc.Server) *Board {
	b := &Board{server: server, created: time.Now(), changed: make(chan struct{})}
	rpc.Handle(server, wire.Questions, b.pushQuestions)
	rpc.Handle(server, wire.Answer, b.takeAnswer)
	return b
}

// Ask puts a question to every viewer, and takes the first answer.
func (b *Board) Ask(ctx context.Context, question secret.Question) ([]byte, error) {
	q := &openQuestion{wire.Question{ID: rand.Text(), Question: question}, make(chan wire.AnswerParams, 1)}
	if !b.add(q) {
		return nil, fault.New(fault.Timeout, "too many questions are waiting for the person; try again")
	}
	err := b.awaitAnswer(ctx, q)
	if unanswered := b.close(wire.AnswerParams{ID: q.ID}); unanswered {
		return nil, err
	}
	answer := <-q.answer
	switch {
	case ctx.Err() != nil:
		clear(answer.Secret)
		return nil, ctx.Err()
	case answer.Cancel:
		clear(answer.Secret)
		return nil, secret.ErrCancelled
	}
	return answer.Secret, nil
}

// awaitAnswer returns nil once q has its answer.
func (b *Board) awaitAnswer(ctx context.Context, q *openQuestion) error {
	patience := 2*scanEvery - time.Since(b.created) // viewers may not have found a new socket yet
	if b.server.HasPeers() {
		patience = subscribePatience
	}
	grace, endGrace := context.WithTimeout(context.Background(), patience)
	defer endGrace()
	for {
		_, followers, changed := b.snapshot()
		var expired <-chan struct{}
		switch {
		case len(q.answer) > 0:
			return nil
		case followers > 0:
			endGrace()
		default:
			expired = grace.Done()
		}
		select {
		case <-changed:
		case <-expired:
			return secret.ErrNobody
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// change runs edit under the lock, and wakes all who wait.
func (b *Board) change(edit func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit()
	close(b.changed)
	b.changed = make(chan struct{})
}

func (b *Board) snapshot() (event wire.OpenQuestions, followers int, changed <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, q := range b.open {
		event.Open = append(event.Open, q.Question)
	}
	return event, b.followers, b.changed
}

// add reports whether there was room.
func (b *Board) add(q *openQuestion) (added bool) {
	b.change(func() {
		added = len(b.open) < maxQuestions
		if added {
			b.open = append(b.open, q)
		}
	})
	return added
}

// close ends a question with an answer, and reports whether it was still open.
func (b *Board) close(answer wire.AnswerParams) (wasOpen bool) {
	b.change(func() {
		i := slices.IndexFunc(b.open, func(q *openQuestion) bool { return q.ID == answer.ID })
		wasOpen = i >= 0
		if wasOpen {
			b.open[i].answer <- answer
			b.open = slices.Delete(b.open, i, i+1)
		}
	})
	return wasOpen
}

func (b *Board) pushQuestions(ctx context.Context, x rpc.Exchange[wire.OpenQuestions], _ wire.None) (wire.None, error) {
	b.change(func() { b.followers++ })
	defer b.change(func() { b.followers-- })
	for {
		event, _, changed := b.snapshot()
		if err := x.Push(event); err != nil {
			return wire.None{}, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return wire.None{}, ctx.Err()
		}
	}
}

func (b *Board) takeAnswer(_ context.Context, _ rpc.Exchange[wire.None], answer wire.AnswerParams) (wire.None, error) {
	if !b.close(answer) {
		clear(answer.Secret)
		return wire.None{}, fault.New(fault.InvalidParams, "the question is no longer open")
	}
	return wire.None{}, nil
}
