package viewer

import (
	"context"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/internal/secret"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/tmuxd"
)

// poses returns a function that waits for the answer, or the error's text, and checks it.
func poses(ctx context.Context, t *testing.T, p *tmuxd.Published, reason string) (gives func(string)) {
	result := make(chan string, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, testenv.Patience)
		defer cancel()
		answer, err := p.Ask(ctx, secret.Question{Session: "work", Target: "lab", Prompt: "Password:", Reason: reason})
		if err != nil {
			answer = []byte(err.Error())
		}
		result <- string(answer)
	}()
	return func(want string) {
		t.Helper()
		if got := <-result; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestQuestionsQueueAndAreMasked(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	w := a.watch(20, 90)
	first := poses(t.Context(), t, a.published, "door\x1b[2J")
	w.shows("(?s)Session +work.*Target +lab.*Program asks +Password:.*Agent says +door")
	later := termtest.Must(tmuxd.Publish(termtest.Manager(t)))(t)
	t.Cleanup(later.Close)
	second := poses(t.Context(), t, later, "gate")
	w.shows("2 questions").paste(strings.Repeat("x", secret.MaxLength+1)).key(tcell.KeyEnter).shows("too long")
	w.key(tcell.KeyCtrlU).keys("qté").key(tcell.KeyBackspace).shows("> •• ").paste("中x\r").key(tcell.KeyEnter)
	first("qt中x")
	w.shows("Agent says +gate").key(tcell.KeyEsc)
	second(secret.ErrCancelled.Error())
}

func TestWithdrawnQuestionSwallowsTheRest(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	w := a.watch(20, 90).keys("t").shows("YOU HAVE")
	ctx, withdraw := context.WithCancel(t.Context())
	gives := poses(ctx, t, a.published, "door")
	w.shows("door").keys("hun").shows("> ••• ")
	withdraw()
	gives(context.Canceled.Error())
	w.shows("withdrawn").keys("ter").paste("2\r").key(tcell.KeyEnter)
	w.keys("echo ok$((1+1))\r").shows(`^box\$ echo ok.*\nok2`)
}
