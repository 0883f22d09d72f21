// Package order keeps the inputs to one terminal in the order in which they were made.
//
// Calls travel in goroutines of their own and may cross a network, so they arrive in any order. Each therefore
// carries a token, and names the token of the input that it comes after. A Queue lines them up by those.
//
// An input is never typed after one that was made later, with one exception that callers rely on: a single key
// passes inputs that are still waiting for their turn. When an input can't be waited for any longer, it is dropped.
package order

import (
	"context"
	"slices"
	"sync"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/vt"
)

const (
	// arrivalPatience bounds the wait for an earlier input to arrive at all. Its sender may have given it up.
	// It is longer than a client's pause between attempts to reconnect.
	arrivalPatience = 2 * time.Second
	// interruptPatience is how long ctrl+c waits for earlier inputs to arrive, and again for them to begin.
	interruptPatience = 250 * time.Millisecond
	// interruptHold is how long ctrl+c keeps later inputs back while it has no answer. A shell throws away
	// what arrives while it handles one.
	interruptHold = time.Second
	keptTokens    = 256
)

// The causes with which a place's context ends.
var (
	ErrInterrupted = fault.New(fault.WriteFailed, "ctrl+c was pressed while this input waited, so nothing of it was typed; send it again if it is still wanted")
	ErrOvertaken   = fault.New(fault.WriteFailed, "this input arrived after a later one had gone ahead, so nothing of it was typed; look at the screen before sending it again")
)

var (
	// ErrBusy is the answer to a change of settings that has waited too long for the inputs before it.
	ErrBusy = fault.New(fault.Timeout, "nothing was changed: an earlier input to this session is still being typed or awaited; try again when it has been answered")
	// ErrReopened refuses an input that was made without knowing that its port had been reopened. A proxy knows it by
	// its value, whatever the daemon's version, so its wording must not change.
	ErrReopened = fault.New(fault.NotAtPrompt, "the port was reopened, and may now be another device, so nothing was typed; "+
		"send an empty input to see its prompt, and then this again")
)

// Kind says how an input waits.
type Kind int

const (
	// Turn has the terminal to itself, but for single keys, from its first key until it leaves.
	Turn Kind = iota
	// Key goes as soon as the input whose turn it is has begun.
	Key
	// Interrupt is the key ctrl+c. It drops the inputs that it would otherwise pass, or wait long for.
	Interrupt
)

// KindOfKey returns the kind of the single key with a name.
func KindOfKey(name string) Kind {
	if key, err := vt.ParseKey(name); err == nil && string(key.Encode(vt.Modes{})) == "\x03" {
		return Interrupt
	}
	return Key
}

// Queue lines up one terminal's inputs. The zero value is ready, and safe for concurrent use.
// Its callers' limits on running calls bound it.
type Queue struct {
	mu   sync.Mutex
	line []*Place
	// early holds the inputs that have arrived before the one that they come after.
	early []*Place
	// past holds the latest tokens that have left the line, and skipped those that it went on without.
	past, skipped []string
}

// Place is an input's place in a queue.
type Place struct {
	queue        *Queue
	token, after string
	kind         Kind
	ctx          context.Context
	stop         context.CancelCauseFunc
	// placed is closed when it enters the line, and ready when it may type.
	placed, ready chan struct{}
	begun         bool
	hold          *time.Timer
	// endWatch may be nil. Only the input's own call uses it.
	endWatch func()
}

// Join gives an input its place, once the input that it comes after has one. Both tokens may be empty.
// It waits for that even if ctx has ended, since later inputs find their places through this one.
//
// The returned context also ends when the input must stop typing. The caller must call Leave.
func (q *Queue) Join(ctx context.Context, token, after string, kind Kind) (context.Context, *Place) {
	p := &Place{queue: q, token: token, after: after, kind: kind, placed: make(chan struct{}), ready: make(chan struct{})}
	p.ctx, p.stop = context.WithCancelCause(ctx)
	if q.arrive(p) {
		return p.ctx, p
	}
	patience := arrivalPatience
	if kind == Interrupt {
		patience = interruptPatience
	}
	select {
	case <-p.placed:
	case <-time.After(patience):
		q.skipMissing(p)
	}
	return p.ctx, p
}

