package tmuxd

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"pty-mcp/internal/secret"
	"pty-mcp/internal/sys/dirs"
)

const scanEvery = 250 * time.Millisecond

// Asked is an open question and the way to answer it.
type Asked struct {
	ID string
	secret.Question
	client *Client
}

// Answer sends the person's answer, and zeroes it.
func (a Asked) Answer(ctx context.Context, answer []byte) error {
	defer clear(answer)
	l, err := a.client.reconnect(ctx, callBackOff)
	if err != nil {
		return err
	}
	// The line is put together here because an encoder would leave copies that can't be zeroed.
	id, tail := a.client.newID(), "\"}}\n"
	line := envelope(request{ID: id, Op: opAnswer}, "params", answerParams{ID: a.ID})
	line = append(line[:len(line)-len("}}\n")], `,"secret":"`...)
	line = slices.Grow(line, base64.StdEncoding.EncodedLen(len(answer))+len(tail))
	line = append(base64.StdEncoding.AppendEncode(line, answer), tail...)
	defer clear(line)
	defer l.flush()
	reply, err := l.exchange(ctx, id, line, quickTimeout, nil)
	if err == nil {
		_, err = decodeAnswer[none](reply)
	}
	return err
}

// Cancel says that the person declines.
func (a Asked) Cancel(ctx context.Context) error {
	_, err := call[none](ctx, a.client, opAnswer, "", answerParams{ID: a.ID, Cancel: true}, quickTimeout)
	return err
}

// asker is a process whose questions are being followed.
type asker struct {
	client *Client
	heard  context.Context // ends at the first event, or with the subscription
	over   context.Context
}

// questionFeed merges the questions of several processes.
type questionFeed struct {
	onChange func([]Asked)
	workers  sync.WaitGroup
	askers   map[string]asker // by socket

	mu   sync.Mutex
	open []Asked
}

// FollowQuestions reports the open questions of every pty-mcp process on this machine, oldest first, until ctx
// ends. It calls ready once it follows those that are running. Neither function may block.
func FollowQuestions(ctx context.Context, ready func(), onChange func([]Asked)) {
	f := &questionFeed{onChange: onChange, askers: map[string]asker{}}
	defer f.workers.Wait()
	f.scan(ctx)
	limited, cancel := context.WithTimeout(ctx, subscribePatience) // a stopped process must not hold up the viewer
	defer cancel()
	for _, a := range f.askers {
		select {
		case <-a.heard.Done():
		case <-limited.Done():
		}
	}
	ready()
	for sleep(ctx, scanEvery) {
		f.scan(ctx)
	}
}

func (f *questionFeed) scan(ctx context.Context) {
	dir, err := dirs.Runtime()
	if err != nil {
		return
	}
	entries, _ := os.ReadDir(dir) // the next scan tries again
	present := map[string]bool{}
	for _, entry := range entries {
		if ours, _ := filepath.Match("mcp-*.sock", entry.Name()); ours && entry.Type()&os.ModeSocket != 0 {
			present[filepath.Join(dir, entry.Name())] = true
		}
	}
	for path, a := range f.askers {
		if a.over.Err() != nil || !present[path] && !a.client.Connected() {
			a.client.Close()
			delete(f.askers, path)
		}
	}
	for path := range present {
		if _, followed := f.askers[path]; !followed {
			f.askers[path] = f.subscribe(ctx, path)
		}
	}
}

func (f *questionFeed) subscribe(ctx context.Context, path string) asker {
	client := NewClient(DialSocket(path), false)
	ctx, end := context.WithCancel(ctx)
	heard, hear := context.WithCancel(ctx)
	f.workers.Go(func() {
		defer client.Close()
		defer end()
		// Whatever ends the subscription, the next scan renews it if the socket is still there.
		_ = follow(ctx, client, opQuestions, "", func() none { return none{} }, func(e questionsEvent) {
			f.update(client, e.Open)
			hear()
		}, end)
		f.update(client, nil)
	})
	return asker{client, heard, ctx}
}

// update replaces one process's questions, keeping the places of those that remain.
func (f *questionFeed) update(client *Client, posed []posedQuestion) {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := slices.Clone(f.open)
	f.open = slices.DeleteFunc(f.open, func(a Asked) bool {
		return a.client == client && !slices.Contains(posed, posedQuestion{a.ID, a.Question})
	})
	for _, q := range posed[:min(len(posed), maxQuestions)] {
		if a := (Asked{q.ID, q.Question, client}); !slices.Contains(f.open, a) {
			f.open = append(f.open, a)
		}
	}
	if !slices.Equal(before, f.open) {
		f.onChange(slices.Clone(f.open))
	}
}
