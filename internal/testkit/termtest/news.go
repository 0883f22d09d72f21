package termtest

import (
	"context"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func (s Term) awaitNews(ctx context.Context, req sessions.NewsRequest) sessions.NewsAnswer {
	s.T.Helper()
	return Must(s.Handle.(sessions.NewsSource).AwaitNews(ctx, req))(s.T)
}

// News waits for news, and checks that its JSON has each of the parts. The pattern may be empty.
func (s Term) News(pattern string, parts ...string) {
	s.T.Helper()
	got := s.awaitNews(s.T.Context(), sessions.NewsRequest{Pattern: pattern, Timeout: testenv.Patience})
	for _, part := range append(parts, `"news"`) {
		if !strings.Contains(Show(got), part) {
			s.T.Fatalf("want news with %s, got %s", part, Show(got))
		}
	}
}

// NoNews checks that there is none.
func (s Term) NoNews(pattern string) {
	s.T.Helper()
	if got := s.awaitNews(s.T.Context(), sessions.NewsRequest{Pattern: pattern, Timeout: 50 * time.Millisecond}); got.News != nil || !got.TimedOut {
		s.T.Fatalf("want no news, got %s", Show(got))
	}
}

var newsBehaviours = map[string]behaviour{
	"a command's end is news until an answer that tells it is delivered": func(t *testing.T, s Term) {
		s.Line("true")
		s.NoNews("")
		gate, open := Gate(t)
		s.Until("echo begun; "+gate+"; echo built", "^begun")
		s.NoNews("")
		open()
		ctx, receipts := receipt.Hold(t.Context())
		if got := s.awaitNews(ctx, sessions.NewsRequest{Timeout: testenv.Patience}); got.News == nil {
			t.Fatalf("got %s", Show(got))
		}
		receipts.Undo()
		s.News("", `"state":"at_prompt"`, `"tail":"built`)
		s.NoNews("")
		if got := s.awaitNews(t.Context(), sessions.NewsRequest{Timeout: testenv.Patience, OrIdle: true}); got.News != nil || got.TimedOut {
			t.Fatalf("an idle session gave %s", Show(got))
		}
		before := s.Now().UnreadBytes
		s.Unread().Prints("built")
		if after := s.Now().UnreadBytes; before < int64(len("built")) || after != 0 {
			t.Fatalf("%d bytes were unread before the read, and %d after", before, after)
		}
	},
	"a question is news once": func(t *testing.T, s Term) {
		gate, open := Gate(t)
		s.Until("echo begun; "+gate+"; read -rsp 'Password: ' p", "^begun")
		open()
		s.News("", `"state":"password_prompt"`, `"last_prompt":"Password:"`)
		s.NoNews("")
	},
	"a matching line is news once": func(t *testing.T, s Term) {
		first, openFirst := Gate(t)
		second, openSecond := Gate(t)
		last, _ := Gate(t)
		s.Until("echo begun; "+first+`; printf 'hit 1\nhit 2\nhit 3'; `+second+`; printf ' hit\nhit 4\n'; `+last, "^begun")
		openFirst()
		s.News("hit 2", `"match_line":"hit 2"`)
		s.News("hit", `"match_line":"hit 1"`)
		s.News("hit", `"match_line":"hit 3"`)
		s.NoNews("hit")
		openSecond()
		s.News("hit", `"match_line":"hit 4"`)
		s.NoNews("hit")
		s.Find("^hit 1")
	},
}
