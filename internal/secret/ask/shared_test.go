package ask

import (
	"context"
	"slices"
	"testing"

	"pty-mcp/internal/secret"
	"pty-mcp/internal/ssh/sshconn"
)

func TestSharedKeepsEachKindOfAnswerApart(t *testing.T) {
	var asked []string
	s := new(Person).Share([]string{"a", "b"})
	defer s.Close()
	s.ask = func(_ context.Context, q secret.Question) (secret.Value, error) {
		asked = append(asked, q.Target+" "+q.Prompt)
		return secret.New([]byte{byte('0' + len(asked))})
	}
	for host, want := range []string{"12345", "22365"} {
		login, got := s.ForLogin(), ""
		for i, q := range []sshconn.Question{
			{Target: "jump", Prompt: "Passphrase:", For: sshconn.Passphrase},
			{Target: "jump", Prompt: "Passphrase:", For: sshconn.Passphrase, Again: host == 0},
			{Target: "jump", Prompt: "Password:", For: sshconn.Password, Jump: true},
			{Target: "host", Prompt: "Code:"},
			{Target: "host", Prompt: "Password:", For: sshconn.Password},
		} {
			ended := func(bool) {}
			q.Ended = &ended
			answer, err := login.Ask(t.Context(), q)
			if got += string(answer); err != nil {
				t.Fatal(i, err)
			}
			ended(true)
		}
		if got != want {
			t.Errorf("host %d was given %s, want %s", host, got, want)
		}
	}
	if want := []string{"jump Passphrase:", "jump Passphrase:", "jump Password:", "host Code:", "2 hosts Password:", "host Code:"}; !slices.Equal(asked, want) {
		t.Errorf("the questions were %q", asked)
	}
}

func TestSharedAsksForAWrongPassphraseThreeTimesInAll(t *testing.T) {
	asked := 0
	s := new(Person).Share([]string{"a", "b", "c"})
	defer s.Close()
	s.ask = func(context.Context, secret.Question) (secret.Value, error) {
		asked++
		return secret.New([]byte("wrong"))
	}
	for range s.hosts {
		login := s.ForLogin()
		for try := range 3 {
			if _, err := login.Ask(t.Context(), sshconn.Question{Prompt: "Passphrase:", For: sshconn.Passphrase, Again: try > 0}); err != nil {
				t.Fatal(err)
			}
		}
	}
	if asked != 3 {
		t.Errorf("the person was asked %d times", asked)
	}
}
