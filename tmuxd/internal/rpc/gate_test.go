package rpc

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
)

// gated returns a context whose gate notes each entry, and then decides.
func (w *world) gated(ctx context.Context, decide gate.Gate) context.Context {
	return gate.With(ctx, func(ctx context.Context, e gate.Entry) error {
		w.note("gate " + e.Text)
		return decide(ctx, e)
	})
}

func TestGateRefusalReachesTheCallerUnchanged(t *testing.T) {
	inWorld(t, func(w *world) {
		refusal := fmt.Errorf("wrapped: %w", fault.New(fault.AuditUnavailable, "no"))
		err := w.send(w.gated(w.Context(), func(_ context.Context, e gate.Entry) error {
			if e.Line == 2 {
				return refusal
			}
			return nil
		}), "abc")
		if !errors.Is(err, refusal) {
			w.Errorf("got %v", err)
		}
		w.saw("gate a", "typed a", "gate b", "refused: AUDIT_UNAVAILABLE", "commit")
	})
}

func TestGateRunsOnceForEachEntry(t *testing.T) {
	for name, during := range map[string]func(*world){
		"however slow it is": func(*world) { time.Sleep(30 * timeout) },
		"when the link is cut while it runs": func(w *world) {
			time.Sleep(3 * timeout)
			w.cut(false)
			time.Sleep(3 * timeout)
		},
		"when its verdict is lost": func(w *world) {
			w.cut(true)
			time.AfterFunc(timeout/2, func() { w.set(func() { w.down = false }) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.must(w.send(w.gated(w.Context(), func(context.Context, gate.Entry) error {
					during(w)
					return nil
				}), "ab"))
				w.saw("gate a", "typed a", "gate b", "typed b", "commit")
			})
		})
	}
}

// lateYes lets an entry pass, but only a while after its call has ended.
func (w *world) lateYes(ctx context.Context, _ gate.Entry) error {
	<-ctx.Done()
	time.Sleep(time.Second)
	w.note("gate returns")
	return nil
}

func TestNothingIsTypedWithoutAVerdict(t *testing.T) {
	inWorld(t, func(w *world) {
		termtest.Refused(w, fault.WriteFailed, w.send(w.gated(w.Context(), w.lateYes), "a"))
		w.saw("gate a", "refused: WRITE_FAILED", "commit", "gate returns")

		w.uncertain(w.send(w.gated(w.Context(), func(context.Context, gate.Entry) error {
			w.cut(true)
			return nil
		}), "b"))
		time.Sleep(retryPatience)
		w.saw("gate b", "refused: WRITE_FAILED")
	})
}

func TestCancelledCallOutlastsItsGate(t *testing.T) {
	inWorld(t, func(w *world) {
		ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
		defer cancel()
		err := w.send(w.gated(ctx, w.lateYes), "a")
		var last string
		w.set(func() { last = w.events[len(w.events)-1] })
		if !errors.Is(err, context.DeadlineExceeded) || last != "gate returns" {
			w.Errorf("it returned %v after %q", err, last)
		}
	})
}

func TestGateThatPanicsRefuses(t *testing.T) {
	inWorld(t, func(w *world) {
		termtest.Refused(w, fault.Internal, w.send(w.gated(w.Context(), func(context.Context, gate.Entry) error { panic("a bug") }), "a"))
		w.saw("gate a", "refused: INTERNAL_ERROR", "undo")
	})
}

func TestGatedInputIsNotSentToAServerWithoutAGate(t *testing.T) {
	inWorld(t, func(w *world) {
		w.server.config.Features = nil
		termtest.Refused(w, fault.DaemonUnavailable, w.send(w.gated(w.Context(), w.lateYes), "a"))
		w.saw()
	})
}
