package tmuxd

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
)

const (
	opQuestions = "questions"
	opAnswer    = "answer"

	// subscribePatience is how long a question waits for a viewer that may be about to follow.
	subscribePatience = time.Second
	maxQuestions      = 64
)

func init() {
	operations[opQuestions] = onServer(repeatable, pushQuestions)
	operations[opAnswer] = onServer(repeatable, takeAnswer) // the ledger has no business with a secret
	forViewers[opQuestions], forViewers[opAnswer] = true, true
}

type posedQuestion struct {
	ID string `json:"id"`
	secret.Question
}

// questionsEvent lists all that are open, so a viewer that joins late or skips an event misses nothing.
type questionsEvent struct {
	Open []posedQuestion `json:"open"`
}

type answerParams struct {
	ID     string `json:"id"`
	Secret []byte `json:"secret,omitempty"`
	Cancel bool   `json:"cancel,omitempty"`
}

type openQuestion struct {
	posedQuestion
	answer chan answerParams // has room for the only one
}

// board holds a process's open questions.
type board struct {
	created time.Time

	mu        sync.Mutex
	open      []*openQuestion
	followers int
	changed   chan struct{} // closed and replaced at each change
}

func newBoard() *board { return &board{created: time.Now(), changed: make(chan struct{})} }

func (b *board) change(edit func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit()
	close(b.changed)
	b.changed = make(chan struct{})
}

func (b *board) look() (event questionsEvent, followers int, changed <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, q := range b.open {
		event.Open = append(event.Open, q.posedQuestion)
	}
	return event, b.followers, b.changed
}

// settle closes a question with an answer, and reports whether it was still open.
func (b *board) settle(answer answerParams) (open bool) {
	b.change(func() {
		i := slices.IndexFunc(b.open, func(q *openQuestion) bool { return q.ID == answer.ID })
		if open = i >= 0; open {
			b.open[i].answer <- answer
			b.open = slices.Delete(b.open, i, i+1)
		}
	})
	return open
}

// Ask is a secret.Channel that puts the question to every viewer, and takes the first answer.
func (p *Published) Ask(ctx context.Context, question secret.Question) ([]byte, error) {
	q := &openQuestion{posedQuestion{rand.Text(), question}, make(chan answerParams, 1)}
	full := false
	p.board.change(func() {
		if full = len(p.board.open) >= maxQuestions; !full {
			p.board.open = append(p.board.open, q)
		}
	})
	if full {
		return nil, fault.New(fault.Timeout, "too many questions are waiting for the person; try again")
	}
	err := p.awaitAnswer(ctx, q)
	if p.board.settle(answerParams{ID: q.ID}) {
		return nil, err
	}
	switch answer := <-q.answer; {
	case ctx.Err() != nil:
		clear(answer.Secret)
		return nil, ctx.Err()
	case answer.Cancel:
		clear(answer.Secret)
		return nil, secret.ErrCancelled
	default:
		return answer.Secret, nil
	}
}

// awaitAnswer returns nil once q has its answer.
func (p *Published) awaitAnswer(ctx context.Context, q *openQuestion) error {
	patience := 2*scanEvery - time.Since(p.board.created) // viewers may not have found a new socket yet
	if p.server.peers.Load() > 0 {
		patience = subscribePatience
	}
	grace, endGrace := context.WithTimeout(context.Background(), patience)
	defer endGrace()
	for {
		_, followers, changed := p.board.look()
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

func boardOf(c *exchange) (*board, error) {
	if h, ok := c.host.(ownHost); ok {
		return h.board, nil
	}
	return nil, fault.New(fault.InvalidParams, "the daemon asks no questions")
}

func pushQuestions(ctx context.Context, c *exchange, _ none) (none, error) {
	b, err := boardOf(c)
	if err != nil {
		return none{}, err
	}
	b.change(func() { b.followers++ })
	defer b.change(func() { b.followers-- })
	for {
		event, _, changed := b.look()
		if err := push(c, event); err != nil {
			return none{}, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return none{}, ctx.Err()
		}
	}
}

func takeAnswer(_ context.Context, c *exchange, answer answerParams) (none, error) {
	b, err := boardOf(c)
	if err == nil && !b.settle(answer) {
		err = fault.New(fault.InvalidParams, "the question is no longer open")
	}
	if err != nil {
		clear(answer.Secret)
	}
	return none{}, err
}
