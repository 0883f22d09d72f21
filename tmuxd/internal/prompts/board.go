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
	"pty-mcp/internal/person"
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
	// A viewer follows and answers each list separately, and an older one knows only the first.
	secrets, requests *list
}

// NewBoard returns a board whose questions a server offers to viewers.
func NewBoard(server *rpc.Server) *Board {
	b := &Board{newList(server), newList(server)}
	rpc.Handle(server, wire.Questions, b.secrets.push)
	rpc.Handle(server, wire.Answer, func(_ context.Context, _ rpc.Exchange[wire.None], p wire.AnswerParams) (wire.None, error) {
		return wire.None{}, b.secrets.take(p.ID, answer{yes: !p.Cancel, secret: p.Secret})
	})
	rpc.Handle(server, wire.Requests, b.requests.push)
	rpc.Handle(server, wire.Respond, func(_ context.Context, _ rpc.Exchange[wire.None], p wire.RespondParams) (wire.None, error) {
		return wire.None{}, b.requests.take(p.ID, answer{yes: p.Yes, reply: p.Reply})
	})
	return b
}

// Ask puts a question to every viewer, and takes the first answer.
func (b *Board) Ask(ctx context.Context, question secret.Question) ([]byte, error) {
	a, err := b.secrets.ask(ctx, wire.Question{Question: question})
	if err == nil && !a.yes {
		clear(a.secret)
		return nil, secret.ErrCancelled
	}
	return a.secret, err
}

// Approve is a person.Approver.
func (b *Board) Approve(ctx context.Context, approval person.Approval) (yes bool, err error) {
	a, err := b.requests.ask(ctx, wire.Question{Approval: &approval})
	return a.yes, err
}

// Call shows a call in every viewer, also one that is opened later, until somebody replies or ctx ends.
func (b *Board) Call(ctx context.Context, call person.Call) (reply string, err error) {
	a, err := b.requests.ask(ctx, wire.Question{Call: &call})
	return a.reply, err
}

// ViewedSince reports whether a viewer that shows calls has been open at any time since then.
func (b *Board) ViewedSince(then time.Time) bool {
	b.requests.mu.Lock()
	defer b.requests.mu.Unlock()
	return b.requests.followers > 0 || b.requests.lastLeft.After(then)
}

// list holds the questions that one operation pushes, and counts the viewers that follow it.
type list struct {
	server  *rpc.Server
	created time.Time

	mu        sync.Mutex
	open      []*openQuestion
	followers int
	lastLeft  time.Time     // when a follower last went away
	changed   chan struct{} // closed and replaced at each change
}

type openQuestion struct {
	wire.Question
	answer chan answer // has room for the only one
}

type answer struct {
	yes    bool
	secret []byte
	reply  string
}

func newList(server *rpc.Server) *list {
	return &list{server: server, created: time.Now(), changed: make(chan struct{})}
}

func (l *list) ask(ctx context.Context, question wire.Question) (answer, error) {
	question.ID = rand.Text()
	q := &openQuestion{question, make(chan answer, 1)}
	if !l.add(q) {
		return answer{}, fault.New(fault.Timeout, "too many questions are waiting for the person; try again")
	}
	err := l.awaitAnswer(ctx, q)
	if unanswered := l.close(q.ID, answer{}); unanswered {
		return answer{}, err
	}
	a := <-q.answer
	// A late secret or yes must not be acted on. A reply is only words, and the person was told that it arrived.
	if ctx.Err() != nil && q.Call == nil {
		clear(a.secret)
		return answer{}, ctx.Err()
	}
	return a, nil
}

// awaitAnswer returns nil once q has its answer.
func (l *list) awaitAnswer(ctx context.Context, q *openQuestion) error {
	patience := 2*scanEvery - time.Since(l.created) // viewers may not have found a new socket yet
	if l.server.HasPeers() {
		patience = subscribePatience
	}
	grace, endGrace := context.WithTimeout(context.Background(), patience)
	defer endGrace()
	for {
		_, followers, changed := l.snapshot()
		var expired <-chan struct{}
		switch {
		case len(q.answer) > 0:
			return nil
		case followers > 0 || q.Call != nil:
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
func (l *list) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
	close(l.changed)
	l.changed = make(chan struct{})
}

func (l *list) snapshot() (event wire.OpenQuestions, followers int, changed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, q := range l.open {
		event.Open = append(event.Open, q.Question)
	}
	return event, l.followers, l.changed
}

// add reports whether there was room.
func (l *list) add(q *openQuestion) (added bool) {
	l.change(func() {
		added = len(l.open) < maxQuestions
		if added {
			l.open = append(l.open, q)
		}
	})
	return added
}

// close ends a question with an answer, and reports whether it was still open.
func (l *list) close(id string, a answer) (wasOpen bool) {
	l.change(func() {
		i := slices.IndexFunc(l.open, func(q *openQuestion) bool { return q.ID == id })
		wasOpen = i >= 0
		if wasOpen {
			l.open[i].answer <- a
			l.open = slices.Delete(l.open, i, i+1)
		}
	})
	return wasOpen
}

func (l *list) push(ctx context.Context, x rpc.Exchange[wire.OpenQuestions], _ wire.None) (wire.None, error) {
	l.change(func() { l.followers++ })
	defer l.change(func() { l.followers, l.lastLeft = l.followers-1, time.Now() })
	for {
		event, _, changed := l.snapshot()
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

func (l *list) take(id string, a answer) error {
	if !l.close(id, a) {
		clear(a.secret)
		return fault.New(fault.InvalidParams, "the question is no longer open")
	}
	return nil
}
