package sessions

import (
	"cmp"
	"context"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/reader"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/typist"
)

const (
	// stagedFor is how long a secret that was asked for in advance is kept.
	stagedFor = 10 * time.Minute
	// secretTimeout bounds the typing of one.
	secretTimeout = 10 * time.Second
	// resumeInterval is how often one that is held back at its prompt is tried again.
	resumeInterval = 250 * time.Millisecond
)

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

// CheckLineEnding refuses a line ending that a secret can't be sent with.
func CheckLineEnding(ending string) error {
	_, err := link.LineEnding("line_ending", ending)
	return err
}

// AwaitsSecret implements Handle.
func (s *Session) AwaitsSecret(ctx context.Context) (question SecretPrompt, err error) {
	err = s.use(ctx, func() error {
		at, err := s.awaitSecretQuestion(ctx)
		question = SecretPrompt{at.State, at.LastPrompt(), s.stream.Inputs(), s.keyboard.Staged() != nil}
		return err
	})
	return question, err
}

// awaitSecretQuestion fails unless the terminal has come to rest at a question. One that is still on the screen
// after it has been answered is no such thing.
func (s *Session) awaitSecretQuestion(ctx context.Context) (stream.Situation, error) {
	start := time.Now()
	outcome, err := s.waiter.AwaitQuestion(ctx, start.Add(settle.DoubtfulQuiet+time.Second), func(d settle.Decision) monitor.Pause {
		return d.UntilAsked(time.Since(start))
	})
	at := outcome.At
	switch err = cmp.Or(err, s.keyboard.MayType(keyboard.Secret)); {
	case err != nil:
		return at, err
	case s.keyboard.Line().PartOfPassword:
		return at, fault.New(fault.NotAwaitingSecret, "part of an answer is already typed at this prompt; clear it with send_control ctrl+u first")
	case outcome.Ending == "" || s.keyboard.Writing() || !at.Is(PasswordPrompt, InputPrompt, Unknown):
		return at, fault.New(fault.NotAwaitingSecret, "the terminal is not waiting for a secret (its state is %s), so nothing was typed; "+
			"start the program that asks, and wait for password_prompt", at.State)
	}
	return at, nil
}

// SendSecret implements Handle.
func (s *Session) SendSecret(ctx context.Context, req SecretRequest) (length int, err error) {
	err = s.use(ctx, func() error {
		at, err := s.awaitSecretQuestion(ctx)
		if err != nil {
			return err
		}
		if at.State != req.For.State || at.LastPrompt() != req.For.Prompt || s.stream.Inputs() != req.For.Inputs {
			return fault.New(fault.NotAwaitingSecret, "the terminal has moved on from %q to %q, so nothing was typed; look at it and try again",
				req.For.Prompt, at.LastPrompt())
		}
		if !req.Value.IsSet() {
			staged := s.keyboard.Unstage()
			if staged == nil {
				return fault.Passing(fault.SecretUnavailable, "the prepared secret has expired or been used; try again")
			}
			defer staged.Value.Zero()
			req.Value, req.LineEnding = staged.Value, cmp.Or(req.LineEnding, staged.LineEnding)
		}
		length = req.Value.Length()
		return s.typeSecret(ctx, req.Value, req.LineEnding, at, reader.Events{})
	})
	return length, err
}

// typeSecret answers the question that at shows. The events are told as it begins, since the program may answer
// before the write has returned.
func (s *Session) typeSecret(ctx context.Context, value Secret, lineEnding string, at stream.Situation, events reader.Events) error {
	ending, err := link.LineEnding("line_ending", lineEnding)
	if err != nil {
		return err
	}
	unpaused, release := brake.Watch(ctx) // on a slow line one write takes seconds
	defer release()
	t := typist.New(unpaused, s.waiter, typist.Options{
		Source: keyboard.Secret, Deadline: time.Now().Add(secretTimeout),
		BeforeFirstKey: func(at stream.Situation) error {
			err := s.pump.mask(value, s.stream.ShownPrompts(at))
			if err == nil {
				s.audience.lastAction = "sent a secret"
				s.reader.Tell(events)
			}
			return err
		},
	})
	return t.Secret(value.Reveal(), cmp.Or(ending, s.link.Enter()), at)
}

// StageSecret implements Handle.
func (s *Session) StageSecret(ctx context.Context, req SecretRequest) error {
	if err := CheckLineEnding(req.LineEnding); err != nil {
		return err
	}
	return s.use(ctx, func() error {
		if s.keyboard.Ended() {
			return keyboard.ErrClosed
		}
		if !req.Value.IsSet() {
			s.keyboard.Stage(nil)
			return nil
		}
		staged := &keyboard.StagedSecret{Value: req.Value.Clone(), LineEnding: req.LineEnding, AutoSend: req.AutoSend}
		s.keyboard.Stage(staged)
		s.workers.Go(func() { s.keepStaged(staged) })
		return nil
	})
}

// keepStaged returns when a staged secret has been used, replaced or zeroed. It sends it at a password prompt if it should.
func (s *Session) keepStaged(staged *keyboard.StagedSecret) {
	ctx, cancel := context.WithTimeout(s.life, stagedFor)
	defer cancel()
	s.monitor.Lock()
	defer s.monitor.Unlock()
	kept := func() bool { return s.keyboard.Staged() == staged }
	err := fault.Guard("sending a secret", func() error {
		outcome, err := s.waiter.AwaitQuestion(ctx, time.Time{}, func(d settle.Decision) monitor.Pause {
			switch {
			case !kept():
				return monitor.Done
			case !staged.AutoSend || s.keyboard.PersonInControl():
				return monitor.Pause{WakeOn: monitor.Rare}
			case !d.Done:
				return d.Pause
			case s.keyboard.Writing():
				return monitor.Pause{Limit: settle.LikelyQuiet}
			case s.keyboard.WillSendSecret(d.At):
				return monitor.Done
			case d.At.State == PasswordPrompt: // the end of a pause is no event
				return monitor.Pause{Limit: resumeInterval}
			}
			return monitor.Pause{}
		})
		if err != nil || !kept() {
			return nil
		}
		defer s.keyboard.Unstage().Value.Zero()
		return s.typeSecret(s.life, staged.Value, staged.LineEnding, outcome.At, reader.Events{SecretSent: true})
	})
	if kept() {
		s.keyboard.Unstage().Value.Zero()
	}
	if err != nil {
		s.reader.SecretNotSent()
		s.reader.Warn("sending the prepared secret failed: " + err.Error())
	}
}
