package prompts

import (
	"context"
	"slices"
	"sync"
	"time"

	"pty-mcp/internal/person"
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
	// With neither Approval nor Call, a secret is asked for. They keep their addresses while the question is open.
	Approval *person.Approval
	Call     *person.Call

	client *rpc.Client
	op     string // that pushed it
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

// Decide answers an approval.
func (a Asked) Decide(ctx context.Context, yes bool) error {
	_, err := rpc.Call(ctx, a.client, wire.Respond, "", wire.RespondParams{ID: a.ID, Yes: yes}, answerTimeout)
	return err
}

// Reply answers a call.
func (a Asked) Reply(ctx context.Context, reply string) error {
	_, err := rpc.Call(ctx, a.client, wire.Respond, "", wire.RespondParams{ID: a.ID, Reply: reply}, answerTimeout)
	return err
}

// listing is an operation that pushes open questions.
type listing = wire.Op[wire.None, wire.None, wire.OpenQuestions]

// subscription follows one process's questions.
type subscription struct {
	client *rpc.Client
	life   context.Context
	// heard has a channel for each listing, which is closed at its first event or its end.
	heard []<-chan struct{}
}

// feed merges the questions of several processes.
type feed struct {
	listings      []listing
	onChange      func([]Asked)
	workers       sync.WaitGroup
	subscriptions map[string]subscription // by socket

	mu   sync.Mutex
	open []Asked
}

// Follow reports the secrets that every pty-mcp process on this machine is asking for, oldest first, until ctx
// ends. It calls ready once it follows those that are running. Neither function may block.
func Follow(ctx context.Context, ready func(), onChange func([]Asked)) {
	follow(ctx, ready, onChange, wire.Questions)
}

// FollowAll is Follow with approvals and calls too.
func FollowAll(ctx context.Context, ready func(), onChange func([]Asked)) {
	follow(ctx, ready, onChange, wire.Questions, wire.Requests)
}

func follow(ctx context.Context, ready func(), onChange func([]Asked), listings ...listing) {
	f := &feed{listings: listings, onChange: onChange, subscriptions: map[string]subscription{}}
	defer f.workers.Wait()
	f.scan(ctx)
	limited, cancel := context.WithTimeout(ctx, subscribePatience) // a stopped process must not hold up the viewer
	defer cancel()
	for _, s := range f.subscriptions {
		for _, heard := range s.heard {
			select {
			case <-heard:
			case <-limited.Done():
			}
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
	s := subscription{client: client, life: ctx}
	var following sync.WaitGroup
	for _, op := range f.listings {
		heard, hear := context.WithCancel(ctx)
		s.heard = append(s.heard, heard.Done())
		following.Go(func() {
			defer hear()
			_ = rpc.Follow(ctx, client, op, "", rpc.Stream[wire.None, wire.OpenQuestions]{
				OnEvent: func(e wire.OpenQuestions) {
					f.update(client, op.Name, e.Open)
					hear()
				},
				OnLost: end,
			})
			f.update(client, op.Name, nil)
			if op == wire.Questions { // an older server refuses the other
				end() // the next scan renews the subscription if the socket is still there
			}
		})
	}
	f.workers.Go(func() {
		defer client.Close()
		defer end()
		following.Wait()
	})
	return s
}

// update replaces the questions of one process's listing, keeping the places of those that remain.
func (f *feed) update(client *rpc.Client, op string, questions []wire.Question) {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := slices.Clone(f.open)
	f.open = slices.DeleteFunc(f.open, func(a Asked) bool {
		return a.client == client && a.op == op && !slices.ContainsFunc(questions, func(q wire.Question) bool { return q.ID == a.ID })
	})
	for _, q := range questions[:min(len(questions), maxQuestions)] {
		known := slices.ContainsFunc(f.open, func(a Asked) bool { return a.client == client && a.ID == q.ID })
		// A newer server may have further kinds of request, which must not pass for a secret's.
		if understood := q.ForSecret() == (op == wire.Questions.Name); understood && !known {
			f.open = append(f.open, Asked{q.ID, q.Question, q.Approval, q.Call, client, op})
		}
	}
	if !slices.Equal(before, f.open) {
		f.onChange(slices.Clone(f.open))
	}
}