// JoinUntilPaused is Join for an agent's input, whose context also ends when a person pauses all agents.
func (q *Queue) JoinUntilPaused(ctx context.Context, token, after string, kind Kind) (context.Context, *Place) {
	ctx, release := brake.Watch(ctx)
	ctx, p := q.Join(ctx, token, after, kind)
	p.endWatch = release
	return ctx, p
}

// arrive reports whether the input could be placed at once.
func (q *Queue) arrive(p *Place) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case slices.Contains(q.skipped, p.token):
		p.stop(ErrOvertaken)
	case p.after == "" || withToken(q.line, p.after) != nil || slices.Contains(q.past, p.after) || slices.Contains(q.skipped, p.after):
		q.place(p)
	default:
		q.early = append(q.early, p)
		return false
	}
	return true
}

// place puts an input in the line, and then those that were waiting for it.
func (q *Queue) place(p *Place) {
	q.early = slices.DeleteFunc(q.early, func(other *Place) bool { return other == p })
	at := len(q.line)
	if p.kind != Turn {
		for turn := slices.IndexFunc(q.line, (*Place).takesTurn); at > turn+1 && q.line[at-1].takesTurn(); {
			at--
		}
	}
	q.line = slices.Insert(q.line, at, p)
	if p.kind == Interrupt {
		q.dropPassed(p)
	}
	close(p.placed)
	q.advance()
	q.placeFollowers(p.token)
}

func (q *Queue) placeFollowers(token string) {
	for {
		i := slices.IndexFunc(q.early, func(p *Place) bool { return p.after == token })
		if i < 0 {
			return
		}
		q.place(q.early[i])
	}
}

// dropPassed drops the inputs that wait behind an interrupt but were made before it. They would run after it.
func (q *Queue) dropPassed(interrupt *Place) {
	for _, passed := range slices.Clone(q.line[slices.Index(q.line, interrupt)+1:]) {
		q.remove(passed, ErrInterrupted)
	}
}

// skipMissing goes on without the input that p is waiting for, directly or through other early ones.
func (q *Queue) skipMissing(p *Place) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !slices.Contains(q.early, p) {
		return
	}
	interrupting := p.kind == Interrupt
	for range q.early { // bounded, since a broken client's tokens may form a circle
		earlier := withToken(q.early, p.after)
		if earlier == nil {
			break
		}
		if interrupting && earlier.kind != Interrupt { // it must not run without the one before it, just because ctrl+c is in a hurry
			earlier.stop(ErrInterrupted)
		}
		p = earlier
	}
	q.skipped = remember(q.skipped, p.after)
	q.placeFollowers(p.after)
}

// advance tells the inputs that nothing holds back any more.
func (q *Queue) advance() {
	var turn *Place // it has begun
	interrupting := false
	for i, p := range q.line {
		if p.begun {
			if interrupting = interrupting || p.kind == Interrupt; p.takesTurn() {
				turn = p
			}
			continue
		}
		if (!p.takesTurn() || turn == nil && !interrupting) && !isClosed(p.ready) {
			close(p.ready)
		}
		// p may be stuck behind a long write, and ctrl+c must not wait for the end of that.
		if turn != nil && slices.ContainsFunc(q.line[i+1:], func(later *Place) bool { return later.kind == Interrupt }) {
			turn.stop(ErrInterrupted)
		}
		return
	}
}

func (q *Queue) remove(p *Place, cause error) {
	p.stop(cause)
	if i := slices.Index(q.line, p); i >= 0 {
		q.line, q.past = slices.Delete(q.line, i, i+1), remember(q.past, p.token)
	}
}

// Busy reports whether any input is being typed, or waits to be.
func (q *Queue) Busy() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.line)+len(q.early) > 0
}

