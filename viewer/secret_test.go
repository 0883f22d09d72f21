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

// asking returns a function that waits for the answer, or the error's text, and checks it.
func asking(ctx context.Context, t *testing.T, ask func(context.Context) (string, error)) (gives func(string)) {
	result := make(chan string, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, testenv.Patience)
		defer cancel()
		answer, err := ask(ctx)
		if err != nil {
			answer = err.Error()
		}
		result <- answer
	}()
	return func(want string) {
		t.Helper()
		if got := <-result; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func poses(ctx context.Context, t *testing.T, p *tmuxd.Published, reason string) (gives func(string)) {
	return asking(ctx, t, func(ctx context.Context) (string, error) {
		answer, err := p.Ask(ctx, secret.Question{Session: "work", Target: "lab", Prompt: "Password:", Reason: reason})
		return string(answer), err
	})
}

func TestQuestionWarnsOfClearText(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	w := a.watch(20, 90)
	gives := asking(t.Context(), t, func(ctx context.Context) (string, error) {
		answer, err := a.published.Ask(ctx, secret.Question{Session: "work", Target: "telnet://lab:2001"})
		return string(answer), err
	})
	w.shows("Warning +The secret will cross the network in clear text").key(tcell.KeyEsc)
	gives(secret.ErrCancelled.Error())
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
	w.shows("WAITING 1 .*gate").key(tcell.KeyTab).shows("Agent says +gate").key(tcell.KeyEsc)
	second(secret.ErrCancelled.Error())
}

func TestWithdrawnQuestionSwallowsTheRest(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	w := a.watch(20, 90)
	ctx, withdraw := context.WithCancel(t.Context())
	gives := poses(ctx, t, a.published, "door")
	w.shows("Agent says +door").keys("hun").shows("> ••• ")
	withdraw()
	gives(context.Canceled.Error())
	w.shows("withdrawn").keys("ter").paste("2\r").key(tcell.KeyEnter)
	w.keys("techo ok$((1+1))\r").shows(`^box\$ echo ok.*\nok2`)
}

func TestSecretTypedAfterItsQuestionHasGoneReachesNoSession(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	w := a.watch(20, 90, pace(atOnce, never))
	ctx, withdraw := context.WithCancel(t.Context())
	gives := poses(ctx, t, a.published, "door")
	w.shows("Agent says +door")
	withdraw()
	gives(context.Canceled.Error())
	w.shows("withdrawn").key(tcell.KeyEsc).lacks("A secret is needed")
	w.keys("zztop-secret\r").shows("(?s)WATCHING.*keys are ignored: the question was withdrawn")
}

func TestQuestionIsOnlyFlaggedDuringControl(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	w := a.watch(20, 90, pace(atOnce, atOnce)).keys("techo my-").shows("echo my-")
	gives := poses(t.Context(), t, a.published, "door")
	w.shows(`WAITING 1 +work needs a secret: door +Ctrl\+\], Tab opens`).keys("own$((1+1))\r").shows("my-own2")
	w.key(tcell.KeyCtrlRightSq).shows("(?s)WATCHING.*WAITING 1").key(tcell.KeyTab).keys("pw\r")
	gives("pw")
}

func TestQuestionIsOnlyFlaggedJustAfterAKey(t *testing.T) {
	a := newAgent(t)
	s := a.open("work")
	w := a.watch(20, 90, pace(never, never)).keys("?").shows("Keys").keys("q").lacks("Keys")
	gives := poses(t.Context(), t, a.published, "door")
	w.shows("WAITING 1").keys("zztop\tsecret\r").shows("keys are ignored")
	w.key(tcell.KeyEsc).key(tcell.KeyTab).shows("Agent says").keys("\rpw\r")
	gives("pw")
	if info := s.Now(); info.HumanInControl || info.PendingInput != "" {
		t.Errorf("stray typing reached the session: %s", termtest.Show(info))
	}
	// The next step of the same login opens, although a key has just been pressed.
	gives = poses(t.Context(), t, a.published, "code")
	w.shows("Agent says +code").keys("123\r")
	gives("123")
}

func TestQuestionLeavesTheFilterAlone(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	w := a.view("", 20, 90, pace(atOnce, atOnce)).keys("/wo").shows("FILTER  wo")
	gives := poses(t.Context(), t, a.published, "door")
	w.shows("WAITING 1").keys("rk\r").shows("SESSIONS 1/1 +/work").key(tcell.KeyTab).keys("pw\r")
	gives("pw")
}

func TestKeyThatWasOnItsWayGoesToThePage(t *testing.T) {
	a := newAgent(t)
	a.open("work")
	w, early := a.watch(20, 90), tcell.NewEventKey(tcell.KeyRune, 't', 0)
	gives := poses(t.Context(), t, a.published, "door")
	w.shows("Agent says").send(early).shows("(?s)YOU HAVE CONTROL.*WAITING 1")
	w.key(tcell.KeyCtrlRightSq).key(tcell.KeyTab).keys("pw\r")
	gives("pw")
}
