package termtest

import (
	"context"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
	"pty-mcp/sessions"
)

// Password is the secret that tests send.
const Password = "walnut-9-Lantern"

// Secret returns a request that holds the Password.
func Secret() sessions.SecretRequest {
	value, _ := secret.New([]byte(Password)) // it has no control character
	return sessions.SecretRequest{Value: value}
}

// Answer sends the Password to the question that is being asked.
func (s Term) Answer() Term {
	s.T.Helper()
	req := Secret()
	req.For = Must(s.AwaitsSecret(s.T.Context()))(s.T)
	Must(s.SendSecret(s.T.Context(), req))(s.T)
	return s
}

// Unseen checks that the Password is nowhere in the raw stream.
func (s Term) Unseen() {
	s.T.Helper()
	if page := Must(s.Page(s.T.Context(), sessions.PageRequest{Raw: true, MaxBytes: sessions.MaxMaxBytes}))(s.T); strings.Contains(page.Output, Password[:8]) {
		s.T.Fatalf("the secret is in %q", page.Output)
	}
}

const askAndRepeat = `read -rsp 'Password: ' p; echo; echo "got $p ${#p}."`

func secretReachesOnlyTheProgram(t *testing.T, s Term) {
	_, err := s.AwaitsSecret(t.Context())
	Refused(t, fault.NotAwaitingSecret, err)
	s.Line(askAndRepeat + "; read -rp 'login: ' p").Is(sessions.PasswordPrompt)
	stale := Secret()
	stale.For = Must(s.AwaitsSecret(t.Context()))(t)
	s.Answer().Find(`^got \*{16} 16\.$`)
	s.Shows("^login:")
	_, err = s.SendSecret(t.Context(), stale)
	Refused(t, fault.NotAwaitingSecret, err)
	s.Unseen()
}

func stagedSecretIsSentOnce(t *testing.T, s Term) {
	req := Secret()
	req.AutoSend = true
	if err := s.StageSecret(t.Context(), req); err != nil {
		t.Fatal(err)
	}
	r := s.Line("echo '[sudo] password for bob:'")
	r.Check(!r.SecretSent, "nothing sent")
	r = s.Line(askAndRepeat + "; " + askAndRepeat).Is(sessions.PasswordPrompt)
	r.Check(r.SecretSent && strings.Count(r.Output, " 16.") == 1, "one answer")
	r = s.Line("x").Prints("got x 1.")
	r.Check(!r.SecretSent, "it said once")
	s.Unseen()
}

func shownPromptIsNotMasked(_ *testing.T, s Term) {
	const prompt = "walnut-9 password:" // it starts as the Password does
	s.Line("for i in 1 2; do read -rsp '" + prompt + " ' p; echo; echo $p; done").Is(sessions.PasswordPrompt)
	r := s.Answer().Unread().Is(sessions.PasswordPrompt)
	r.Check(r.LastPrompt == prompt && strings.HasPrefix(r.Output, strings.Repeat("*", len(Password))), "the prompt as it was, and the secret masked")
}

func gateSeesEachLine(t *testing.T, s Term) {
	s.Line("true") // the shell may need its hooks first
	for kind, lines := range map[sessions.InputKind][]string{
		sessions.Text: {askAndRepeat, "pw", "echo refused"},
		sessions.Keys: {askAndRepeat + "<Enter>", "pw<Enter>", "echo refused<Enter>"},
	} {
		var seen []gate.Entry
		ctx := gate.With(t.Context(), func(_ context.Context, e gate.Entry) error {
			if seen = append(seen, e); e.Line == 3 {
				return fault.New(fault.AuditUnavailable, "not this one")
			}
			return nil
		})
		text := strings.ReplaceAll(strings.Join(lines, "\n"), ">\n", ">")
		_, err := s.Send(ctx, sessions.Input{Kind: kind, Text: text, LineByLine: true, Wait: Patient})
		if e := Refused(t, fault.WriteFailed, err); !strings.Contains(e.Message, "not this one") {
			t.Errorf("the refusal says %q", e.Message)
		}
		want := []gate.Entry{
			{Line: 1, Text: lines[0], State: "at_prompt", Prompt: "box$"},
			{Line: 2, Text: lines[1], State: "password_prompt", Prompt: "Password:", Hidden: true},
			{Line: 3, Text: lines[2], State: "at_prompt", Prompt: "box$"},
		}
		if !slices.Equal(seen, want) {
			t.Errorf("the gate saw %s", Show(seen))
		}
		if r := s.Unread(); !strings.HasSuffix(r.Output, "got pw 2.") {
			t.Errorf("the output is %q", r.Output)
		}
	}
}
