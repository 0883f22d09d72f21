package prompts

import (
	"context"
	"errors"
	"sync"
	"testing"

	"pty-mcp/internal/person"
	"pty-mcp/internal/secret"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

// questionViewer follows questions until leave is called. sees waits until n are open.
func questionViewer(t *testing.T, follow func(context.Context, func(), func([]Asked))) (sees func(n int) []Asked, leave func()) {
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	ready, changes := make(chan struct{}), make(chan []Asked, 64)
	go func() {
		defer close(changes)
		follow(ctx, func() { close(ready) }, func(open []Asked) { changes <- open })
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

// publish runs a server, once setUp has given it its handlers.
func publish[T any](t *testing.T, setUp func(*rpc.Server) T) T {
	testenv.Home(t)
	server := rpc.NewServer(t.Context(), rpc.Config{ViewersOnly: true})
	made := setUp(server)
	sock := termtest.Must(rpc.Listen(termtest.Must(rpc.NewProcessSocket())(t)))(t)
	var serving sync.WaitGroup
	serving.Go(func() { server.Run(sock) })
	t.Cleanup(serving.Wait)
	return made
}

// start asks in the background, and returns a function that checks the outcome.
func start[T comparable](t *testing.T, ask func() (T, error)) (gives func(T, error)) {
	var got T
	done := make(chan error, 1)
	go func() {
		var err error
		got, err = ask()
		done <- err
	}()
	return func(want T, wantErr error) {
		t.Helper()
		if err := <-done; got != want || !errors.Is(err, wantErr) {
			t.Fatalf("got %v, %v; want %v, %v", got, err, want, wantErr)
		}
	}
}

func TestAskingViewers(t *testing.T) {
	board := publish(t, NewBoard)
	ask := func(ctx context.Context) (gives func(string, error)) {
		return start(t, func() (string, error) {
			answer, err := board.Ask(ctx, secret.Question{Prompt: "Password:"})
			return string(answer), err
		})
	}
	ask(t.Context())("", secret.ErrNobody)

	sees, leave := questionViewer(t, Follow)
	gives := ask(t.Context())
	first := sees(1)[0]
	lateSees, lateLeave := questionViewer(t, Follow)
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

func TestApprovalsNeedAViewerThatKnowsThem(t *testing.T) {
	board := publish(t, NewBoard)
	approval := person.Approval{Target: "core", Text: "reload"}
	approve := func() (bool, error) { return board.Approve(t.Context(), approval) }
	olderSees, _ := questionViewer(t, Follow)
	start(t, approve)(false, secret.ErrNobody)

	sees, leave := questionViewer(t, FollowAll)
	for _, yes := range []bool{true, false} {
		gives := start(t, approve)
		asked := sees(1)[0]
		if *asked.Approval != approval || asked.Answer(t.Context(), []byte("y")) == nil || asked.Cancel(t.Context()) == nil {
			t.Fatalf("%+v is wrong, or was answered as a secret", asked.Approval)
		}
		if err := asked.Decide(t.Context(), yes); err != nil {
			t.Fatal(err)
		}
		gives(yes, nil)
		sees(0)
	}
	gives := start(t, approve)
	sees(1)
	leave()
	gives(false, secret.ErrNobody)

	answered := start(t, func() (int, error) {
		answer, err := board.Ask(t.Context(), secret.Question{Prompt: "PIN:"})
		return len(answer), err
	})
	if first := olderSees(1)[0]; first.Prompt != "PIN:" || first.Answer(t.Context(), []byte("12")) != nil {
		t.Fatalf("an older viewer was first shown %+v", first)
	}
	answered(2, nil)
}

func TestCallWaitsForALaterViewer(t *testing.T) {
	board := publish(t, NewBoard)
	gives := start(t, func() (string, error) { return board.Call(t.Context(), person.Call{Message: "cable?"}) })
	start(t, func() (bool, error) { return board.Approve(t.Context(), person.Approval{}) })(false, secret.ErrNobody)
	sees, leave := questionViewer(t, FollowAll)
	sees(1)
	leave()
	sees, _ = questionViewer(t, FollowAll)
	if asked := sees(1)[0]; asked.Call.Message != "cable?" || asked.Reply(t.Context(), "done") != nil {
		t.Fatalf("could not reply to %+v", asked.Call)
	}
	gives("done", nil)
}

func TestServerWithoutRequestsIsStillFollowed(t *testing.T) {
	secrets := publish(t, func(server *rpc.Server) *list {
		l := newList(server)
		rpc.Handle(server, wire.Questions, l.push)
		return l
	})
	sees, _ := questionViewer(t, FollowAll)
	gives := start(t, func() (bool, error) {
		a, err := secrets.ask(t.Context(), wire.Question{})
		return a.yes, err
	})
	if err := secrets.take(sees(1)[0].ID, answer{yes: true}); err != nil {
		t.Fatal(err)
	}
	gives(true, nil)
}
