package sessions

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
	"pty-mcp/sessions/internal/link"
)

// stagedFor is how long a secret that was asked for in advance is kept.
const stagedFor = 10 * time.Minute

// Secret is a password that can't be printed or marshalled.
type Secret = secret.Value

// SecretRequest says how to send or keep a secret.
type SecretRequest struct {
	// Value stays the caller's to zero. To send without one is to send the one that is staged.
	Value Secret `json:"-"`
	// LineEnding defaults to the session's Enter.
	LineEnding string `json:"line_ending,omitempty"`
	// For is the question that the secret was fetched for. It is sent only if that is still being asked.
	For SecretPrompt `json:"for"`
	// AutoSend sends a staged secret at the first password prompt.
	AutoSend bool `json:"auto_send,omitempty"`
}

// SecretPrompt is a question that a secret may answer.
type SecretPrompt struct {
	State  State  `json:"state,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	// Inputs counts the session's inputs, which tells this question from a later one in the same words.
	Inputs int64 `json:"inputs,omitempty"`
	// Staged is set if a secret is ready, so that nobody need be asked.
	Staged bool `json:"staged,omitempty"`
}

type stagedSecret struct {
	SecretRequest
	drop context.CancelFunc
}

// secrets is a session's part in handling them.
type secrets struct {
	masker secret.Masker
	staged *stagedSecret
	// autoSent is set until the agent has been told.
	autoSent bool
	// halfTyped is set while text stands at a password prompt, not yet entered.
	halfTyped bool
	// withheld is when the masker began to hold output back, or zero.
	withheld time.Time
	timer    *time.Timer
}

// CheckLineEnding refuses a line ending that a secret can't be sent with.
func CheckLineEnding(ending string) error {
	_, err := link.LineEnding("line_ending", ending)
	return err
}

// AwaitsSecret implements Handle.
func (s *Session) AwaitsSecret(ctx context.Context) (SecretPrompt, error) {
	s.begin()
	defer s.mu.Unlock()
	r, err := s.secretQuestion(ctx)
	return SecretPrompt{r.State, r.status().LastPrompt, s.inputs, s.secrets.staged != nil}, err
}

// secretQuestion fails unless the terminal has come to rest at a question. One that is still on the screen
// after it has been answered is no such thing.
func (s *Session) secretQuestion(ctx context.Context) (reading, error) {
	settler := s.newSettler(s.last)
	settler.answering = true
	start := time.Now()
	done, err := s.await(ctx, start.Add(doubtfulQuiet+time.Second), func(now time.Time) pause {
		next := settler.check(now)
		if next.done || settler.reading.State == Running && now.Sub(start) > longQuiet {
			return finished
		}
		return next.within(likelyQuiet)
	})
	r := settler.conclude(done)
	switch {
	case err != nil:
		return r, err
	case s.ended || s.closed:
		return r, s.closedError()
	case s.people.inControl():
		return r, errHumanInControl
	case s.secrets.halfTyped:
		return r, fault.New(fault.NotAwaitingSecret, "part of an answer is already typed at this prompt; clear it with send_control ctrl+u first")
	case settler.ending == "" || len(s.pen) > 0 || !slices.Contains([]State{PasswordPrompt, InputPrompt, Unknown}, r.State):
		return r, fault.New(fault.NotAwaitingSecret, "the terminal is not waiting for a secret (its state is %s), so nothing was typed; "+
			"start the program that asks, and wait for password_prompt", r.State)
	}
	return r, nil
}

// SendSecret implements Handle.
func (s *Session) SendSecret(ctx context.Context, req SecretRequest) (int, error) {
	s.begin()
	defer s.mu.Unlock()
	r, err := s.secretQuestion(ctx)
	if err != nil {
		return 0, err
	}
	if r.State != req.For.State || r.status().LastPrompt != req.For.Prompt || s.inputs != req.For.Inputs {
		return 0, fault.New(fault.NotAwaitingSecret, "the terminal has moved on from %q to %q, so nothing was typed; look at it and try again",
			req.For.Prompt, r.status().LastPrompt)
	}
	if !req.Value.IsSet() {
		if s.secrets.staged == nil {
			return 0, fault.Passing(fault.SecretUnavailable, "the prepared secret has expired or been used; try again")
		}
		staged := s.unstage()
		defer staged.Value.Zero()
		req.Value, req.LineEnding = staged.Value, cmp.Or(req.LineEnding, staged.LineEnding)
	}
	return req.Value.Length(), s.typeSecret(ctx, req, r)
}

// typeSecret writes without releasing the lock first, so the terminal still stands as r says.
func (s *Session) typeSecret(ctx context.Context, req SecretRequest, r reading) error {
	ending, err := link.LineEnding("line_ending", req.LineEnding)
	if err != nil {
		return err
	}
	ending = cmp.Or(ending, s.enter)
	encoded, err := s.codec.Encode(req.Value.Reveal())
	if err != nil {
		return err
	}
	keys := append(make([]byte, 0, len(encoded)+len(ending)), encoded...)
	defer clear(keys[:cap(keys)])
	if s.codec != nil {
		clear(encoded)
	}
	if err := s.checkLineLengths(strings.Repeat("x", len(keys)), r); err != nil {
		return err
	}
	if !s.secrets.masker.Add(req.Value.Reveal(), time.Now()) {
		return fault.Passing(fault.WriteFailed, "too many secrets were sent in the last 30 s for their echoes to be masked; wait and try again")
	}
	s.scheduleMasker()
	limited, cancel := context.WithTimeout(ctx, 2*defaultTimeout)
	defer cancel()
	c := &call{s: s, ctx: ctx, typing: limited}
	s.people.lastAction = "sent a secret"
	note := func() *typing {
		if c.first == nil {
			return s.record(keystrokes{bytes: ending, submits: true}, r)
		}
		return s.last
	}
	late := len(keys) > 0 && s.detectsBursts(r)
	switch {
	case r.facts.Activity == link.Reading && !r.facts.Canonical:
		// It takes keys one by one and may stop at any. The rest must not fall to the shell.
		for i := range keys {
			if err := c.write(keys[i:i+1], note); err != nil {
				return err
			}
			if reads := c.stillReads(r); !reads && i < len(keys)-1 {
				return fault.New(fault.WriteFailed, "the program stopped reading after part of the secret, so the rest was not typed")
			} else if !reads {
				return nil
			}
		}
	case late:
		if err := c.write(keys, note); err != nil {
			return err
		}
	default:
		return c.write(append(keys, ending...), note)
	}
	if late {
		c.outlast(burstPause)
	}
	return c.write([]byte(ending), note)
}

// stillReads waits for the program to take a key, and reports whether it then wants another.
func (c *call) stillReads(before reading) bool {
	s := c.s
	var facts link.Facts
	_, _ = s.await(c.typing, time.Now().Add(defaultTimeout), func(time.Time) pause { // the next write reports a cancellation
		facts = s.probe()
		return pause{done: s.ended || !facts.Busy() && s.drained(), limit: localGap}
	})
	return !s.ended && !facts.Busy() && !facts.Canonical && facts.PID == before.facts.PID && s.term.Feeds() == c.first.feeds && !s.shell.ready()
}

// StageSecret implements Handle.
func (s *Session) StageSecret(_ context.Context, req SecretRequest) error {
	if err := CheckLineEnding(req.LineEnding); err != nil {
		return err
	}
	s.begin()
	defer s.mu.Unlock()
	if s.ended || s.closed {
		return s.closedError()
	}
	if s.secrets.staged != nil {
		s.unstage().Value.Zero()
	}
	ctx, drop := context.WithTimeout(s.life, stagedFor)
	req.Value = req.Value.Clone()
	staged := &stagedSecret{req, drop}
	s.secrets.staged = staged
	s.workers.Go(func() { s.keep(ctx, staged) })
	return nil
}

// unstage hands the staged secret to the caller, who zeroes it.
func (s *Session) unstage() SecretRequest {
	staged := s.secrets.staged
	s.secrets.staged = nil
	staged.drop()
	s.events.signal(urgent)
	return staged.SecretRequest
}

// keep holds a staged secret until it is used or ctx ends, and sends it at a password prompt if it should.
func (s *Session) keep(ctx context.Context, staged *stagedSecret) {
	s.mu.Lock()
	defer s.mu.Unlock()
	settler := s.newSettler(s.last)
	settler.answering = true
	done, err := s.await(ctx, time.Now().Add(2*stagedFor), func(now time.Time) pause {
		if !staged.AutoSend || s.people.inControl() {
			return pause{wakeOn: rare}
		}
		next := settler.check(now)
		if next.done && len(s.pen) > 0 {
			return pause{limit: likelyQuiet}
		}
		next.done = next.done && s.aboutToAnswer(settler.reading)
		return next
	})
	if s.secrets.staged != staged {
		return
	}
	req := s.unstage()
	defer req.Value.Zero()
	if done && err == nil {
		s.secrets.autoSent = true // now, because the answer may come before the write has returned
		if s.typeSecret(s.life, req, settler.reading) != nil {
			s.secrets.autoSent = false
		}
	}
}

// aboutToAnswer reports whether a password prompt will be answered without the agent. A program that
// leaves the terminal echoing has merely printed one.
func (s *Session) aboutToAnswer(r reading) bool {
	return r.State == PasswordPrompt && s.secrets.staged != nil && s.secrets.staged.AutoSend &&
		!s.people.inControl() && !s.secrets.halfTyped && (!r.facts.Canonical || !r.facts.Echo)
}

// scheduleMasker sets the timer that releases held output and zeroes expired secrets.
func (s *Session) scheduleMasker() {
	due, ok := s.secrets.masker.Expiry()
	if held := s.secrets.withheld; !held.IsZero() && held.Add(secret.HoldFor).Before(due) {
		due = held.Add(secret.HoldFor)
	}
	if s.secrets.timer != nil {
		s.secrets.timer.Stop()
	}
	if ok {
		s.secrets.timer = time.AfterFunc(time.Until(due), func() { _ = s.feed(nil, 0, time.Now(), true) }) // the pump reports a failure
	}
}
