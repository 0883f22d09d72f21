package sessions

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/linktest"
)

// These tests put a whole session on a wire in memory, and run in synctest's fake time. That makes races and
// slow devices happen in the same way on every run.

func onWire(t *testing.T, transport link.Transport) (*Manager, *Session) {
	m := &Manager{limit: 2, ringSize: defaultRing}
	t.Cleanup(m.Shutdown)
	s, err := m.start(context.Background(), Options{}, func(context.Context, int, int) (link.Transport, error) { return transport, nil }, nil)
	if err != nil {
		t.Fatal(err)
	}
	synctest.Wait()
	return m, s
}

// caller sends inputs from goroutines of their own, as a server does.
type caller struct {
	s     *Session
	calls sync.WaitGroup
}

// start returns when the input can get no further without time passing. The error is set once the calls have ended.
func (c *caller) start(ctx context.Context, in Input) *error {
	var err error
	c.calls.Go(func() { _, err = c.s.Send(ctx, in) })
	synctest.Wait()
	return &err
}

func TestKeysKeepTheirCallersOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := linktest.New()
		wire.Take = func(_ context.Context, data []byte) (int, error) {
			time.Sleep(time.Duration(len(data)) * 100 * time.Millisecond)
			return len(data), nil
		}
		_, s := onWire(t, wire.Transport())
		c, patient := caller{s: s}, Wait{Timeout: time.Minute}
		for key := 'p'; key >= 'a'; key-- { // they arrive last first
			c.start(t.Context(), Input{Kind: Key, Text: string(key), Token: string(key), After: string(key - 1), Wait: patient})
		}
		slow := strings.Repeat("x", 30)
		c.start(t.Context(), Input{Kind: Text, Text: slow, Raw: true, Token: string('a' - rune(1)), Wait: patient})
		if c.calls.Wait(); wire.Typed() != slow+"abcdefghijklmnop" {
			t.Errorf("typed %q", wire.Typed())
		}
	})
}

func TestInterruptNeverPassesItsCommandAtTheGate(t *testing.T) {
	for delay, want := range map[time.Duration]string{10 * time.Millisecond: "reload\r\x03", 3 * time.Second: "\x03"} {
		synctest.Test(t, func(t *testing.T) {
			wire := linktest.New()
			wire.Say("sw1#")
			_, s := onWire(t, wire.Transport())
			c := caller{s: s}
			slowGate := gate.With(t.Context(), func(context.Context, gate.Entry) error {
				time.Sleep(delay)
				return nil
			})
			command := c.start(slowGate, Input{Kind: Text, Text: "reload", Token: "1"})
			interrupt := c.start(t.Context(), Input{Kind: Key, Text: "ctrl+c", Token: "2", After: "1", Wait: Wait{Timeout: time.Millisecond}})
			c.calls.Wait()
			if dropped := CodeOf(*command) == fault.WriteFailed; wire.Typed() != want || *interrupt != nil || dropped != (want == "\x03") {
				t.Errorf("with a gate of %v, typed %q (%v, %v)", delay, wire.Typed(), *command, *interrupt)
			}
		})
	}
}

func TestAnswerIsNotTypedIfItsQuestionWentWhileItWasAtTheGate(t *testing.T) {
	for _, test := range []struct {
		question, then string
		in             Input
		typed          string
	}{
		{"Password: ", "\r\n% timed out\r\nsw1>", Input{Kind: Text, Text: "hunter2"}, ""},
		{"Delete a1? [y/n] ", "\r\nDelete a2? [y/n] ", Input{Kind: Text, Text: "y"}, ""},
		{"Proceed? [confirm]", "\r\nsw1#", Input{Kind: Key, Text: "enter"}, ""},
		{"Proceed? [confirm]", "\r\nsw1#", Input{Kind: Key, Text: "ctrl+c"}, "\x03"},
		{"Hit any key to stop autoboot:  3 ", "\b\b2 ", Input{Kind: Key, Text: "x"}, "x"},
	} {
		synctest.Test(t, func(t *testing.T) {
			wire := linktest.New()
			wire.Say(test.question)
			_, s := onWire(t, wire.Transport())
			ctx := gate.With(t.Context(), func(context.Context, gate.Entry) error {
				wire.Say(test.then)
				synctest.Wait()
				return nil
			})
			if _, err := s.Send(ctx, test.in); (CodeOf(err) == fault.WriteFailed) != (test.typed == "") || wire.Typed() != test.typed {
				t.Errorf("at %q, typed %q (%v)", test.question, wire.Typed(), err)
			}
		})
	}
}

func TestLinesThatWaitForABusyProgramMakeWayForAKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := linktest.New()
		_, s := onWire(t, wire.WithKernel(func() link.Facts { return link.Facts{Known: true, Activity: link.Sleeping} }))
		c := caller{s: s}
		lines := c.start(t.Context(), Input{Kind: Text, Text: "a\nb", Wait: Wait{Timeout: time.Minute}})
		key := c.start(t.Context(), Input{Kind: Key, Text: "ctrl+z"})
		if c.calls.Wait(); wire.Typed() != "\x1a" || CodeOf(*lines) != fault.WriteFailed || *key != nil {
			t.Errorf("typed %q (%v, %v)", wire.Typed(), *lines, *key)
		}
	})
}

