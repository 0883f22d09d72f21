package rpc

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/wire"
)

const midCall = time.Second / 2

func (w *world) uncertain(err error) {
	w.Helper()
	if e := termtest.Refused(w, fault.WriteFailed, err); e.Retryable || !strings.Contains(e.Message, "may or may not have been typed") {
		w.Errorf("got %+v", e)
	}
}

func TestRetryAfterACutTypesOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		time.AfterFunc(midCall, func() { w.cut(false) })
		w.must(w.send(w.Context(), "a"))
		w.saw("typed a", "commit")
	})
}

func TestInputIsUncertainOnlyIfItWentOut(t *testing.T) {
	inWorld(t, func(w *world) {
		time.AfterFunc(midCall, func() { w.cut(true) })
		w.uncertain(w.send(w.Context(), "a"))
		if e := termtest.Refused(w, fault.DaemonUnavailable, w.send(w.Context(), "b")); !e.Retryable {
			w.Errorf("input that never went out gave %+v", e)
		}
		w.saw("typed a")
		w.cut(false)
		w.must(w.client.Connect(w.Context()))
		w.saw("undo")
	})
}

func TestInputIsUncertainIfItsRetryFindsNoSession(t *testing.T) {
	inWorld(t, func(w *world) {
		w.must(w.client.Connect(w.Context()))
		Handle(w.replaceServer(Config{}), wire.Send, func(context.Context, Exchange[wire.GateEvent], sessions.Input) (o sessions.Observation, err error) {
			return o, fault.New(fault.SessionNotFound, "none")
		})
		time.AfterFunc(midCall, func() { w.cut(false) })
		w.uncertain(w.send(w.Context(), "a"))
		termtest.Refused(w, fault.SessionNotFound, w.send(w.Context(), "b"))
	})
}

func TestInputThatWasHeldUpExpires(t *testing.T) {
	inWorld(t, func(w *world) {
		w.set(func() { w.delay = timeout + time.Second })
		err := w.send(w.Context(), "a")
		w.set(func() { w.delay = 0 })
		if e := termtest.Refused(w, fault.Timeout, err); !strings.Contains(e.Message, "nothing was typed") {
			w.Errorf("got %+v", e)
		}
		time.Sleep(time.Minute)
		w.saw()
	})
}

func TestFeatureIsCheckedOnEachConnection(t *testing.T) {
	inWorld(t, func(w *world) {
		info := func() error {
			_, err := Call(w.Context(), w.client, wire.Info, "s", wire.None{}, timeout, wire.FeatureSpec)
			return err
		}
		w.replaceServer(Config{Features: []wire.Feature{wire.FeatureSpec}})
		w.must(info())
		w.saw("info")
		w.replaceServer(Config{})
		w.cut(false)
		termtest.Refused(w, fault.DaemonUnavailable, info())
		w.saw()
	})
}

func TestViewersOnlyServerRefusesTheRest(t *testing.T) {
	inWorld(t, func(w *world) {
		w.replaceServer(Config{ViewersOnly: true})
		termtest.Refused(w, fault.InvalidParams, w.send(w.Context(), "a"))
		termtest.Must(Call(w.Context(), w.client, wire.Info, "s", wire.None{}, timeout))(w)
		w.saw("info")
	})
}

func TestHolderDecidesWhatBecomesOfAnAnswer(t *testing.T) {
	inWorld(t, func(w *world) {
		ctx, holder := receipt.Hold(w.Context())
		w.must(w.send(ctx, "a"))
		w.saw("typed a")
		holder.Commit()
		w.saw("commit")

		ctx, holder = receipt.Hold(w.Context())
		termtest.Must(Call(ctx, w.client, wire.Screen, "s", sessions.ScreenRequest{}, timeout))(w)
		w.saw()
		holder.Undo()
		w.must(w.send(w.Context(), "b"))
		w.saw("undo", "typed b", "commit")

		if err := w.send(ctx, "c"); !errors.Is(err, context.Canceled) {
			w.Errorf("a call that had been given up gave %v", err)
		}
		w.saw()
	})
}