// StopTurn makes the input whose turn it is stop typing. It keeps its place, to wait for its answer.
func (q *Queue) StopTurn(cause error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if turn := q.turn(); turn != nil {
		turn.stop(cause)
	}
}

// turn returns the input whose turn it is, or nil.
func (q *Queue) turn() *Place {
	if i := slices.IndexFunc(q.line, (*Place).takesTurn); i >= 0 && isClosed(q.line[i].ready) {
		return q.line[i]
	}
	return nil
}

func (p *Place) takesTurn() bool { return p.kind == Turn }

// Wait returns when the input may type, or fails with TIMEOUT at the deadline. ctrl+c has no deadline, since it
// soon drops what is ahead of it.
func (p *Place) Wait(deadline time.Time) error {
	if isClosed(p.ready) {
		return context.Cause(p.ctx)
	}
	patience := time.Until(deadline)
	if p.kind == Interrupt {
		patience = interruptPatience
	}
	select {
	case <-p.ready:
	case <-p.ctx.Done():
	case <-time.After(patience):
		if p.kind != Interrupt {
			return fault.New(fault.Timeout, "nothing was typed: an earlier input to this session was still waiting after %v; "+
				"try again, raise timeout_ms, or interrupt it with send_control ctrl+c", max(patience, 0).Round(time.Millisecond))
		}
		p.dropUnbegun()
	}
	return context.Cause(p.ctx)
}

// WaitToChange is Wait for a change of settings, which fails with ErrBusy at the deadline.
func (p *Place) WaitToChange(deadline time.Time) error {
	err := p.Wait(deadline)
	if fault.Is(err, fault.Timeout) {
		return ErrBusy
	}
	return err
}

// dropUnbegun drops the inputs ahead that have typed nothing.
func (p *Place) dropUnbegun() {
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, earlier := range slices.Clone(q.line[:max(0, slices.Index(q.line, p))]) {
		if !earlier.begun {
			q.remove(earlier, ErrInterrupted)
		}
	}
	q.advance()
}

// Begin says that the input's first key is going in, and that no later key can pass it any more.
// If it fails, the input has been dropped and must type nothing. It may be called again for later keys.
func (p *Place) Begin() error {
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := context.Cause(p.ctx); err != nil || p.begun {
		return err
	}
	if p.begun = true; p.kind == Interrupt {
		p.hold = time.AfterFunc(interruptHold, p.endHold)
	}
	q.advance()
	return nil
}

func (p *Place) endHold() {
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	p.kind = Key
	q.advance()
}

// Follows returns the token of the input just ahead in the line, if there is one. A proxy sends the input on with it.
func (p *Place) Follows() string {
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.Index(q.line, p); i > 0 {
		return q.line[i-1].token
	}
	return ""
}

// HoldsUpAKey reports whether a single key is waiting for this input to begin.
func (p *Place) HoldsUpAKey() bool {
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	next := slices.Index(q.line, p) + 1
	return !p.begun && 0 < next && next < len(q.line) && !q.line[next].takesTurn()
}

// DuringAnotherTurn reports whether another input has typed and is still waiting for its answer.
func (p *Place) DuringAnotherTurn() bool {
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	turn := q.turn()
	return turn != nil && turn != p && turn.begun
}

// Leave gives the place up, whether or not the input has typed.
func (p *Place) Leave() {
	if p.endWatch != nil {
		defer p.endWatch()
	}
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if p.hold != nil {
		p.hold.Stop()
	}
	q.remove(p, nil)
	q.advance()
}

func withToken(places []*Place, token string) *Place {
	if i := slices.IndexFunc(places, func(p *Place) bool { return p.token == token }); i >= 0 {
		return places[i]
	}
	return nil
}

func remember(tokens []string, token string) []string {
	if token == "" {
		return tokens
	}
	return append(slices.Delete(tokens, 0, max(0, len(tokens)+1-keptTokens)), token)
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
