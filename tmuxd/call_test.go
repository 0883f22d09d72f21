package tmuxd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func persistentShell(t *testing.T) termtest.Term {
	testenv.Home(t)
	runDaemon(t, 0)
	return newAgent(t, "").open(sessions.Options{}, "")
}

func text(lines string) sessions.Input {
	return sessions.Input{Kind: sessions.Text, Text: lines, Wait: termtest.Patient}
}

func TestUndoneAnswerIsUnreadAgain(t *testing.T) {
	s := persistentShell(t)
	ctx, holder := receipt.Hold(t.Context())
	termtest.Must(s.Send(ctx, text("echo lost")))(t)
	holder.Undo()
	ctx, holder = receipt.Hold(t.Context())
	if got := termtest.Must(s.Read(ctx, termtest.Patient))(t); got.Output != "lost" {
		t.Errorf("got %s", termtest.Show(got))
	}
	holder.Commit()
	s.Handle.(sessions.Far).Detach()
	newAgent(t, "").open(sessions.Options{}, s.Opened.ID).Unread().Prints("")
}

func TestUndoneScreenDoesNotCountAsSeen(t *testing.T) {
	s := persistentShell(t)
	s.Until(`printf '\033[?1049h\033[H'; seq 30; read`, "^30")
	for client, delivered := range map[string]bool{"saw it": true, "missed it": false} {
		ctx, holder := receipt.Hold(t.Context())
		termtest.Must(s.Screen(ctx, sessions.ScreenRequest{Client: client}))(t)
		if delivered {
			holder.Commit()
		} else {
			holder.Undo()
		}
		got := termtest.Must(s.Read(t.Context(), sessions.Wait{Client: client, Timeout: testenv.Patience}))(t)
		if whole := got.Screen != nil; whole == delivered {
			t.Errorf("a client that %s got %s", client, termtest.Show(got))
		}
	}
}

func TestGateSeesEachLineInTheDaemon(t *testing.T) {
	s := persistentShell(t)
	s.Line("bind 'set enable-bracketed-paste off'") // or both lines would go in at once
	var seen []string
	refusal := fault.New(fault.AuditUnavailable, "no")
	ctx := gate.With(t.Context(), func(_ context.Context, e gate.Entry) error {
		seen = append(seen, fmt.Sprint(e.Line, " ", e.Hidden, " ", e.Blind))
		if e.Text == "p=overwritten" {
			return refusal
		}
		return nil
	})
	termtest.Must(s.Send(ctx, text("read -rsp 'Password: ' p\nmadeup")))(t)
	if _, err := s.Send(ctx, text("p=overwritten")); !errors.Is(err, refusal) {
		t.Errorf("the refusal arrived as %v", err)
	}
	s.Line("echo $p").Prints("madeup")
	if want := []string{"1 false false", "2 true false", "1 false false"}; !slices.Equal(seen, want) {
		t.Errorf("the gate saw %q, want %q", seen, want)
	}
}

func TestInputsKeepTheirCallersOrder(t *testing.T) {
	s := persistentShell(t)
	const keys = "X=abcdefghijklmnop"
	var sending sync.WaitGroup
	for i := len(keys) - 1; i >= 0; i-- {
		in := sessions.Input{Kind: sessions.Key, Text: keys[i : i+1], Token: fmt.Sprint("key", i)}
		if i > 0 {
			in.After = fmt.Sprint("key", i-1)
		}
		sending.Go(func() {
			if _, err := s.Try(in); err != nil {
				t.Error(err)
			}
		})
	}
	sending.Wait()
	s.Line("; echo $X").Prints(keys[2:])
}
