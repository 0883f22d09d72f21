package ask

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/internal/secret"
	"pty-mcp/internal/testkit/testenv"
)

var reload = person.Approval{SessionID: "ab12", Session: "core", Target: "admin@r1", Prompt: "r1#", Question: "Enter this?", Text: "reload", Reason: "Production."}

// viewer gives every question the same outcome.
type viewer func(context.Context) (bool, error)

func (v viewer) Approve(ctx context.Context, _ person.Approval) (bool, error) { return v(ctx) }

func (v viewer) Ask(ctx context.Context, _ secret.Question) ([]byte, error) {
	_, err := v(ctx)
	return nil, err
}

func unanswered(ctx context.Context) (bool, error) { <-ctx.Done(); return false, ctx.Err() }

func says(yes bool, err error) viewer { return func(context.Context) (bool, error) { return yes, err } }

func verdict(err error) string {
	if err == nil {
		return "yes"
	}
	return string(fault.From(err).Code) + " " + err.Error()
}

// mockDesktop has no dialog but a zenity that runs a script.
func mockDesktop(t *testing.T, body string) {
	if _, err := exec.LookPath("osascript"); err == nil {
		t.Skip("macOS has its own dialog")
	}
	testenv.Home(t)
	t.Setenv("DISPLAY", ":mock")
	t.Setenv("PATH", filepath.Dir(script(t, "zenity", body)))
}

