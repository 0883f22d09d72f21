package order

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/internal/fault"
)

// terminal runs inputs through a queue, in the fake time of synctest, and keeps what they type.
type terminal struct {
	t     *testing.T
	queue Queue
	calls sync.WaitGroup

	mu     sync.Mutex
	typed  string
	errors map[string]error
}

// input is one call. It takes prepare to get to its first key, and answer from there to leaving.
type input struct {
	token, after    string
	kind            Kind
	prepare, answer time.Duration
}

func inFakeTime(t *testing.T, test func(*terminal)) {
	synctest.Test(t, func(t *testing.T) { test(&terminal{t: t, errors: map[string]error{}}) })
}

// send starts an input, and returns when it can get no further without time passing.
func (x *terminal) send(in input) {
	x.calls.Go(func() {
		_, p := x.queue.Join(x.t.Context(), in.token, in.after, in.kind)
		defer p.Leave()
		err := p.Wait(time.Now().Add(time.Minute))
		if err == nil {
			time.Sleep(in.prepare)
		}
		x.mu.Lock()
		if err == nil {
			err = p.Begin()
		}
		if x.errors[in.token] = err; err == nil {
			x.typed += in.token + " "
		}
		x.mu.Unlock()
		time.Sleep(in.answer)
	})
	synctest.Wait()
}

func (x *terminal) want(typed string, failed map[string]error) {
	x.t.Helper()
	if x.calls.Wait(); x.typed != typed {
		x.t.Errorf("typed %q, want %q", x.typed, typed)
	}
	for token, err := range x.errors {
		if !errors.Is(err, failed[token]) {
			x.t.Errorf("%s: got %v, want %v", token, err, failed[token])
		}
	}
	if left := len(x.queue.line) + len(x.queue.early); left > 0 {
		x.t.Errorf("%d places were left behind", left)
	}
}

func TestAnyOrderOfArrivalGivesTheSendersOrder(t *testing.T) {
	for seed := range uint64(50) {
		inFakeTime(t, func(x *terminal) {
			random := rand.New(rand.NewPCG(seed, 0))
			kind := Kind(seed % 2)
			for _, i := range random.Perm(8) {
				in := input{token: strconv.Itoa(i), kind: kind, prepare: time.Duration(random.IntN(3000)) * time.Millisecond}
				if i > 0 {
					in.after = strconv.Itoa(i - 1)
				}
				x.send(in)
			}
			x.want("0 1 2 3 4 5 6 7 ", nil)
		})
	}
}

func TestKeyWaitsForTheTurnToBeginAndPassesThoseBehindIt(t *testing.T) {
	inFakeTime(t, func(x *terminal) {
		x.send(input{token: "slow", prepare: 10 * time.Second, answer: time.Second})
		x.send(input{token: "next", after: "slow"})
		x.send(input{token: "a", after: "next", kind: Key})
		x.send(input{token: "b", after: "a", kind: Key})
		x.want("slow a b next ", nil)
	})
}

func TestInterruptFollowsItsCommandOrDropsIt(t *testing.T) {
	inFakeTime(t, func(x *terminal) {
		x.send(input{token: "quick", prepare: interruptPatience / 2, answer: time.Second})
		x.send(input{token: "queued", after: "quick"})
		x.send(input{token: "^C", after: "queued", kind: Interrupt})
		x.send(input{token: "later", after: "^C"})
		x.want("quick ^C later ", map[string]error{"queued": ErrInterrupted})
	})
	inFakeTime(t, func(x *terminal) {
		x.send(input{token: "slow", prepare: 2 * interruptPatience})
		x.send(input{token: "^C", after: "slow", kind: Interrupt})
		x.want("^C ", map[string]error{"slow": ErrInterrupted})
	})
}

func TestInterruptThatGivesUpOnOneInputDropsThoseAfterIt(t *testing.T) {
	inFakeTime(t, func(x *terminal) {
		x.send(input{token: "shutdown", after: "interface"})
		x.send(input{token: "^C", after: "shutdown", kind: Interrupt})
		x.want("^C ", map[string]error{"shutdown": ErrInterrupted})
	})
}

func TestInterruptStopsAWriteThatKeysAreStuckBehind(t *testing.T) {
	var q Queue
	typing, turn := q.Join(t.Context(), "", "", Turn)
	_ = turn.Begin()
	_, key := q.Join(t.Context(), "", "", Key)
	if typing.Err() != nil || !key.DuringAnotherTurn() || turn.DuringAnotherTurn() {
		t.Fatal("a plain key must run beside the turn, and not stop it")
	}
	if q.Join(t.Context(), "", "", Interrupt); typing.Err() == nil {
		t.Error("the turn goes on typing")
	}
}

func TestInterruptHoldsLaterInputsUntilItsAnswerButNotForLong(t *testing.T) {
	for answer, want := range map[time.Duration]time.Duration{interruptHold / 2: interruptHold / 2, time.Hour: interruptHold} {
		inFakeTime(t, func(x *terminal) {
			start := time.Now()
			x.send(input{token: "^C", kind: Interrupt, answer: answer})
			_, p := x.queue.Join(x.t.Context(), "", "^C", Turn)
			if err := p.Wait(start.Add(time.Minute)); err != nil || time.Since(start) != want {
				t.Errorf("held for %v (%v), want %v", time.Since(start), err, want)
			}
			p.Leave()
			x.want("^C ", nil)
		})
	}
}

func TestInputThatComesTooLateIsDropped(t *testing.T) {
	inFakeTime(t, func(x *terminal) {
		x.send(input{token: "c", after: "b"})
		x.send(input{token: "b", after: "a"})
		time.Sleep(arrivalPatience + 1)
		x.send(input{token: "a"})
		x.want("b c ", map[string]error{"a": ErrOvertaken})
	})
}

func TestCircleOfTokensEnds(t *testing.T) {
	inFakeTime(t, func(x *terminal) {
		x.send(input{token: "a", after: "a"})
		x.want("a ", nil)
	})
}

func TestLeavingTheMiddleOfTheLineLetsNobodyAhead(t *testing.T) {
	inFakeTime(t, func(x *terminal) {
		_, head := x.queue.Join(x.t.Context(), "head", "", Turn)
		_, middle := x.queue.Join(x.t.Context(), "middle", "head", Turn)
		_, last := x.queue.Join(x.t.Context(), "last", "middle", Turn)
		middle.Leave()
		if err := last.Wait(time.Now().Add(time.Hour)); !fault.Is(err, fault.Timeout) || last.Follows() != "head" {
			t.Errorf("behind %q: got %v, want a timeout", last.Follows(), err)
		}
		head.Leave()
		if err := last.Wait(time.Now()); err != nil {
			t.Errorf("at the head: %v", err)
		}
	})
}
