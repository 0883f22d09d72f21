package prompts

import (
	"context"
	"errors"
	"sync"
	"testing"

	"pty-mcp/internal/secret"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/tmuxd/internal/rpc"
)

// questionViewer follows questions until leave is called. sees waits until n are open.
func questionViewer(t *testing.T) (sees func(n int) []Asked, leave func()) {
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	ready, changes := make(chan struct{}), make(chan []Asked, 64)
	go func() {
		defer close(changes)
		Follow(ctx, func() { close(ready) }, func(open []Asked) { changes <- open })
	}()
	<-ready
	t.Cleanup(cancel)
	return func(n int) []Asked {
		for open := range changes {
			if len(open) == n {
				return open
			}
		}
		t.Fatalf("there were never %d questions", n)
		return nil
	}, cancel
}

func TestAskingViewers(t *testing.T) {
	testenv.Home(t)
	server := rpc.NewServer(t.Context(), rpc.Config{ViewersOnly: true})
	board := NewBoard(server)
	sock := termtest.Must(rpc.Listen(termtest.Must(rpc.NewProcessSocket())(t)))(t)
	var serving sync.WaitGroup
	serving.Go(func() { server.Run(sock) })
	t.Cleanup(serving.Wait)
	ask := func(ctx context.Context) (gives func(string, error)) {
		var answer []byte
		done := make(chan error, 1)
		go func() {
			var err error
			answer, err = board.Ask(ctx, secret.Question{Prompt: "Password:"})
			done <- err
		}()
		return func(want string, wantErr error) {
			t.Helper()
			if err := <-done; string(answer) != want || !errors.Is(err, wantErr) {
				t.Fatalf("got %q, %v; want %q, %v", answer, err, want, wantErr)
			}
		}
	}
	ask(t.Context())("", secret.ErrNobody)

	sees, leave := questionViewer(t)
	gives := ask(t.Context())
	first := sees(1)[0]
	lateSees, lateLeave := questionViewer(t)
	typed := []byte("pä\"ss")
	if err := lateSees(1)[0].Answer(t.Context(), typed); err != nil || typed[0] != 0 {
		t.Fatalf("answering gave %v, and left %q", err, typed)
	}
	gives("pä\"ss", nil)
	sees(0)
	if first.Answer(t.Context(), []byte("second")) == nil {
		t.Error("a second answer was taken")
	}
	lateLeave()

	gives = ask(t.Context())
	if err := sees(1)[0].Cancel(t.Context()); err != nil {
		t.Fatal(err)
	}
	gives("", secret.ErrCancelled)
	sees(0)

	ctx, cancel := context.WithCancel(t.Context())
	gives = ask(ctx)
	sees(1)
	cancel()
	gives("", context.Canceled)
	sees(0)

	gives = ask(t.Context())
	sees(1)
	leave()
	gives("", secret.ErrNobody)
}
