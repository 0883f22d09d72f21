package sessions

import (
	"cmp"
	"context"
	"time"

	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/charset"
	"pty-mcp/sessions/internal/shell"
)

// Configurer is a Handle whose settings can be changed while it is open.
type Configurer interface {
	// Configure never reopens a port. It takes its turn among the inputs, and changes nothing if any setting is invalid.
	Configure(ctx context.Context, c Change) error
}

// Change holds new settings, as in SerialOptions and Options. A zero field leaves its setting as it is.
type Change struct {
	BaudRate         int    `json:"baud_rate,omitempty"`
	FlowControl      string `json:"flow_control,omitempty"`
	Encoding         string `json:"encoding,omitempty"`
	ShellIntegration string `json:"shell_integration,omitempty"`
	// Timeout bounds the wait for earlier inputs. Token and After are as in Input.
	Timeout time.Duration `json:"timeout,omitempty"`
	Token   string        `json:"token,omitempty"`
	After   string        `json:"after,omitempty"`
}

// checkedChange is a Change whose values are all known ones. encoding is nil to leave that.
type checkedChange struct {
	line     link.LineChange
	encoding *charset.Encoding
	mode     shell.Mode
}

func (c Change) check() (checkedChange, error) {
	encoding, encodingErr := charset.Find(c.Encoding)
	mode, modeErr := shell.ParseMode(c.ShellIntegration)
	checked := checkedChange{line: link.LineChange{BaudRate: c.BaudRate, FlowControl: c.FlowControl}, mode: mode}
	if c.Encoding != "" {
		checked.encoding = &encoding
	}
	err := cmp.Or(checked.line.Check(), encodingErr, modeErr)
	if err == nil && checked == (checkedChange{}) {
		err = fault.New(fault.InvalidParams, "there is nothing to change; give baud_rate, flow_control, encoding or shell_integration")
	}
	return checked, err
}

// Configure implements Configurer.
func (s *Session) Configure(ctx context.Context, c Change) error {
	deadline := deadlineAfter(c.Timeout, defaultTimeout)
	checked, err := c.check()
	// Even a change that is refused joins the queue, since the next input may be waiting for it to arrive.
	waiting, place := s.keyboard.Queue.JoinUntilPaused(ctx, c.Token, c.After, order.Turn)
	defer place.Leave()
	if err == nil {
		err = place.WaitToChange(deadline)
	}
	if err != nil {
		return err
	}
	return s.use(ctx, func() error {
		// A secret, a single key or an answer to a query may be going out, since those take no turn.
		waiting, cancel := context.WithTimeoutCause(waiting, max(time.Until(deadline), time.Second), order.ErrBusy)
		defer cancel()
		_, release, err := s.keyboard.Reserve(waiting, keyboard.Agent)
		if err != nil {
			return err
		}
		defer release()
		if err := place.Begin(); err != nil {
			return err
		}
		return s.awaitChange(ctx, checked)
	})
}

// awaitChange does the line first, as that alone can fail, and one setting at a time, so that it can say how far it got.
func (s *Session) awaitChange(ctx context.Context, c checkedChange) error {
	newEncoding := c.encoding != nil && *c.encoding != s.link.Codec.Encoding()
	if left := time.Until(s.pump.keepEncodingUntil); newEncoding && left > 0 {
		return fault.Passing(fault.WriteFailed, "nothing was changed: the echo of a secret that was just sent could not be masked in another encoding; "+
			"try again in %v", left.Truncate(time.Second)+time.Second)
	}
	if err := s.awaitLineChange(ctx, link.LineChange{BaudRate: c.line.BaudRate}); err != nil {
		return err
	}
	if err := s.awaitLineChange(ctx, link.LineChange{FlowControl: c.line.FlowControl}); err != nil {
		if c.line.BaudRate != 0 {
			return fault.New(fault.WriteFailed, "baud_rate was changed, and nothing else: %v", err)
		}
		return err
	}
	if newEncoding {
		s.link.Codec.Use(*c.encoding)
		s.stream.SetDoubleByte(c.encoding.DoubleByte())
	}
	if c.mode != "" {
		s.stream.SetShellMode(shellMode(c.mode, s.link))
	}
	return nil
}

func (s *Session) awaitLineChange(ctx context.Context, c link.LineChange) (err error) {
	if s.monitor.Unlocked(func() { err = s.link.Configure(ctx, c) }); err == nil {
		s.line.BaudRate, s.line.FlowControl = cmp.Or(c.BaudRate, s.line.BaudRate), cmp.Or(c.FlowControl, s.line.FlowControl)
	}
	return err
}