func TestUndoStopsARunningCall(t *testing.T) {
	inWorld(t, func(w *world) {
		ctx, holder := receipt.Hold(w.Context())
		time.AfterFunc(midCall, holder.Undo)
		began := time.Now()
		if err := w.send(ctx, "a"); !errors.Is(err, context.Canceled) || time.Since(began) != midCall {
			w.Errorf("got %v after %v", err, time.Since(began))
		}
		w.saw("typed a", "undo")
	})
}

func TestClosingWaitsForACommitThatIsAboutToCome(t *testing.T) {
	inWorld(t, func(w *world) {
		ctx, holder := receipt.Hold(w.Context())
		w.must(w.send(ctx, "a"))
		time.AfterFunc(time.Millisecond, holder.Commit)
		w.client.Close()
		w.saw("typed a", "commit")
	})
}

// Closing its last session ends a client before the commit, and an answer that stayed would keep the client's environment.
func TestAnswerThatConsumesNothingIsAcknowledgedAtOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		Handle(w.server, wire.Close, func(context.Context, Exchange[wire.None], wire.None) (wire.None, error) { return wire.None{}, nil })
		ctx, _ := receipt.Hold(w.Context())
		termtest.Must(Call(ctx, w.client, wire.Close, "s", wire.None{}, timeout))(w)
		w.client.Close()
		w.saw()
		if kept := w.server.ledger.orphans("s"); len(kept) > 0 {
			w.Errorf("the server still has %q", kept)
		}
	})
}

// A released client doesn't ask for a screen to be kept.
func TestAnswerThatIsNotKeptCountsOnceWritten(t *testing.T) {
	plain := wire.Screen
	plain.Traits = 0
	inWorld(t, func(w *world) {
		screen := func(ctx context.Context) {
			_, _ = Call(ctx, w.client, plain, "s", sessions.ScreenRequest{Timeout: time.Second}, timeout)
			time.Sleep(time.Second)
		}
		screen(w.Context())
		w.saw("commit")
		impatient, cancel := context.WithTimeout(w.Context(), midCall)
		defer cancel()
		screen(impatient)
		w.saw("undo")
		time.AfterFunc(midCall, func() { w.cut(true) })
		screen(w.Context())
		w.saw("undo")
	})
}

func TestAnswersThatNobodyFetchedAreUndone(t *testing.T) {
	inWorld(t, func(w *world) {
		ctx, _ := receipt.Hold(w.Context())
		w.must(w.send(ctx, "a"))
		w.server.CancelOrphans("s")
		w.saw("typed a")
		w.cut(true)
		w.saw()
		w.server.CancelOrphans("another")
		w.saw()
		w.server.CancelOrphans("s")
		w.saw("undo")

		w.cut(false)
		w.must(w.send(ctx, "b"))
		w.cut(true)
		w.server.wait()
		w.saw("typed b", "undo")
	})
}

func TestRequestThatCancelsOrphansSurvivesItsOwnCut(t *testing.T) {
	inWorld(t, func(w *world) {
		Handle(w.server, wire.Attach, func(ctx context.Context, x Exchange[wire.None], _ wire.AttachParams) (sessions.Opened, error) {
			w.cut(false)
			<-x.Peer.life.Done()
			x.CancelOtherOrphans(x.Session)
			return sessions.Opened{}, ctx.Err()
		})
		w.set(func() { w.delay = time.Second }) // so that the retry comes afterwards
		termtest.Must(Call(w.Context(), w.client, wire.Attach, "s", wire.AttachParams{}, timeout))(w)
	})
}

func TestPanicInAHandlerOrAReceiptHarmsNoOtherRequest(t *testing.T) {
	inWorld(t, func(w *world) {
		Handle(w.server, wire.Read, func(ctx context.Context, _ Exchange[wire.None], wait sessions.Wait) (o sessions.Observation, err error) {
			w.consume(ctx)
			receipt.From(ctx).Add(receipt.Receipt{Commit: func() { panic("a bug in a receipt") }})
			if wait.Client == "buggy" {
				panic("a bug in a handler")
			}
			return o, nil
		})
		_, err := Call(w.Context(), w.client, wire.Read, "s", sessions.Wait{Client: "buggy"}, timeout)
		termtest.Refused(w, fault.Internal, err)
		termtest.Must(Call(w.Context(), w.client, wire.Read, "s", sessions.Wait{}, timeout))(w)
		w.must(w.send(w.Context(), "a"))
		w.saw("undo", "commit", "typed a", "commit")
	})
}
