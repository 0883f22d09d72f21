package prompts

import (
	"context"
	"slices"
	"sync"
	"time"

	"pty-mcp/internal/secret"
	"pty-mcp/internal/sys/delay"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

const (
	scanEvery     = 250 * time.Millisecond
	answerTimeout = 5 * time.Second
)

// Asked is an open question and the way to answer it.
type Asked struct {
	ID string
	secret.Question
	client *rpc.Client
}

// Answer sends the person's answer, and zeroes it.
func (a Asked) Answer(ctx context.Context, answer []byte) error {
	defer clear(answer)
	return rpc.CallWithSecret(ctx, a.client, wire.Answer, wire.AnswerParams{ID: a.ID}, answer, answerTimeout)
}

// Cancel says that the person declines.
func (a Asked) Cancel(ctx context.Context) error {
	_, err := rpc.Call(ctx, a.client, wire.Answer, "", wire.AnswerParams{ID: a.ID, Cancel: true}, answerTimeout)
	return err
}

// subscription follows one process's questions.
type subscription struct {
	client *rpc.Client
	life   context.Context
	// heard is closed at the first event, or when the subscription ends.
	heard <-chan struct{}
}

// feed merges the questions of several processes.
type feed struct {
	onChange      func([]Asked)
	workers       sync.WaitGroup
	subscriptions map[string]subscription // by socket

	mu   sync.Mutex
	open []Asked
}

// Follow reports the open questions of every pty-mcp process on this machine, oldest first, until ctx
// ends. It calls ready once it follows those that are running. Neither function may block.
func Follow(ctx context.Context, ready func(), onChange func([]Asked)) {
	f := &feed{onChange: onChange, subscriptions: map[string]subscription{}}
	defer f.workers.Wait()
	f.scan(ctx)
	limited, cancel := context.WithTimeout(ctx, subscribePatience) // a stopped process must not hold up the viewer
	defer cancel()
	for _, s := range f.subscriptions {
		select {
		case <-s.heard:
		case <-limited.Done():
		}
	}
	ready()
	for delay.For(ctx, scanEvery) == nil {
		f.scan(ctx)
	}
}

func (f *feed) scan(ctx context.Context) {
	sockets, _ := rpc.Sockets() // the next scan tries again
	for path, s := range f.subscriptions {
		gone := !slices.Contains(sockets, path) && !s.client.Connected()
		if gone || s.life.Err() != nil {
			s.client.Close()
			delete(f.subscriptions, path)
		}
	}
	for _, path := range sockets {
		if _, followed := f.subscriptions[path]; !followed && rpc.IsProcessSocket(path) {
			f.subscriptions[path] = f.subscribe(ctx, path)
		}
	}
}

func (f *feed) subscribe(ctx context.Context, path string) subscription {
	client := rpc.NewClient(rpc.DialSocket(path), false)
	ctx, end := context.WithCancel(ctx)
	heard, hear := context.WithCancel(ctx)
	f.workers.Go(func() {
		defer client.Close()
		defer end()
		// Whatever ends the subscription, the next scan renews it if the socket is still there.
		_ = rpc.Follow(ctx, client, wire.Questions, "", rpc.Stream[wire.None, wire.OpenQuestions]{
			OnEvent: func(e wire.OpenQuestions) {
				f.update(client, e.Open)
				hear()
			},
			OnLost: end,
		})
		f.update(client, nil)
	})
	return subscription{client, ctx, heard.Done()}
}

// update replaces one process's questions, keeping the places of those that remain.
func (f *feed) update(client *rpc.Client, questions []wire.Question) {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := slices.Clone(f.open)
	f.open = slices.DeleteFunc(f.open, func(a Asked) bool {
		return a.client == client && !slices.Contains(questions, wire.Question{ID: a.ID, Question: a.Question})
	})
	for _, q := range questions[:min(len(questions), maxQuestions)] {
		if a := (Asked{q.ID, q.Question, client}); !slices.Contains(f.open, a) {
			f.open = append(f.open, a)
		}
	}
	if !slices.Equal(before, f.open) {
		f.onChange(slices.Clone(f.open))
	}
}