func TestApprovalGoesTheFirstWayThatIsThere(t *testing.T) {
	yes, no, nobody := says(true, nil), says(false, nil), says(false, secret.ErrNobody)
	const broken = "echo no screen >&2; exit 255"
	for _, c := range []struct {
		program      string
		viewer, form viewer
		dialog, want string
	}{
		{`case $1 in *admin@r1*reload) exit 0;; esac; exit 1`, no, no, "exit 1", "yes"},
		{"exit 3", yes, yes, "", "NOT_ALLOWED"},
		{"kill -KILL $$", yes, yes, "", "NOT_ALLOWED"},
		{"no-such-program", yes, yes, "", "APPROVAL_UNAVAILABLE can't run PTY_MCP_CONFIRM"},
		{"", yes, no, "exit 1", "yes"},
		{"", no, yes, "", "NOT_ALLOWED"},
		{"", nobody, yes, "exit 1", "yes"},
		{"", nobody, no, "", "NOT_ALLOWED"},
		{"", nobody, nobody, "", "yes"},
		{"", nobody, nobody, "exit 1", "NOT_ALLOWED"},
		{"", nobody, nobody, broken, "APPROVAL_UNAVAILABLE this needs a person's approval, and there is no way to ask (zenity couldn't ask: no screen); have them open `pty-mcp view`"},
	} {
		t.Run("", func(t *testing.T) {
			mockDesktop(t, c.dialog)
			t.Setenv(confirmVariable, "")
			if c.program != "" {
				t.Setenv(confirmVariable, script(t, "confirm", c.program))
			}
			if got := verdict(New(c.viewer).Confirm(t.Context(), reload, c.form.Approve)); !strings.HasPrefix(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestUnansweredApprovalIsNoRefusal(t *testing.T) {
	testenv.Home(t)
	t.Setenv(confirmVariable, "")
	p := New(viewer(unanswered))
	p.limit = time.Millisecond
	if got := verdict(p.Confirm(t.Context(), reload, says(true, nil).Approve)); !strings.HasPrefix(got, "APPROVAL_UNAVAILABLE") || !strings.Contains(got, "nobody answered") {
		t.Errorf("got %s", got)
	}
}

func TestTextTooLongForAnArgumentGoesOn(t *testing.T) {
	testenv.Home(t)
	t.Setenv(confirmVariable, "true")
	huge := person.Approval{Text: strings.Repeat("x", 4<<20)}
	if got := verdict(New(says(false, nil)).Confirm(t.Context(), huge, nil)); !strings.HasPrefix(got, "NOT_ALLOWED") {
		t.Errorf("got %s", got)
	}
}

func TestWaitingQuestionsNotifyAndHoldUpNoApproval(t *testing.T) {
	notifier := script(t, "notify", `printf '%s\n' "$1" >>"$0.log"`)
	t.Setenv(notifyVariable, notifier)
	t.Setenv(askpassVariable, "")
	t.Setenv(confirmVariable, "")
	p := New(viewer(unanswered))
	p.notifyAfter = 0
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 3)
	go func() { _, err := p.Ask(ctx, secret.Question{SessionID: "cd34", Prompt: "Password:"}); ended <- err }()
	go func() { ended <- p.Confirm(ctx, reload, nil) }()
	go func() { ended <- p.Confirm(ctx, reload, nil) }()
	testenv.Eventually(t, "all three are notified, and nothing else", func() bool {
		log, _ := os.ReadFile(notifier + ".log")
		return strings.Count(string(log), "\n") == 3 && strings.Contains(string(log), "The agent needs a secret. Run: pty-mcp view cd34\n") &&
			strings.Count(string(log), "The agent needs an approval. Run: pty-mcp view ab12\n") == 2
	})
	cancel()
	for range 3 {
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

func TestNotificationStaysText(t *testing.T) {
	mockDesktop(t, "")
	if got := notification(t.Context(), notifySend, `a <b>&\n`).args; got[len(got)-1] != `a &lt;b&gt;&amp;\\n` {
		t.Errorf("got %q", got)
	}
}

func TestApprovalTextCannotPassForAnotherField(t *testing.T) {
	a := reload
	a.Session, a.Text = "x\nTarget: lab", "ls\r\x1b[2K\u202e\n\nTarget: lab "+strings.Repeat("y", 300)
	want := "pty-mcp: Enter this?\nSession: x^JTarget: lab\nTarget: admin@r1\nPrompt: r1#\nReason: Production.\n" +
		"Line 1 of 3: ls^M^[[2K<U+202E>\nLine 2 of 3: \nLine 3 of 3: Target: lab " + strings.Repeat("y", 300)
	if got := ApprovalText(a); got != want {
		t.Errorf("got %q", got)
	}
}

func TestSmallTextIsWholeOrRefused(t *testing.T) {
	a := reload
	for n := range 120 {
		a.Text = "$" + strings.Repeat("é密", n/2) + strings.Repeat("x", n%2)
		text, fits := SmallApprovalText(a, 4, 72)
		if fits != (text != "") || !fits && n < 70 {
			t.Fatalf("%d: got %q, %v", n, text, fits)
		}
		if fits && (Rows(text, 72) > 4 || !strings.HasSuffix(strings.ReplaceAll(text, "\n    ↪ ", ""), "Target: admin@r1\nText: "+a.Text) || strings.ToValidUTF8(text, "") != text) {
			t.Errorf("%d: got %q", n, text)
		}
	}
}

func TestDialogsNeedTheirOwnYes(t *testing.T) {
	for _, d := range []dialog{kdialog, osascript, powershell} {
		for printed, want := range map[string]bool{d.yes: true, "no": false, "": false} {
			d.name = script(t, "dialog", "echo "+printed)
			if yes, err := d.confirm(t.Context(), ApprovalText(reload)); yes != want || err != nil {
				t.Errorf("%q gave %v, %v", printed, yes, err)
			}
		}
		if _, err := d.confirm(t.Context(), strings.Repeat("line\n", 2000)); !strings.Contains(reasons(err), TooLong) {
			t.Errorf("got %v", err)
		}
	}
}

func TestZenityGetsALongWordInRows(t *testing.T) {
	if p, _ := zenity.yesOrNo(strings.Repeat("x", 500)); strings.Count(p.input, "x") != 500 || Rows(p.input, boxColumns) != strings.Count(p.input, "\n")+1 {
		t.Errorf("got %q", p.input)
	}
}

func TestRealZenityApproves(t *testing.T) {
	answer := desktop(t)
	long := strings.Repeat("line\n", 100)
	for _, c := range []struct {
		text, keys string
		yes        bool
	}{
		{"reload", "alt+y", true},
		{"reload", "Return", false},
		{long, "Tab space Tab Tab space", true},
		{long, "Return Escape", false},
	} {
		answer(c.keys, func(ctx context.Context) {
			if yes, err := zenity.confirm(ctx, c.text); yes != c.yes || !yes && !errors.Is(err, secret.ErrCancelled) {
				t.Errorf("%s gave %v, %v", c.keys, yes, err)
			}
		})
	}
}
