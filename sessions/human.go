package sessions

import (
	"context"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/reader"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/typist"
	"pty-mcp/vt"
)

// Control gives a person the keyboard until ctx ends. It calls granted once they have it.
func (s *Session) Control(ctx context.Context, granted func() error) error {
	return s.locked(func() (err error) {
		if err := s.keyboard.TakeControl(); err != nil {
			return err
		}
		defer s.keyboard.HandBack()
		s.monitor.Unlocked(func() {
			if err = granted(); err != nil {
				return
			}
			select {
			case <-ctx.Done():
			case <-s.done:
			}
		})
		return err
	})
}

// FollowControl reports each taking and handing back of control, until the session or ctx ends.
func (s *Session) FollowControl(ctx context.Context, report func(taken bool) error) error {
	return s.locked(func() error {
		for told := s.keyboard.Handovers(); ; told++ {
			_, err := s.monitor.Await(ctx, time.Time{}, func(time.Time) monitor.Pause {
				return monitor.Pause{Done: told < s.keyboard.Handovers() || s.stream.Exited(), WakeOn: monitor.Rare}
			})
			if err != nil || told == s.keyboard.Handovers() {
				return err
			}
			s.monitor.Unlocked(func() { err = report(told%2 == 0) })
			if err != nil {
				return err
			}
		}
	})
}

// personHasControl is false once the program has ended, which is just before its viewer lets go.
func (s *Session) personHasControl() bool { return s.keyboard.PersonInControl() && !s.keyboard.Ended() }

// CloseForAgent implements AgentCloser.
func (s *Session) CloseForAgent(ctx context.Context) error {
	err := s.locked(func() error {
		if s.personHasControl() {
			return keyboard.ErrHumanInControl
		}
		if err := brake.Check(); err != nil {
			return err
		}
		s.keyboard.Close() // so that nobody takes over from here on
		return nil
	})
	if err != nil {
		return err
	}
	return s.Close(ctx)
}

// HumanInput is a key, a click or a paste from a person. Only the field for that is set.
type HumanInput struct {
	Key   *vt.Key   `json:"key,omitempty"`
	Mouse *vt.Mouse `json:"mouse,omitempty"`
	Paste string    `json:"paste,omitempty"`
}

// Type sends what the person in control has typed. It doesn't wait for an answer.
func (s *Session) Type(ctx context.Context, inputs []HumanInput) error {
	return s.use(ctx, func() error {
		t := s.personTypist(ctx)
		for _, in := range inputs {
			if in.Key != nil && in.Key.Name == "enter" {
				s.noteCommand(Input{Kind: Key, Text: "enter"}, t.AwaitQuickLook())
			}
			if err := in.typeWith(t); err != nil {
				return err
			}
		}
		return nil
	})
}

// Break sends a person's break. They have control for as long as it takes, so an input that is being typed stops.
func (s *Session) Break(ctx context.Context) error {
	if s.link.Traits().Type == "local" {
		return fault.New(fault.InvalidParams, "break works only on serial and SSH sessions; take over and press ctrl+c")
	}
	return s.use(ctx, func() error {
		if err := s.keyboard.TakeControl(); err != nil {
			return err
		}
		defer s.keyboard.HandBack()
		s.reader.Tell(reader.Events{HumanIntervened: true})
		return s.personTypist(ctx).Key("break")
	})
}

func (s *Session) personTypist(ctx context.Context) *typist.Typist {
	return typist.New(ctx, s.waiter, typist.Options{
		Source: keyboard.Person, Deadline: time.Now().Add(defaultTimeout),
		BeforeFirstKey: func(stream.Situation) error {
			s.reader.Tell(reader.Events{HumanIntervened: true})
			return nil
		},
	})
}

func (in HumanInput) typeWith(t *typist.Typist) error {
	switch {
	case in.Key != nil:
		return t.PersonKey(*in.Key)
	case in.Mouse != nil:
		return t.PersonMouse(*in.Mouse)
	case len(in.Paste) > MaxInput:
		return fault.New(fault.InputTooLarge, "the paste is larger than %d bytes", MaxInput)
	}
	return t.PersonPaste(in.Paste)
}