func TestOutputThatWaitsForAStalledTapIsNotSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := linktest.New()
		_, s := onWire(t, wire.Transport())
		go func() { _ = s.Tap(t.Context(), 0, func(Chunk) error { <-t.Context().Done(); return nil }) }()
		synctest.Wait()
		go func() {
			for range 2 * defaultRing / 4000 {
				wire.Say(strings.Repeat("word ", 800))
			}
			wire.Say("\r\nsw1#")
		}()
		if o, err := s.Read(t.Context(), Wait{Timeout: time.Minute}); err != nil || o.State != AtPrompt {
			t.Errorf("it ended as %s, in the state %s (%v)", o.WaitEnded, o.State, err)
		}
	})
}

func TestSearchThatFindsNothingSaysWhereToGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := linktest.New()
		// The line comes just after the search has ended, while the kernel is asked for the state.
		wire.Say("sw1#")
		start, event := time.Now(), sync.OnceFunc(func() {
			wire.Say("\r\nevent\r\n")
			synctest.Wait()
		})
		_, s := onWire(t, wire.WithKernel(func() link.Facts {
			if time.Since(start) > 0 {
				event()
			}
			return link.Facts{}
		}))
		first, _ := s.Search(t.Context(), SearchRequest{Pattern: "event"})
		if next, err := s.Search(t.Context(), SearchRequest{Pattern: "event", Since: &first.Cursor}); first.Matched || !next.Matched {
			t.Errorf("got %+v, then %+v (%v)", first, next, err)
		}
	})
}

func TestSecretThatCouldNotBeWrittenIsNotSaidToBeSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := linktest.New()
		wire.Say("Password: ")
		wire.Take = func(context.Context, []byte) (int, error) { return 0, errors.New("stalled") }
		_, s := onWire(t, wire.Transport())
		value, _ := secret.New([]byte("hunter2"))
		_ = s.StageSecret(t.Context(), SecretRequest{Value: value, AutoSend: true})
		time.Sleep(time.Second)
		if o, err := s.Read(t.Context(), Wait{}); o.SecretSent || !strings.Contains(o.Warning, "stalled") {
			t.Errorf("got %+v, %v", o, err)
		}
	})
}

func TestTimeAtTheGateIsNotPartOfTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := linktest.New()
		wire.Say("sw1#")
		wire.Take = func(_ context.Context, data []byte) (int, error) {
			wire.Say(string(data) + "\nok\r\nsw1#")
			return len(data), nil
		}
		_, s := onWire(t, wire.Transport())
		ctx := gate.With(t.Context(), func(context.Context, gate.Entry) error {
			time.Sleep(time.Minute)
			return nil
		})
		if o, err := s.Send(ctx, Input{Kind: Text, Text: "one\ntwo"}); err != nil || !o.IsComplete || o.Output != "ok\nok" {
			t.Errorf("got %+v, %v", o, err)
		}
	})
}

func TestSecretNeverFollowsTextThatAFailedEraseLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := linktest.New()
		wire.Say("Password: ")
		var stalled atomic.Bool
		wire.Take = func(_ context.Context, data []byte) (int, error) {
			if stalled.Load() {
				return 0, errors.New("stalled")
			}
			return len(data), nil
		}
		_, s := onWire(t, wire.Transport())
		_, _ = s.Send(t.Context(), Input{Kind: Text, Text: "left", Raw: true})
		for _, want := range []Code{fault.NotAwaitingSecret, ""} {
			stalled.Store(want != "")
			_, _ = s.Send(t.Context(), Input{Kind: Key, Text: "ctrl+u"})
			if _, err := s.AwaitsSecret(t.Context()); CodeOf(err) != want {
				t.Errorf("after %q, got %v, want %q", wire.Typed(), err, want)
			}
		}
	})
}

func TestPanicInTellingTheStateEndsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := linktest.New()
		wire.Say("hello")
		var broken atomic.Bool
		broken.Store(true)
		m, s := onWire(t, wire.WithKernel(func() link.Facts {
			if broken.Load() {
				panic("on purpose")
			}
			return link.Facts{}
		}))
		if info := m.List(t.Context())[0]; info.State != Unknown || !strings.Contains(info.Warning, "on purpose") {
			t.Errorf("it is listed as %+v", info)
		}
		if idle, since := s.Idle(); idle || since.IsZero() || s.Remains(t.Context()).Unread != "hello" {
			t.Errorf("idle is %v since %v, or its output can't be saved", idle, since)
		}
		if _, err := s.Read(t.Context(), Wait{}); CodeOf(err) != fault.Internal {
			t.Errorf("reading gave %v", err)
		}
		broken.Store(false)
		if o, err := s.Read(t.Context(), Wait{}); o.Output != "hello" {
			t.Errorf("afterwards: %+v, %v", o, err)
		}
	})
}

