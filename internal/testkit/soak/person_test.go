package soak

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret/cred"
	"pty-mcp/internal/testkit/credtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
	"pty-mcp/vt"
)

// runPerson answers every question as a viewer would, until the test ends.
func runPerson(t *testing.T) {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	ready := make(chan struct{})
	var answered []tmuxd.Asked
	running.Go(func() {
		tmuxd.FollowAllQuestions(t.Context(), sync.OnceFunc(func() { close(ready) }), func(open []tmuxd.Asked) {
			for _, q := range open {
				if !slices.ContainsFunc(answered, func(a tmuxd.Asked) bool { return a.ID == q.ID }) {
					running.Go(func() { _ = answer(t.Context(), q) }) // a failure shows in the call that has asked
				}
			}
			answered = open
		})
	})
	<-ready
}

func answer(ctx context.Context, q tmuxd.Asked) error {
	switch {
	case q.Approval != nil:
		return q.Decide(ctx, strings.Contains(q.Approval.Text, "ask-yes"))
	case q.Call != nil:
		return q.Reply(ctx, "done: "+q.Call.Message)
	}
	return q.Answer(ctx, []byte(termtest.Password))
}

// judged enters a line that a rule denies, one that the person declines, and one that the person approves.
func judged(l *life) {
	word := l.word()
	for _, line := range []string{"echo deny-" + word, "echo ask-no-" + word} {
		_, err := try[sessions.Observation](l, "send_input", args{Input: line})
		if !failedWith(err, fault.NotAllowed) {
			l.T.Fatalf("%q gave %v", line, err)
		}
	}
	l.world.server.denials.Add(1)
	l.observe("send_input", args{Input: "echo ask-yes-" + word}).Prints("ask-yes-" + word)
	if screen := *l.Shows("").Screen; strings.Contains(screen, "deny-"+word) || strings.Contains(screen, "ask-no-"+word) {
		l.T.Fatalf("a refused line was typed:\n%s", screen)
	}
}

func askPerson(l *life) {
	word := l.word()
	if got := call[struct{ Reply string }](l, "ask_person", args{Message: word}); got.Reply != "done: "+word {
		l.T.Fatalf("the reply to %s is %q", word, got.Reply)
	}
}

// asksForSecret has the shell ask for a password and print it, and checks that it arrived whole and was masked.
func (l *life) asksForSecret(give func()) {
	l.T.Helper()
	word := l.word()
	l.Line(`read -rsp 'Password: ' p; echo; echo "` + word + ` $p ${#p}"`).Is(sessions.PasswordPrompt)
	give()
	if m := call[sessions.Match](l, "read_output", args{WaitFor: "^" + word + ` \*+ 16$`}); !m.Matched {
		l.T.Fatalf("the masked secret is not in %s", termtest.Show(m))
	}
	l.Await(sessions.AtPrompt)
}

func sendSecret(l *life) { l.asksForSecret(func() { l.do("send_secret", args{}) }) }

func prepareSecret(l *life) {
	l.do("prepare_secret", args{})
	sendSecret(l)
}

func injectSecret(l *life) {
	issued := call[struct{ Bundle cred.Bundle }](l, "get_credential_bundle", args{})
	l.asksForSecret(func() {
		l.do("inject_secret", args{SealedBox: new(credtest.Seal(l.T, issued.Bundle, termtest.Password))})
	})
}

// takeOver is a viewer that finds the session, types a command, sees the answer and leaves.
func takeOver(l *life) {
	directory := tmuxd.NewDirectory(tmuxd.Place{})
	defer directory.Close()
	var viewing sync.WaitGroup
	defer viewing.Wait()
	ctx, leave := context.WithCancel(l.T.Context())
	defer leave()

	found := termtest.Must(directory.List(ctx))(l.T)
	i := slices.IndexFunc(found, func(f tmuxd.Found) bool { return f.ID == l.Opened.ID })
	if i < 0 {
		l.T.Fatal("the directory doesn't list the session")
	}
	remote := found[i].Remote
	var granted, shown atomic.Bool
	// A failure of either shows as a wait that never ends.
	viewing.Go(func() {
		_ = remote.Watch(ctx, func(f sessions.Frame) { shown.Store(f.Info.HumanInControl) }, nil)
	})
	viewing.Go(func() { _ = remote.Control(ctx, func() { granted.Store(true) }) })
	testenv.Eventually(l.T, "control, and a frame that shows it", func() bool { return granted.Load() && shown.Load() })

	word := l.word()
	l.succeeds(remote.Type(ctx, []sessions.HumanInput{{Paste: "echo " + word}, {Key: &vt.Key{Name: "enter"}}}))
	l.Shows("^" + word + "$")
	leave()
	testenv.Eventually(l.T, "control coming back", func() bool { return !l.Now().HumanInControl })
	l.Await(sessions.AtPrompt)
}