func TestGoCallersCanReadAnErrorsCode(t *testing.T) {
	_, err := (&Manager{}).Get("none")
	err = fmt.Errorf("wrapped: %w", err)
	if coded, ok := errors.AsType[*Error](err); !ok || coded.Retryable || CodeOf(err) != "SESSION_NOT_FOUND" || CodeOf(nil) != "" {
		t.Errorf("got %v", err)
	}
}

func TestInterruptWaitsUntilAJobHasBecomeItsProgram(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire, execAt := linktest.New(), time.Now().Add(20*time.Millisecond)
		wire.Take = func(_ context.Context, data []byte) (int, error) {
			if late := time.Since(execAt); string(data) == "\x03" && (late < 0 || late > 5*time.Millisecond) {
				t.Errorf("ctrl+c came %v after the program had started", late)
			}
			return len(data), nil
		}
		_, s := onWire(t, wire.WithKernel(func() link.Facts {
			facts := link.Facts{Known: true, Canonical: true, Activity: link.Working, Foreground: "yes"}
			if time.Now().Before(execAt) {
				facts.Foreground = "bash"
			}
			return facts
		}))
		hasty := Wait{Timeout: time.Millisecond}
		_, _ = s.Send(t.Context(), Input{Kind: Key, Text: "enter", Wait: hasty})
		if _, err := s.Send(t.Context(), Input{Kind: Key, Text: "ctrl+c", Wait: hasty}); err != nil || wire.Typed() != "\r\x03" {
			t.Errorf("typed %q (%v)", wire.Typed(), err)
		}
	})
}

func TestAnswerWaitsForTheMarkOfACommandThatMayHaveEnded(t *testing.T) {
	const slow = 20 * time.Millisecond
	asking := link.Facts{Known: true, Canonical: true, Echo: true, Activity: link.Reading, Foreground: "rm", PID: 2}
	gone, back := link.Facts{Known: true, Activity: link.Working}, link.Facts{Known: true, Activity: link.Working, Foreground: "bash", PID: 1}
	builtin := asking
	builtin.Foreground, builtin.PID, builtin.Shell = "bash", 1, true
	for name, c := range map[string]struct {
		// The kernel says first until the gate has been passed, then meanwhile, and in the end either builtin or the next prompt comes.
		first, meanwhile link.Facts
		answered         bool
	}{
		"the job has gone": {first: gone, meanwhile: gone}, "the shell is back": {first: back, meanwhile: back},
		"it ends at the gate": {first: asking, meanwhile: back}, "the shell itself asks": {first: back, meanwhile: back, answered: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var facts atomic.Pointer[link.Facts]
			facts.Store(&c.first)
			wire, ctx := linktest.New(), t.Context()
			wire.MarkKey = "k"
			wire.Say(linktest.CommandEnds(0, 1) + linktest.Prompt + linktest.OutputStart + "Sure? ")
			_, s := onWire(t, wire.WithKernel(func() link.Facts { return *facts.Load() }))
			goOn := func() {
				facts.Store(&c.meanwhile)
				time.AfterFunc(slow, func() {
					if c.answered {
						facts.Store(&builtin)
					} else {
						wire.Say(linktest.CommandEnds(0, 2) + linktest.Prompt)
					}
				})
			}
			if c.first == c.meanwhile {
				goOn()
			} else {
				ctx = gate.With(ctx, func(context.Context, gate.Entry) error { goOn(); return nil })
			}
			o, err := s.Read(ctx, Wait{Timeout: time.Second, Answers: &[]Answer{{When: "Sure", Keys: "y"}}})
			if err != nil || (wire.Typed() == "y") != c.answered || strings.Contains(o.Warning, "had finished") == c.answered {
				t.Errorf("%s: typed %q, and got %+v, %v", name, wire.Typed(), o, err)
			}
		})
	}
}

func TestAQueuedInputIsPutToNobodyDuringAPause(t *testing.T) {
	testenv.Home(t)
	synctest.Test(t, func(t *testing.T) {
		_, s := scripted(t, nil)
		_, ahead := s.keyboard.Queue.Join(t.Context(), "", "", order.Turn)
		c := &caller{s: s}
		err := c.start(gate.With(t.Context(), func(context.Context, gate.Entry) error {
			t.Error("the gate was asked")
			return nil
		}), text("reload"))
		if err := brake.Engage(); err != nil {
			t.Fatal(err)
		}
		ahead.Leave() // no time has passed, so the input's watch has yet to look
		if c.calls.Wait(); !errors.Is(*err, brake.ErrPaused) {
			t.Errorf("got %v", *err)
		}
	})
}

func TestTextThatSpellsAKeyGetsAWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, s := scripted(t, nil)
		for input, want := range map[string]bool{`\x03`: true, "^C": true, "Ctrl+c": true, "ctrl-d": true, "ls -l": false, "ls": false} {
			o, err := s.checkInput(text(input))
			if err != nil || strings.Contains(o.notes.Warning, "send_control") != want {
				t.Errorf("%s gave %q, %v", input, o.notes.Warning, err)
			}
		}
	})
}
